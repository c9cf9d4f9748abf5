// The offline page's source of items. live/source.js offers the same from the server.

import { items, membersOf, root, topics } from "../data.js";
import { fixedList } from "../grid.js";
import { data } from "./payload.js";
import { hasPicture, imageOf } from "./pictures.js";
import { search } from "./search.js";

const itemsById = new Map(items.map((item) => [item.id, item]));
export const isSample = items.length < root.size;

function itemsListed({ topic: id, sort, query, part }) {
  if (query != null) return search(query)[part ?? "own"].map((hit) => hit.item);
  const topic = id ? topics.get(Number(id)) ?? root : root;
  if (["fit", "agreement"].includes(sort)) {
    return topic.members.filter((item) => item[sort] != null).sort((a, b) => a[sort] - b[sort]);
  }
  const sign = { newest: -1, oldest: 1 }[sort];
  const compare = new Intl.Collator("en", { numeric: true }).compare;
  const byTime = (a, b) => !a.time - !b.time || sign * compare(a.time, b.time);
  return sign ? topic.members.toSorted(byTime) : membersOf(topic);
}

const originalLink = (item, moment = "") =>
  data.originals[item.row] && { href: data.originals[item.row] + moment, target: "_blank" };

export const source = {
  list: async (listing) => fixedList(itemsListed(listing)),
  item: async (id) => itemsById.get(id),
  details: (item) => item,
  portrait: (topic) => topic,
  sizeOf: (topic) => topic.members.length,
  hasPicture,
  imageOf,
  videoLink: (item) => originalLink(item, `#t=${item.shot.start}`),
  originalLink,
};
