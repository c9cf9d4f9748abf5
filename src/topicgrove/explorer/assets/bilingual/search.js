// Search over both sides' words, the topics and the pairs.

import { announce, count, sum } from "../dom.js";
import { UNSPACED, folded, matcher, termsOf } from "../matching.js";
import { data } from "../offline/payload.js";
import { addPanel, addView, empty, heading, section, topicChips } from "../panels.js";
import { hasTopics, pairs, root, sides } from "./data.js";
import { bothSides, lexicon, pairList } from "./lists.js";
import { toOverview } from "./words.js";

let foldedWords;

/** A word matches any term of a query. A topic or a pair has to match them all. */
function search(query) {
  foldedWords ??= data.words.map(folded);
  const terms = termsOf(query).map((text) => {
    const match = matcher(text);
    const scores = new Map(data.words.map((word, at) => [word, match(foldedWords[at])]));
    return { text, match, scores };
  });
  const score = (word) => Math.max(0, ...terms.map((term) => term.scores.get(word)));
  const exact = (word) => score(word) === 1 && terms.some((term) => term.text === folded(word));
  const all = (holds) => terms.length > 0 && terms.every(holds);
  // A rare word has no entry, but the words that it translates do.
  const entryScore = ({ word, overall }) => exact(word) + score(word)
    || Math.max(0, ...overall.map(([other, chance]) => (chance >= 0.05) * score(other) * chance)) / 3;
  return {
    query,
    score,
    entries: sides.map((side) => side.entries.map((entry) => [entry, entryScore(entry)])
      .filter(([, value]) => value > 0).sort((a, b) => b[1] - a[1]).map(([entry]) => entry)),
    topics: root.children.filter((topic) => hasTopics && all((term) =>
      term.text === `#${topic.id}` || term.match(folded(topic.name))
      || topic.words.flat().some(([word]) => term.scores.get(word)))),
    pairs: pairs.filter((pair) => all((term) => term.match(folded(pair.document ?? ""))
      || pair.tokens.flat().some((token) => term.scores.get(token))
      || (UNSPACED.test(term.text) && pair.tokens.some((each) => term.match(folded(each.join(""))))))),
  };
}

addView("search", { find: search, title: ({ query }) => `Search for ${query}`, moves: toOverview });

addPanel("search", (found) => {
  const sizes = { word: found.entries.flat().length, topic: found.topics.length, pair: found.pairs.length };
  const totals = Object.entries(sizes).map(([noun, size]) => count(size, noun));
  announce(totals.join(", "));
  return [
    heading([root], `“${found.query}”`, ...totals),
    sum(Object.values(sizes)) === 0 &&
      empty("Nothing matches. The page holds the commonest words, and a sample of the pairs."),
    sizes.word > 0 && bothSides((side) => found.entries[side.at].length > 0 &&
      section(`found-${side.name}`, { title: `${side.title} words` },
        lexicon(found.entries[side.at], 10))),
    sizes.topic > 0 &&
      section("found-topics", { title: "Topics", hint: sizes.topic > 24 && "The largest 24" },
        topicChips(found.topics.slice(0, 24))),
    sizes.pair > 0 && section("found-pairs", { title: "Pairs" },
      pairList(found.pairs, 6, (pair, side, at) => found.score(pair.tokens[side.at][at]) > 0)),
  ];
});
