// The commonest words, those that depend on the topic, and one word's translations.

import { topicLink } from "../addresses.js";
import { count, decimal, h } from "../dom.js";
import { addPanel, addView, bars, empty, heading, neighbours, section } from "../panels.js";
import { departs, entryLink, hasTopics, opposite, pairs, root, sides } from "./data.js";
import {
  bothSides, commonWords, entryRow, growing, howToGetTopics, linkedWords, pairList, translations,
} from "./lists.js";

export const toOverview = () => ({ up: topicLink(root) });
const bits = (entry) => `${decimal(entry.dependence)} bits`;

addView("words", { tab: "Words", find: () => root, title: () => "Words", moves: toOverview });

addPanel("words", () => [
  heading([root], "The commonest words",
    sides.map((side) => count(side.entries.length, `${side.name} word`)).join(" and ")),
  commonWords(30),
]);

addView("topical", {
  tab: hasTopics && "By topic",
  find: () => root,
  title: () => "Translations by topic",
  moves: toOverview,
});

addPanel("topical", () => [
  heading([root], "Words whose translation depends on the topic",
    "bits say how much the topic tells about the translation, beyond chance"),
  !hasTopics ? howToGetTopics() : bothSides((side) =>
    section("topical", { title: `${side.title} words` },
      side.topical.length ? growing("ol.lexicon", side.topical, topicalRow, 20) : empty("None"))),
]);

/** Each translation that comes first in some topic, with the topic where it is likeliest. */
function topicalRow(entry) {
  const firsts = [...entry.byTopic].map(([topic, [first]]) => ({ topic, first }))
    .sort((a, b) => b.first[1] - a.first[1]);
  const distinct = firsts.filter(({ first }, at) =>
    at === firsts.findIndex((other) => other.first[0] === first[0]));
  // Where all topics agree on the first, they differ in how sure they are.
  const shown = distinct.length > 1 ? distinct : new Set([...distinct, ...firsts.slice(-1)]);
  return entryRow(entry, bits(entry), [...shown].slice(0, 4).map(({ topic, first }) =>
    h("div.sense", null, translations(opposite(entry.side), [first]), topicTag(topic))));
}

const topicTag = (topic) =>
  h("a.tag.tinted", { href: topicLink(topic), title: topic.name, style: { "--hue": topic.hue } },
    h("bdi", null, topic.name));

addView("word", {
  find(argument) {
    const [name, ...parts] = argument.split("/");
    return sides.find((side) => side.name === name)?.byWord.get(parts.join("/"));
  },
  title: (entry) => entry.word,
  moves: (entry) => ({ up: "#words", ...neighbours(entry.side.entries, entry, entryLink) }),
});

addPanel("word", (entry) => heading([root], entry.word, `${entry.side.name} word`,
  count(entry.occurrences, "occurrence"),
  hasTopics && `the topic tells ${bits(entry)} about its translation`));

addPanel("word", (entry) => {
  const other = opposite(entry.side);
  const row = ([topic, scored]) => h(departs(entry, topic) ? "li.departs" : "li", null,
    topicTag(topic), translations(other, scored));
  const hint = "The topics that use it. Bold is a first choice that differs from the usual one";
  return h("div.senses", null,
    section("overall", { title: "Translations", hint: hasTopics && "In all topics together" },
      bars(linkedWords(other, entry.overall))),
    entry.byTopic.size > 0 && section("by-topic", { title: "In each topic", hint },
      growing("ol", [...entry.byTopic], row, 20)));
});

addPanel("word", ({ side, word }) => {
  const list = pairs.filter((pair) => pair.words[side.at].includes(word));
  const marked = (pair, where, at) => where === side && pair.words[side.at][at] === word;
  return list.length > 0 &&
    section("examples", { title: "In the sample", hint: "Marked with the words it is linked to" },
      pairList(list, 6, marked));
});
