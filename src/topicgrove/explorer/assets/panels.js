// Views, the panels that they are made of, and the parts that panels share.

import { topicLink } from "./addresses.js";
import { figureOf } from "./data.js";
import { h, percent } from "./dom.js";

export const views = new Map();

/**
 * A view answers the address #NAME/ARGUMENT.
 *   find(argument, parameters)   its subject or a promise of it, or undefined if there is none
 *   title(subject)   the window's title
 *   topic(subject)   optional: the topic that the outline marks
 *   moves(subject)   optional: the addresses {up, down, previous, next} that keys lead to
 *   tab              optional: its name in the top bar
 */
export function addView(name, view) {
  views.set(name, { ...view, name, panels: [] });
}

/** `render(subject)` returns or promises an element, or nothing where the panel has nothing to show. */
export function addPanel(view, render) {
  views.get(view).panels.push(render);
}

export function section(name, { title, hint, tools }, ...body) {
  return h(`section.panel.${name}`, null,
    h("header", null,
      h("div", null, title && h("h2", null, title), hint && h("p.hint", null, hint)),
      tools && h("div.tools", null, tools)),
    body);
}

export function heading(trail, title, ...facts) {
  return h("header.heading", null,
    trail.length > 0 && h("nav.crumbs", { "aria-label": "Breadcrumbs" },
      h("ol", null, trail.map((topic) =>
        h("li", null, h("a", { href: topicLink(topic), dir: "auto" }, topic.name))))),
    h("h1", { tabindex: -1 }, h("bdi", null, title)),
    h("p.facts", null, facts.filter(Boolean).map((fact) => h("span", null, fact))));
}

/** Rows of [name, share, link], each with a bar and its figure. A share of `full` fills a bar. */
export function bars(rows, { full = 1, figure = percent } = {}) {
  return h("ul.bars", null, rows.map(([name, share, href]) =>
    h("li", null,
      h(href ? "a" : "span", { href, title: name, dir: "auto" }, name),
      h("span.bar", { style: { "--share": share / full }, "aria-hidden": "true" }),
      h("span.figure", null, figure(share)))));
}

export function topicChips(list) {
  return h("ul.chips", null, list.map((topic) =>
    h("li", null, h("a.chip.tinted", { href: topicLink(topic), style: { "--hue": topic.hue } },
      h("bdi", null, topic.name), h("span.figure", null, figureOf(topic))))));
}

/** An SVG that scrolls sideways rather than shrink until its words cannot be read. */
export function drawing([width, height], ...shapes) {
  return h("div.drawing", null,
    h("svg:svg", { viewBox: `0 0 ${width} ${height}`, style: { "--width": width } }, shapes));
}

/** Returns an element that gets what `render` makes of the value that `find` gives or promises. */
export function later(selector, find, render) {
  const element = h(selector);
  const value = find(element);
  const fill = (found) => element.append(h("div.parts", null, render(found)));
  if (value instanceof Promise) value.then(fill, (error) => element.append(h("p.hint", null, error.message)));
  else fill(value);
  return element;
}

export const empty = (message) => h("p.empty", null, message);

/** The addresses on either side of one entry of a list. */
export function neighbours(list, entry, link) {
  const [previous, next] = [-1, 1].map((step) => list[list.indexOf(entry) + step]);
  return { previous: previous && link(previous), next: next && link(next) };
}

export function foldedBars(rows, shown = 8, scale = {}) {
  if (rows.length <= shown + 2) return bars(rows, scale);
  const rest = rows.slice(shown);
  return [
    bars(rows.slice(0, shown), scale),
    h("details", null, h("summary", null, `${rest.length} more`), bars(rest, scale)),
  ];
}

export function renameHint(topic) {
  const command = `topicgrove rename MODEL ${topic.id} "NEW NAME"\ntopicgrove report MODEL -o PAGE.html`;
  return h("details.rename", null,
    h("summary", null, "Rename"),
    h("p", null, "Run these with your model's file, which also writes this page again:"),
    h("code", null, command));
}
