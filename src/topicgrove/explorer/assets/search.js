// Search over topics and items. Every term of a query has to match.

const LEAST_CHANCE = 0.1; // Of a suggested word, on an item that has words of its own.

let foldedWords;

function search(query) {
  foldedWords ??= data.words.map(folded);
  const terms = termsOf(query).map((text) => {
    const match = matcher(text);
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
    topics: ranked((isList ? root.children : [...topics.values()])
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
    const guess = !own && item.suggestions.find(([word, chance]) =>
      term.words.has(word) && (untagged || chance >= LEAST_CHANCE));
    if (guess) guesses.push(guess);
    score *= guess ? Math.max(guess[1], 0.001) * term.words.get(guess[0]) : own;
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
  empty("Nothing matches. Try fewer words, or the start of one."));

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
