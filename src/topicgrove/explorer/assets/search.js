// Search over topics and items. Every term of a query has to match, but for its stop words.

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

function search(query) {
  foldedWords ??= foldWords();
  const telling = termsOf(query).filter((text) => !STOP_WORDS.has(text));
  const terms = (telling.length ? telling : termsOf(query)).map((text) => {
    const match = pluralMatcher(text);
    const scores = foldedWords.map(match);
    const words = new Map();
    scores.forEach((score, at) => score && words.set(data.words[at], score));
    return { text, match, scores, words };
  });
  const ranked = (hits) => hits.filter((hit) => hit.score > 0).sort((a, b) => b.score - a.score);
  if (!terms.length) return { query, topics: [], own: [], guessed: [] };
  const hits = ranked(items.map((item) => itemHit(item, terms)));
  return {
    query,
    topics: ranked((isList ? root.children : shownTopics)
      .map((topic) => topicHit(topic, terms))),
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
  const rows = data.modes.map((mode) => mode.rows[item.row]);
  const untagged = rows.every((row) => !row.length);
  const guesses = [];
  let score = 1 + (item.fit ?? 0) / 10;
  for (const term of terms) {
    let own = 0.4 * term.match(item.text);
    for (const row of rows) {
      // A word counts for more near the front of its list.
      row.forEach((word, at) => (own = Math.max(own, term.scores[word] * (1 + 0.3 / (1 + at)))));
    }
    const worth = ([word, chance]) => Math.max(chance, 0.001) * term.words.get(word);
    const [guess] = own ? [] : [...item.suggestions, ...item.concepts]
      .filter(([word, chance]) => term.words.has(word) && (untagged || chance >= LEAST_CHANCE))
      .sort((a, b) => worth(b) - worth(a));
    if (guess && !guesses.includes(guess)) guesses.push(guess);
    score *= guess ? worth(guess) : own;
    if (!score) break;
  }
  return { item, score, guesses };
}

addView("search", {
  find: search,
  title: ({ query }) => `Search for ${query}`,
  moves: () => ({ up: topicLink(root) }),
});

addPanel("search", ({ query, topics: found, own, guessed }) => {
  const totals = [count(found.length, "topic"), count(own.length, "item")];
  if (guessed.length) totals.push(`${number(guessed.length)} more by suggestion`);
  announce(totals.join(", "));
  return heading([root], `“${query}”`, ...totals);
});

addPanel("search", ({ topics: found, own, guessed }) =>
  found.length + own.length + guessed.length === 0 &&
  empty("Nothing matches. Try fewer words, or the start of one. The command “topicgrove search” finds more."));

addPanel("search", ({ topics: found }) =>
  found.length > 0 &&
  section("found-topics", { title: "Topics", hint: found.length > 24 && "The best 24" },
    topicChips(found.slice(0, 24).map((hit) => hit.topic))));

addPanel("search", ({ own, guessed }) => {
  const list = own.map((hit) => hit.item);
  return list.length > 0 &&
    section("found-items", { title: "Items", tools: exportButton("search", root, () => list) },
      grid(list, null, { grows: !guessed.length }));
});

addPanel("search", ({ guessed }) => {
  const guesses = new Map(guessed.map((hit) => [hit.item, hit.guesses]));
  const list = [...guesses.keys()];
  const note = (item) => guesses.get(item).map(([word, chance]) =>
    h("span.guess", null, `suggested: ${word} ${percent(chance)}`));
  return list.length > 0 && section("found-guesses",
    {
      title: "Found by suggestion",
      hint: "These lack the word, but the model suggests it",
      tools: exportButton("suggested", root, () => list),
    },
    grid(list, note));
});
