// A bilingual survey as linked topics, words and pairs. Whatever comes in twos is [source, target].

import { HUES, searchLink } from "../addresses.js";
import { finePercent, number } from "../dom.js";
import { data } from "../offline/payload.js";

const spelled = (scored) => scored.map(([word, chance]) => [data.words[word], chance]);

export const root = { id: "", name: "all topics", share: 1, hue: HUES[0], parent: null };
root.children = data.topics.map((entry, at) => ({
  ...entry,
  parent: root,
  children: [],
  hue: HUES[at % HUES.length],
  words: entry.words.map(spelled),
}));
export const topics = new Map(root.children.map((topic) => [topic.id, topic]));
export const hasTopics = topics.size > 1;

export const sides = data.sides.map(({ name, entries, topical }, at) => {
  const side = { name, at, title: at ? "Target" : "Source" };
  side.entries = entries.map(([word, occurrences, dependence, overall, byTopic]) => ({
    side,
    word: data.words[word],
    occurrences,
    dependence,
    overall: spelled(overall),
    byTopic: new Map(byTopic.map(([id, scored]) => [topics.get(id), spelled(scored)])),
  })).sort((a, b) => b.occurrences - a.occurrences);
  side.byWord = new Map(side.entries.map((entry) => [entry.word, entry]));
  side.topical = topical.map((word) => side.byWord.get(data.words[word]));
  return side;
});
export const opposite = (side) => sides[1 - side.at];

export const pairs = data.pairs.map((entry) => {
  const [tokens, words] = [entry.tokens, entry.words].map((both) =>
    both.map((sentence) => sentence.map((word) => data.words[word])));
  return { ...entry, tokens, words, topic: topics.get(entry.topic) };
});

/** The positions on the other side that a token is linked to. */
export const partners = (pair, side, position) =>
  pair.links.filter((link) => link[side.at] === position).map((link) => link[1 - side.at]);

/** Whether a topic's likeliest translation of a word is not the likeliest overall. */
export const departs = (entry, topic) =>
  entry.byTopic.has(topic) && entry.byTopic.get(topic)[0][0] !== entry.overall[0]?.[0];

export const figureOf = (topic) => (topic.parent ? finePercent(topic.share) : number(topics.size));
export const pairLink = (pair) => `#pair/${pair.line}`;
export const entryLink = ({ side, word }) => `#word/${side.name}/${encodeURIComponent(word)}`;

/** A word that has no view of its own may still be in pairs, or among translations. */
export const wordLink = (side, word) =>
  (side.byWord.has(word) ? entryLink({ side, word }) : searchLink(word));
