// The view of one item.

import { itemLink, listingAt, searchLink, topicLink } from "./addresses.js";
import { pictureFrame, playLink } from "./cards.js";
import { isList, wordsOf } from "./data.js";
import { clock, decimal, h, number, percent } from "./dom.js";
import { fixedList, grid } from "./grid.js";
import { source } from "./live/source.js";
import { mixturePanel } from "./mixture.js";
import { addPanel, addView, bars, heading, later, section } from "./panels.js";

const MOST_SOUGHT = 1000; // Of a topic's items, for the place of one among them.

/** What a page shows of an item's picture, and the tools that it adds. */
export const itemExtras = { picture: linkedPicture, tools: () => null };

/** Finds an item with its neighbours in the list that it was opened from, or else in its topic. */
async function findItem(id, { from, at, part }) {
  const item = await source.item(id);
  if (!item) return undefined;
  const moves = { up: from ? `#${from}` : topicLink(item.leaf) };
  if (from && at == null) return { item, moves };
  const list = await source.list(from ? { ...listingAt(`#${from}`), part } : { topic: item.leaf.id });
  const place = from ? Number(at) : (await list.slice(0, Math.min(list.total, MOST_SOUGHT)))
    .findIndex((each) => each.id === id);
  if (!(place >= 0)) return { item, moves };
  const start = Math.max(place - 1, 0);
  const near = await list.slice(start, place + 2);
  const link = (to) => near[to - start] && itemLink(near[to - start], from && { from, at: to, part });
  // An item that was just moved has left the list, and the next has taken its place.
  const isThere = near[place - start]?.id === id;
  const rank = isThere && `${number(place + 1)} of ${number(list.total)}`
    + (from ? "" : " in its topic, the most typical first");
  return { item, rank, moves: { ...moves, previous: link(place - 1), next: link(place + isThere) } };
}

addView("item", {
  find: findItem,
  title: ({ item }) => item.id,
  topic: ({ item }) => item.leaf,
  moves: ({ moves }) => moves,
});

addPanel("item", ({ item, rank, moves: { up, previous, next } }) => h("div.topic-top", null,
  heading(item.path, item.id,
    up !== topicLink(item.leaf) && h("a", { href: up }, "Back to the list"),
    rank,
    previous && h("a", { href: previous, rel: "prev" }, "← Previous"),
    next && h("a", { href: next, rel: "next" }, "Next →")),
  itemExtras.tools(item)));

addPanel("item", ({ item }) => isList && mixturePanel(item));

function linkedPicture(item) {
  if (!item.picture) return null;
  const picture = pictureFrame(item, wordsOf(item).slice(0, 14).join(", ") || item.id);
  if (item.shot) return playLink(item, "a.keyframe", picture, h("span.play", null, clock(item.shot.start)));
  const link = source.originalLink(item);
  return link ? h("a", { ...link, title: "Open the original" }, picture) : picture;
}

addPanel("item", ({ item, moves }) => {
  const details = source.details(item);
  const exhibit = [
    (item.picture || item.shot) && itemExtras.picture(item, moves),
    item.snippet && h("blockquote", { dir: "auto" }, item.snippet),
  ].filter(Boolean);
  const aside = later("div.aside", () => details, (whole) => [
    whole.modes.map((mode) => ownWords(mode, whole)),
    whole.suggestions.length > 0 && section("suggestions",
      { title: "Suggested", hint: "Words that it lacks, and how likely each applies" },
      bars(whole.suggestions.map(([word, chance]) => [word, chance, searchLink(word)]))),
    itemFacts(whole),
  ]);
  return [
    h("div.specimen", null, exhibit.length > 0 && h("div.exhibit", null, exhibit), aside),
    later("div", () => details, ({ similar }) => similar.length > 0 &&
      section("similar", { title: "Similar items" }, grid(fixedList(similar)))),
  ];
});

function ownWords(mode, item) {
  const words = mode.words.slice(0, mode.kind === "tags" ? undefined : 24);
  const title = mode.kind === "tags" ? "Tags" : "Commonest words";
  return section("own-words",
    { title: item.modes.length > 1 ? `${title} in “${mode.name}”` : title },
    words.length
      ? h("ul.chips", null, words.map((word) =>
        h("li", null, h("a.chip", { href: searchLink(word) }, h("bdi", null, word)))))
      : h("p.hint", null, "None"));
}

/** Links to the lowest topics off the item's path in which it has a large share. */
function otherTopics({ mixture }) {
  const links = [...mixture]
    .filter(([topic]) => !topic.children.some((child) => mixture.has(child)))
    .map(([topic, share]) =>
      h("div", null, h("a", { href: topicLink(topic) }, `#${topic.id} ${topic.name}`),
        ` (${percent(share)})`));
  return links.length > 0 && links;
}

function itemFacts(item) {
  const [{ shot }, link] = [item, item.picture && source.originalLink(item)];
  const facts = [
    [isList ? "Largest topic" : "Topic",
      h("a", { href: topicLink(item.leaf) }, `#${item.leaf.id} ${item.leaf.name}`)],
    ["Also in", !isList && otherTopics(item)],
    ["File", shot ? shot.video : item.picture && h(link ? "a" : "span", link, item.picture)],
    [item.picture ? "Shot" : "Passage", shot && playLink(item, "a", `${clock(shot.start)} to ${clock(shot.end)}`)],
    ["Label", item.label],
    ["Time", item.time?.replace(/(?<=\d)T(?=\d)/, " ")],
    ["Place", item.place],
    ["Event", item.event],
    ["Fit", item.fit != null && `${decimal(item.fit)} with the rest of its topic`],
    ["Agreement", item.agreement != null && `${decimal(item.agreement)} between words and picture`],
  ];
  return h("dl", null, facts
    .filter(([, value]) => value)
    .map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}
