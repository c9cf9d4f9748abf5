// The view of one item.

addView("item", {
  find: (id) => itemsById.get(id),
  title: (item) => item.id,
  topic: (item) => item.leaf,
  moves: (item) => ({
    up: topicLink(item.leaf),
    ...neighbours(membersOf(item.leaf), item, itemLink),
  }),
});

addPanel("item", (item) => {
  const ranked = membersOf(item.leaf);
  const rank = `${number(ranked.indexOf(item) + 1)} of ${number(ranked.length)}`;
  const { previous, next } = neighbours(ranked, item, itemLink);
  return heading(item.path, item.id,
    `${rank}${isSample ? " sampled" : ""} in its topic, the most typical first`,
    previous && h("a", { href: previous, rel: "prev" }, "← Previous"),
    next && h("a", { href: next, rel: "next" }, "Next →"));
});

addPanel("item", (item) => isList && mixturePanel(item));

addPanel("item", (item) => {
  const { shot } = item;
  const picture = item.picture &&
    pictureFrame(item, wordsOf(item).slice(0, 14).join(", ") || item.id);
  const exhibit = [
    shot ? playLink(shot, "a.keyframe", picture, h("span.play", null, clock(shot.start))) : picture,
    item.snippet && h("blockquote", { dir: "auto" }, item.snippet),
  ].filter(Boolean);
  return h("div.specimen", null,
    exhibit.length > 0 && h("div.exhibit", null, exhibit),
    h("div.aside", null,
      data.modes.map((mode) => ownWords(mode, item)),
      item.suggestions.length > 0 && section("suggestions",
        { title: "Suggested", hint: "Words that it lacks, and how likely each applies" },
        bars(item.suggestions.map(([word, chance]) => [word, chance, searchLink(word)]))),
      itemFacts(item)));
});

function ownWords(mode, item) {
  const words = wordsIn(mode, item).slice(0, mode.kind === "tags" ? undefined : 24);
  const title = mode.kind === "tags" ? "Tags" : "Commonest words";
  return section("own-words",
    { title: data.modes.length > 1 ? `${title} in “${mode.name}”` : title },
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
  const { shot } = item;
  const facts = [
    [isList ? "Largest topic" : "Topic",
      h("a", { href: topicLink(item.leaf) }, `#${item.leaf.id} ${item.leaf.name}`)],
    ["Also in", !isList && otherTopics(item)],
    ["File", shot ? shot.video : item.picture],
    ["Shot", shot && playLink(shot, "a", `${clock(shot.start)} to ${clock(shot.end)}`)],
    ["Label", item.label],
    ["Time", item.time],
    ["Place", item.place],
    ["Event", item.event],
    ["Fit", item.fit != null && `${decimal(item.fit)} with the rest of its topic`],
    ["Agreement", item.agreement != null && `${decimal(item.agreement)} between words and picture`],
  ];
  return h("dl", null, facts
    .filter(([, value]) => value)
    .map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

addPanel("item", (item) =>
  item.similar.length > 0 &&
  section("similar", { title: "Similar items" }, grid(item.similar.map((row) => items[row]))));
