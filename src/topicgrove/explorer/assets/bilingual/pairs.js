// The sample of sentence pairs, and one pair's links as a grid.

import { ancestry } from "../addresses.js";
import { count, h, number, percent } from "../dom.js";
import { ARROWS } from "../keys.js";
import { data } from "../offline/payload.js";
import { addPanel, addView, heading, neighbours, section } from "../panels.js";
import { hasTopics, pairLink, pairs, root, sides, wordLink } from "./data.js";
import { bothSides, pairList, sentence } from "./lists.js";
import { toOverview } from "./words.js";

addView("pairs", { tab: "Pairs", find: () => root, title: () => "Pairs", moves: toOverview });

addPanel("pairs", () => [
  heading([root], "Sentence pairs", `${number(pairs.length)} of ${number(data.size)}`,
    "open one to see its links"),
  h("div", null, pairList(pairs, 20)),
]);

addView("pair", {
  find: (line) => pairs.find((pair) => pair.line === Number(line)),
  title: (pair) => `Line ${pair.line}`,
  topic: (pair) => pair.topic,
  moves: (pair) => ({ up: "#pairs", ...neighbours(pairs, pair, pairLink) }),
});

addPanel("pair", (pair) => heading(hasTopics ? ancestry(pair.topic) : [root],
  `Line ${number(pair.line)}`, pair.document && ["document ", h("bdi", null, pair.document)],
  `${pair.tokens[0].length} source and ${pair.tokens[1].length} target tokens`,
  count(pair.links.length, "link")));

addPanel("pair", (pair) => {
  const cells = cellsOf(pair);
  const readout = h("p.readout");
  const word = (side, at) => pair.tokens[side.at][at];
  const described = ({ link, chance, chosen }) => h("span", null,
    h("bdi", null, word(sides[0], link[0])), "\u200e – ", h("bdi", null, word(sides[1], link[1])),
    h("span.figure", null, `\u200e${chance ? percent(chance) : "<2%"}${chosen ? "" : ", not chosen"}`));

  /** Lights these cells and their tokens, both in the sentences and beside the grid. */
  function light(lit) {
    for (const element of panel.querySelectorAll(".lit")) element.classList.remove("lit");
    for (const { link: [i, j], element } of lit) {
      const elements = [element, tokens[0][i], tokens[1][j], labels[0][i], labels[1][j]];
      for (const each of elements) each.classList.add("lit");
    }
    readout.replaceChildren(...lit.map(described));
  }

  function pointing(lit) {
    const [on, off] = [() => light(lit()), () => light([])];
    return { onmouseenter: on, onfocus: on, onmouseleave: off, onblur: off };
  }

  const linksOf = (side, at) =>
    pointing(() => cells.filter((cell) => cell.chosen && cell.link[side.at] === at));
  const tokens = sides.map((side) => pair.tokens[side.at].map((token, at) =>
    h("a", { href: wordLink(side, pair.words[side.at][at]), ...linksOf(side, at) }, token)));
  const labels = sides.map((side) => pair.tokens[side.at].map((token, at) =>
    h("span", { title: `${at}: ${token}`, ...linksOf(side, at) }, h("bdi", null, token))));
  for (const cell of cells) {
    cell.element = h(cell.chosen ? "i.chosen" : "i", {
      style: { "--row": cell.link[0], "--column": cell.link[1], "--chance": cell.chance },
      ...pointing(() => [cell]),
    });
  }

  const hint = "Source down, target across. Shade is probability, and a dot marks a chosen link";
  const panel = h("div.alignment", null,
    bothSides((side) => sentence(pair.tokens[side.at], (_, at) => tokens[side.at][at])),
    section("links", { title: "Links", hint }, readout, linkGrid(labels, cells),
      h("details", null, h("summary", null, "As text"),
        h("code", null, pair.links.map((link) => link.join("-")).join(" ")),
        h("ul", null, cells.filter((cell) => cell.chosen)
          .map((cell) => h("li", null, described(cell)))))));
  return panel;
});

/** The chosen links, which may be too unlikely to be shaded, and then the other likely ones. */
function cellsOf(pair) {
  const cells = new Map(pair.links.map((link) => [`${link}`, { link, chance: 0, chosen: true }]));
  for (const [i, j, chance] of pair.cells) {
    const link = [i, j];
    cells.set(`${link}`, { link, chance, chosen: cells.has(`${link}`) });
  }
  return [...cells.values()];
}

/** Only shaded cells are elements, so a long pair costs its length and not its area. */
function linkGrid([rows, columns], cells) {
  return h("div.link-grid",
    {
      tabindex: 0,
      role: "img",
      "aria-label": "The links as a grid. They follow as text.",
      style: { "--longest": Math.max(rows.length, columns.length, 1) },
      // Here the arrows scroll.
      onkeydown: (event) => event.key in ARROWS && event.stopPropagation(),
    },
    h("div.corner"), h("div.columns", null, columns), h("div.rows", null, rows),
    h("div.cells", null, cells.map((cell) => cell.element)));
}
