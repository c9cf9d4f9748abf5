// The overview, and each topic's words in both languages.

import { topicLink } from "../addresses.js";
import { count, finePercent, h } from "../dom.js";
import { data } from "../offline/payload.js";
import {
  addPanel, addView, foldedBars, heading, neighbours, renameHint, section,
} from "../panels.js";
import { departs, figureOf, hasTopics, opposite, pairs, root, sides, topics } from "./data.js";
import {
  bothSides, commonWords, entryRow, growing, howToGetTopics, linkedWords, pairList, translations,
} from "./lists.js";

addView("topic", {
  tab: hasTopics ? "Topics" : "Overview",
  find: (id) => (id === "" ? root : topics.get(Number(id))),
  title: (topic) => (topic.parent ? topic.name : "Topics"),
  topic: (topic) => topic,
  moves: (topic) => (topic.parent
    ? { up: topicLink(root), ...neighbours(root.children, topic, topicLink) }
    : { down: topicLink(root.children[0]) }),
});

addPanel("topic", (topic) => (topic.parent ? topicPanels : overviewPanels)(topic));

function overviewPanels() {
  const title = `${count(data.size, "sentence pair")} in ${count(topics.size, "topic")}`;
  const top = heading([], title, h("bdi", null, data.title),
    hasTopics && "source words on the left, target words on the right");
  if (hasTopics) return [top, h("div", null, growing("ol.topic-cards", root.children, topicCard, 48))];
  return [top, howToGetTopics(), commonWords(10), examplePairs(pairs)];
}

function topicCard(topic) {
  const words = (side) => h("ul", null,
    topic.words[side.at].slice(0, 8).map(([word]) => h("li", null, h("bdi", null, word))));
  return h("li", null,
    h("a.card.tinted", { href: topicLink(topic), style: { "--hue": topic.hue } },
      h("header", null, h("h2", null, h("bdi", null, topic.name)),
        h("span.figure", null, figureOf(topic))),
      bothSides(words, "div.sides.narrow")));
}

function topicPanels(topic) {
  const top = heading([root], topic.name, `mean share ${finePercent(topic.share)}`,
    `the largest topic of ${count(topic.size, "document")}`, `topic #${topic.id}`);
  top.append(renameHint(topic));
  const words = (side) => {
    const scored = topic.words[side.at];
    const full = Math.max(...scored.map(([, chance]) => chance)) || 1;
    return section("words", { title: `${side.title} words`, hint: "With their probabilities" },
      foldedBars(linkedWords(side, scored), 10, { full, figure: finePercent }));
  };
  return [
    top,
    bothSides(words, "div.sides.narrow"),
    departures(topic),
    examplePairs(pairs.filter((pair) => pair.topic === topic)),
  ];
}

/** The topical words that this topic translates in its own way. */
function departures(topic) {
  const lists = sides.map((side) => side.topical.filter((entry) => departs(entry, topic)));
  const row = (entry) => entryRow(entry, ["usually ", h("bdi", null, entry.overall[0]?.[0])],
    translations(opposite(entry.side), entry.byTopic.get(topic).slice(0, 2)));
  return lists.flat().length > 0 && bothSides((side) => lists[side.at].length > 0 &&
    section("departures", { title: `${side.title} words that translate differently here` },
      growing("ol.lexicon", lists[side.at], row, 6)));
}

const examplePairs = (list) => list.length > 0 &&
  section("examples", { title: "Example pairs", hint: "Open one to see its links" },
    pairList(list, 6));
