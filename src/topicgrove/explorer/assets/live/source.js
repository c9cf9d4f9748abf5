// The app's source of items. offline/source.js offers the same from the page's own data.

import { itemLink } from "../addresses.js";
import { itemsOf, portraitOf } from "../data.js";
import { h, whenSeen } from "../dom.js";
import { MOST_AT_ONCE } from "../grid.js";
import { apiAddress, get } from "./api.js";
import { data } from "./payload.js";

const MOST_PAGES = 40; // Of one list, in memory.

async function servedList(listing) {
  const pages = new Map();
  function page(at) {
    if (!pages.has(at)) {
      const asked = get("items", { ...listing, start: at * MOST_AT_ONCE, count: MOST_AT_ONCE });
      pages.set(at, asked.then((batch) => [batch.total, itemsOf(batch)]));
      pages.get(at).catch(() => pages.delete(at));
      if (pages.size > MOST_PAGES) pages.delete(pages.keys().next().value);
    }
    return pages.get(at);
  }
  const [total, first] = await page(0);
  return {
    total,
    first,
    async slice(start, end) {
      const [from, to] = [Math.floor(start / MOST_AT_ONCE), Math.ceil(end / MOST_AT_ONCE)];
      const found = await Promise.all(Array.from({ length: to - from }, (_, at) => page(from + at)));
      return found.flatMap(([, each]) => each).slice(start - from * MOST_AT_ONCE, end - from * MOST_AT_ONCE);
    },
    ids: (start, end) => get("ids", { ...listing, start, count: end - start }),
  };
}

function thumbnailOf(item, alt = "") {
  const image = h("img", {
    alt,
    loading: "lazy",
    decoding: "async",
    draggable: "false",
    onload: () => image.classList.toggle("square", image.naturalWidth === image.naturalHeight),
    onerror() {
      const frame = image.closest(".picture");
      frame?.classList.add("missing");
      image.replaceWith(frame ? "Picture missing" : h("span"));
    },
  });
  image.src = apiAddress("thumbnail", { id: item.id });
  return image;
}

async function servedItem(id, details) {
  try {
    return itemsOf(await get("item", { id, details }))[0];
  } catch (error) {
    if (error.status === 404) return undefined;
    throw error;
  }
}

export const source = {
  list: servedList,
  item: servedItem,
  details: (item) => servedItem(item.id, true),
  async portrait(topic, element) {
    await whenSeen(element);
    const { topics: each, words } = await (data.portraits ??= get("portraits"));
    return each[topic.id] ? portraitOf(each[topic.id], words) : topic;
  },
  sizeOf: (topic) => topic.size,
  hasPicture: (item) => Boolean(item.picture),
  imageOf: thumbnailOf,
  videoLink: (item) => ({ href: itemLink(item) }),
  originalLink: (item) => ({ href: apiAddress("picture", { id: item.id }), target: "_blank" }),
};
