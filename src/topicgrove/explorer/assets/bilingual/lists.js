// The lists that the bilingual views share: of words, of translations and of pairs.

import { h, number, percent } from "../dom.js";
import { section } from "../panels.js";
import { entryLink, hasTopics, opposite, pairLink, partners, sides, wordLink } from "./data.js";

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** By most of the words, since a sentence may well start with a foreign name. */
function directionOf(tokens) {
  const words = tokens.filter((token) => /\p{L}/u.test(token));
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length > words.length ? "rtl" : "ltr";
}

/** `render(token, position)` gives each token's element or text. */
export const sentence = (tokens, render) =>
  h("p.sentence", { dir: directionOf(tokens) }, tokens.map((token, at) => [render(token, at), " "]));

/** A list that shows `shown` entries, and more at a click. */
export function growing(selector, list, render, shown) {
  const element = h(selector, null, list.slice(0, shown).map(render));
  const more = h("button.button.more", { type: "button", onclick: showMore });

  function label() {
    const left = list.length - element.children.length;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = left === 0;
  }

  function showMore() {
    const had = element.children.length;
    element.append(...list.slice(had, 3 * had).map(render));
    element.children[had].querySelector("a").focus({ preventScroll: true });
    label();
  }

  label();
  return [element, more];
}

export const bothSides = (render, selector = "div.sides") => h(selector, null, sides.map(render));

export const linkedWords = (side, scored) =>
  scored.map(([word, chance]) => [word, chance, wordLink(side, word)]);

/** Words of `side` with their probabilities, on a line. */
export const translations = (side, scored) => h("span.translations", null,
  scored.filter(([, chance], at) => at === 0 || chance >= 0.01).map(([word, chance]) =>
    h("a", { href: wordLink(side, word) },
      h("bdi", null, word), h("span.figure", null, percent(chance)))));

export const entryRow = (entry, figure, ...body) => h("li", null,
  h("a.headword", { href: entryLink(entry) }, h("bdi", null, entry.word)),
  h("div", null, body),
  h("span.figure", null, figure));

/** Words with their likeliest translations and their counts. */
export function lexicon(entries, shown) {
  const row = (entry) => entryRow(entry, `${number(entry.occurrences)}×`,
    translations(opposite(entry.side), entry.overall.slice(0, 3)));
  return growing("ol.lexicon", entries, row, shown);
}

/** `marked(pair, side, position)` picks tokens, which are marked with those linked to them. */
export function pairList(list, shown, marked = () => false) {
  const text = (pair, side) => sentence(pair.tokens[side.at], (token, at) => {
    const lit = marked(pair, side, at)
      || partners(pair, side, at).some((other) => marked(pair, opposite(side), other));
    return lit ? h("mark", null, token) : token;
  });
  const row = (pair) => h("li", null,
    h("a.pair.tinted", { href: pairLink(pair), style: { "--hue": pair.topic.hue } },
      bothSides((side) => text(pair, side)),
      h("span.source", null, `line ${number(pair.line)}`,
        [pair.document, hasTopics && pair.topic.name].filter(Boolean)
          .map((fact) => [" · ", h("bdi", null, fact)]))));
  return growing("ol.pairs", list, row, shown);
}

export const howToGetTopics = () => h("p.notice", null,
  h("b", null, "This model has one topic,"),
  " so a word translates alike everywhere. To get topics, give ",
  h("code", null, "topicgrove align"), " each pair's document with ",
  h("code", null, "--documents IDS"), ", or give it ", h("code", null, "--topics N"), ".");

export const commonWords = (shown) => bothSides((side) =>
  section("common", { title: `${side.title} words`, hint: "With their likeliest translations" },
    lexicon(side.entries, shown)));
