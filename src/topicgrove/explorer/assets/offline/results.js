// The view of a search.

import { topicLink } from "../addresses.js";
import { root } from "../data.js";
import { announce, count, h, number, percent } from "../dom.js";
import { fixedList, grid } from "../grid.js";
import { addPanel, addView, empty, heading, section, topicChips } from "../panels.js";
import { exportButton } from "./export.js";
import { search } from "./search.js";

addView("search", {
  find: search,
  title: ({ query }) => `Search for ${query}`,
  moves: () => ({ up: topicLink(root) }),
});

addPanel("search", ({ query, topics: found, own, guessed, isPartial }) => {
  const totals = [count(found.length, "topic"), count(own.length, "item")];
  if (guessed.length) totals.push(`${number(guessed.length)} more by suggestion`);
  announce(totals.join(", "));
  return heading([root], `“${query}”`, ...totals, isPartial && "no item has all these words");
});

addPanel("search", ({ topics: found, own, guessed }) =>
  found.length + own.length + guessed.length === 0 &&
  empty("Nothing matches. Try fewer words, or the start of one. The command "
    + "“topicgrove search MODEL WORDS” finds more."));

addPanel("search", ({ topics: found }) =>
  found.length > 0 &&
  section("found-topics", { title: "Topics", hint: found.length > 24 && "The best 24" },
    topicChips(found.slice(0, 24).map((hit) => hit.topic))));

addPanel("search", ({ own }) => {
  const list = fixedList(own.map((hit) => hit.item));
  return list.total > 0 &&
    section("found-items", { title: "Items", tools: exportButton("search", root, list) },
      grid(list, null, {}));
});

addPanel("search", ({ guessed }) => {
  const guesses = new Map(guessed.map((hit) => [hit.item, hit.guesses]));
  const list = fixedList([...guesses.keys()]);
  const note = (item) => guesses.get(item).map(([word, chance]) =>
    h("span.guess", null, `suggested: ${word} ${percent(chance)}`));
  return list.total > 0 && section("found-guesses",
    {
      title: "Found by suggestion",
      hint: "These lack the word, but the model suggests it",
      tools: exportButton("suggested", root, list, (item) => guesses.get(item)),
    },
    grid(list, note, { part: "guessed" }));
});
