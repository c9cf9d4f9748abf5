// Search over topics and items. A hit has all terms of a query but its stop words or, where no
// item has them all, as many as any item has.

import { isList, items, root, shownTopics } from "../data.js";
import { folded, matcher, termsOf } from "../matching.js";
import { data } from "./payload.js";

const LEAST_CHANCE = 0.1; // Of a suggested word, on an item that has words of its own.
const STOP_WORDS = new Set((
  "a an the of on in at by with and to for from my our some over under near into during is are " +
  "photo photos picture pictures image images").split(" "));

let foldedWords;

/** What an English plural may be the plural of. */
const singularsOf = (term) => (term.length < 4 ? [] : [
  term.replace(/s$/, ""), term.replace(/(s|x|z|ch|sh|o)es$/, "$1"), term.replace(/ies$/, "y"),
  term.replace(/ves$/, "f"), term.replace(/men$/, "man"), term.replace(/^children$/, "child"),
].filter((form) => form !== term));

/** As `matcher`, but a whole word in the singular also matches its plural. */
function pluralMatcher(term) {
  const [match, singulars] = [matcher(term), singularsOf(term).map(matcher)];
  return (text) => match(text) || (singulars.some((each) => each(text) === 1) ? 0.9 : 0);
}

function foldWords() {
  const words = data.words.map(folded);
  for (const [at, synonyms] of data.synonyms) words[at] += `, ${folded(synonyms.join(", "))}`;
  return words;
}

export function search(query) {
  foldedWords ??= foldWords();
  const telling = termsOf(query).filter((text) => !STOP_WORDS.has(text));
  const terms = (telling.length ? telling : termsOf(query)).map((text) => {
    const match = pluralMatcher(text);
    const words = new Map();
    foldedWords.map(match).forEach((score, at) => score && words.set(data.words[at], score));
    return { text, match, words };
  });
  const ranked = (hits) => hits.filter((hit) => hit.score > 0).sort((a, b) => b.score - a.score);
  if (!terms.length) return { query, topics: [], own: [], guessed: [] };
  const some = items.map((item) => itemHit(item, terms));
  const most = some.reduce((best, hit) => Math.max(best, hit.matched), 1);
  const hits = ranked(some.filter((hit) => hit.matched === most));
  return {
    query,
    topics: ranked((isList ? root.children : shownTopics)
      .map((topic) => topicHit(topic, terms))),
    isPartial: hits.length > 0 && most < terms.length,
    own: hits.filter((hit) => !hit.guesses.length),
    guessed: hits.filter((hit) => hit.guesses.length),
  };
}

function topicHit(topic, terms) {
  const words = topic.parent ? topic.words.flatMap(([, list]) => list) : [];
  let score = 1;
  for (const term of terms) {
    const shares = words.map(([word, share]) => share * (term.words.get(word) ?? 0));
    const named = term.text === `#${topic.id}` ? 9 : term.match(folded(topic.name));
    score *= named + Math.max(0, ...shares);
  }
  return { topic, score };
}

function itemHit(item, terms) {
  item.text ??= folded([item.id, item.picture, item.label, item.snippet].join(" "));
  const untagged = item.modes.every(({ words }) => !words.length);
  const shares = (item.leaf.shares ??= new Map(item.leaf.words.flatMap(([, words]) => words)));
  const guesses = [];
  let [score, matched] = [1 + (item.agreement ?? item.fit ?? 0) / 4, 0];
  for (const term of terms) {
    let own = 0.4 * term.match(item.text);
    // A word counts for more if the item's topic is about it, and if it is one of few tags or one of
    // a text's commonest words.
    for (const { kind, words } of item.modes) {
      words.forEach((word, at) => {
        const weight = 1 + (shares.get(word) ?? 0) + 0.3 / (kind === "tags" ? words.length : 1 + at);
        own = Math.max(own, (term.words.get(word) ?? 0) * weight);
      });
    }
    const worth = ([word, chance]) => Math.max(chance, 0.001) * term.words.get(word);
    const [guess] = own ? [] : [...item.suggestions, ...item.concepts]
      .filter(([word, chance]) => term.words.has(word) && (untagged || chance >= LEAST_CHANCE))
      .sort((a, b) => worth(b) - worth(a));
    if (guess && !guesses.includes(guess)) guesses.push(guess);
    if (!guess && !own) continue;
    score *= guess ? worth(guess) : own;
    matched++;
  }
  return { item, score, guesses, matched };
}
