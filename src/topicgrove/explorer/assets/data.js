// The data as linked topics and items. Offline, `items` are all that the page has. In the app they
// are a few examples of each topic, and the server sends the others as they are needed.

import { HUES, ancestry } from "./addresses.js";
import { finePercent, number, sum } from "./dom.js";
import { data } from "./live/payload.js";

export const spelled = (pairs, words = data.words) => pairs.map(([word, score]) => [words[word], score]);

// A list is shown as a tree of one level, under a root that is none of the model's topics.
export const isList = data.items.mixture !== null;
export const hasPictures = data.pictures.files > data.pictures.missing;
export const topics = new Map();
const depths = new Map();
export let root;
export let shownTopics;
export let items;

function listEntries() {
  const size = sum(data.topics.map((entry) => entry.size));
  return [
    { id: "", name: "all topics", share: 1, words: [], labels: [], size },
    ...data.topics.map((entry) => ({ ...entry, parent: "" })).sort((a, b) => b.share - a.share),
  ];
}

export const portraitOf = (entry, words) => ({
  words: entry.words.map(([mode, scored, worded]) => [mode, spelled(scored, words), worded]),
  labels: spelled(entry.labels, words),
});

/** Topics come depth first and the largest first, so a parent is known before its children.
    An only child is passed over, and its id leads to the topic that stands for it. */
export function linkData() {
  const entries = isList ? listEntries() : data.topics;
  topics.clear();
  for (const entry of entries) {
    const parent = topics.get(entry.parent) ?? null;
    depths.set(entry.id, (depths.get(entry.parent) ?? -1) + 1);
    const topic = entry.passed ? parent : {
      ...entry,
      ...portraitOf(entry),
      parent,
      level: parent ? parent.level + 1 : 0,
      hue: parent?.parent ? parent.hue : HUES[(parent?.children.length ?? 0) % HUES.length],
      children: [],
      members: [],
      mixedIn: [], // The items that have a share of it. In a tree, those are none of its members.
    };
    if (!entry.passed) parent?.children.push(topic);
    topics.set(entry.id, topic);
  }
  root = topics.get(entries[0].id);
  shownTopics = [...new Set(topics.values())];
  items = itemsOf(data);
  for (const item of items) {
    for (const topic of item.path) topic.members.push(item);
    for (const topic of item.mixture.keys()) topic.mixedIn.push(item);
  }
}

/** A batch has its items in columns, and refers to each of its `words` by position. */
export function itemsOf(batch) {
  const found = batch.items.id.map((id, row) => {
    const field = (name) => batch.items[name]?.[row] ?? null;
    const path = ancestry(topics.get(field("path").at(-1)) ?? root);
    const [video, start, end] = field("shot") ?? [];
    const plain = ["picture", "label", "time", "place", "event", "snippet", "typicality",
      "agreement", "spare"];
    return {
      id,
      row,
      path,
      ...Object.fromEntries(plain.map((name) => [name, field(name)])),
      leaf: path.at(-1),
      shot: video ? { video, start, end } : null,
      fit: field("typicality").at(-1),
      modes: batch.modes.map(({ name, kind, rows }) =>
        ({ name, kind, words: rows[row].map((word) => batch.words[word]) })),
      suggestions: spelled(field("suggestions"), batch.words),
      concepts: spelled(field("concepts") ?? [], batch.words),
      mixture: new Map((field("mixture") ?? field("also"))
        ?.map(([topic, share]) => [topics.get(topic), share]).filter(([topic]) => topic)),
    };
  });
  for (const item of found) item.similar = batch.items.similar[item.row].map((row) => found[row]);
  return found;
}

/** The item's tags, or else its commonest words. */
export function wordsOf(item) {
  const having = item.modes.filter((mode) => mode.words.length);
  return (having.find((mode) => mode.kind === "tags") ?? having[0])?.words ?? [];
}

/** In a list, that is the item's proportion of the topic, or at the root of its largest one. */
export const typicalityOf = (item, topic) => (isList
  ? item.mixture.get(topic.parent ? topic : item.leaf) ?? null
  : item.typicality[depths.get(topic.id)]);

function typicalFirst(list, topic) {
  const score = (item) => typicalityOf(item, topic) ?? -2;
  return [...list].sort((a, b) => score(b) - score(a));
}

export const membersOf = (topic) => (topic.ranked ??= typicalFirst(topic.members, topic));

/** Typical items that span a topic, without spare copies. Its subtopics take turns, the large ones
    more often. */
export function examplesOf(topic, wanted) {
  const first = (list) => (list.every((item) => item.spare) ? list.slice(0, 1)
    : list.filter((item) => !item.spare).slice(0, wanted));
  if (isList && topic.parent) return first(typicalFirst(topic.mixedIn, topic));
  if (!topic.children.length) return first(membersOf(topic));
  const taken = new Map();
  // What is typical of the root is merely bland, so there each branch ranks its own.
  return first((topic.parent ? membersOf(topic) : topic.children.flatMap(membersOf))
    .map((item) => {
      const child = item.path[topic.level + 1];
      taken.set(child, (taken.get(child) ?? 0) + !item.spare);
      return [item, taken.get(child) / child.size];
    })
    .sort((a, b) => a[1] - b[1])
    .map(([item]) => item));
}

export const figureOf = (topic) =>
  (isList && topic.parent ? finePercent(topic.share) : number(topic.size));

linkData();
