// The view of one topic. That of the root is the overview.

import { ancestry, searchLink, topicLink } from "./addresses.js";
import { examplesOf, hasPictures, isList, root, shownTopics, topics } from "./data.js";
import { count, finePercent, h, number, percent } from "./dom.js";
import { fixedList, grid } from "./grid.js";
import { data } from "./live/payload.js";
import { source } from "./live/source.js";
import { MOST_MAPPED, topicMap } from "./map.js";
import { topicTable } from "./mixture.js";
import { icicle } from "./outline.js";
import {
  addPanel, addView, foldedBars, heading, later, neighbours, section, topicChips,
} from "./panels.js";
import { addTrends } from "./trends.js";

/** What a page adds below a topic's title. */
export const topicExtras = { tools: () => null };

addView("topic", {
  tab: "Topics",
  find: (id) => (id === "" ? root : topics.get(Number(id))),
  title: (topic) => (topic.parent ? topic.name : "Topics"),
  topic: (topic) => topic,
  moves: (topic) => ({
    up: topic.parent && topicLink(topic.parent),
    down: topic.children.length > 0 && topicLink(topic.children[0]),
    ...neighbours(topic.parent?.children ?? [], topic, topicLink),
  }),
});

addPanel("topic", (topic) => {
  const top = (isList ? listHeading : treeHeading)(topic);
  top.append(topicExtras.tools(topic) || "");
  return h("div.topic-top", null, top, icicle(topic));
});

function listHeading(topic) {
  const { parent, children, size } = topic;
  return parent
    ? heading([root], topic.name, `mean share ${finePercent(topic.share)}`,
      `the largest topic of ${count(size, "item")}`, `topic #${topic.id}`)
    : heading([], `${count(size, "item")} in ${count(children.length, "topic")}`, data.title,
      children.length > MOST_MAPPED && `the map has the largest ${MOST_MAPPED}`,
      "area shows share");
}

function treeHeading(topic) {
  const { parent, children, size } = topic;
  return parent
    ? heading(ancestry(parent), topic.name,
      count(size, "item"), `${percent(size / root.size)} of all`,
      children.length > 0 && count(children.length, "subtopic"), `topic #${topic.id}`)
    : heading([], topic.name === "all items"
      ? `${count(size, "item")} in ${count(shownTopics.length, "topic")}` : topic.name,
      data.title, count(children.length, "main topic"), "area shows size");
}

addTrends();

addPanel("topic", (topic) => topic.children.length > 0 && topicMap(topic));

addPanel("topic", (topic) =>
  topic.children.length > 0 &&
  (isList ? topicTable() : section("children", { title: "Subtopics" }, topicChips(topic.children))));

addPanel("topic", (topic) => {
  if (isList && !topic.parent) return null;
  const examples = examplesOf(topic, data.pictures.cutouts ? 24 : data.pictures.files ? 12 : 6);
  const typical = examples.length > 0 && section("typical",
    {
      title: hasPictures ? "Typical pictures" : "Typical items",
      hint: topic.children.length ? "From across its subtopics"
        : isList ? "Those that have the most of it" : "Most like the rest",
    },
    grid(fixedList(examples), shareNote(topic)));
  return h("div.portrait", null, typical, later("div.aside", (aside) => source.portrait(topic, aside),
    ({ words, labels }) => [wordPanels(topic, words), labelPanel(labels)]));
});

export const shareNote = (topic) => (item) =>
  item.mixture.has(topic) && `${percent(item.mixture.get(topic))} this topic`;

function wordPanels(topic, modes) {
  const linked = (words) => words.map(([word, share]) => [word, share, searchLink(word)]);
  if (isList) {
    return modes.map(([mode, words]) => section("words",
      { title: "Distinctive words", hint: `The probability of each, in “${mode}”` },
      foldedBars(linked(words), 10, { full: Math.max(...words.map(([, chance]) => chance)) || 1, figure: finePercent })));
  }
  return modes.map(([mode, words, worded]) => section("words",
    {
      title: topic.parent ? "Distinctive words" : "Common words",
      hint: worded < topic.size && worded != null
        ? `Share of the ${number(worded)} of ${count(topic.size, "item")} that have any “${mode}”`
        : `Share of items that have each, in “${mode}”`,
    },
    foldedBars(linked(words))));
}

function labelPanel(labels) {
  return labels.length > 0 &&
    section("labels", { title: "Labels", hint: `Share of ${isList ? "its " : ""}items that have each` },
      foldedBars(labels, 5));
}
