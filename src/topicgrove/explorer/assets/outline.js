// Where the reader is: the tree as an outline, and as an icicle of all its levels.

import { ancestry, topicLink } from "./addresses.js";
import { figureOf, root, shownTopics } from "./data.js";
import { h } from "./dom.js";
import { described } from "./map.js";

/** Open along the path to the current topic. */
export function outline(current) {
  const open = new Set(ancestry(current ?? root));
  const entry = (topic) => h("li", null,
    h("a.tinted",
      {
        href: topicLink(topic),
        title: topic.name,
        "aria-current": topic === current && "true",
        style: { "--hue": topic.hue, "--share": topic.share / (root.children[0] ?? root).share },
      },
      h("bdi", null, topic.name), h("span.figure", null, figureOf(topic))),
    open.has(topic) && topic.children.length > 0 && h("ul", null, topic.children.map(entry)));
  return h("ul", null, entry(root));
}

/** A shortcut for the pointer; the outline and the breadcrumbs offer the same to the keyboard. */
export function icicle(current) {
  const path = ancestry(current);
  const blocks = [];
  function add(topic, start) {
    for (const child of topic.children) {
      start += child.share;
      if (child.share < 0.001 && !path.includes(child)) continue;
      const lit = path.includes(child) || ancestry(child).includes(current);
      blocks.push(h(lit ? "a.tinted.lit" : "a.tinted", {
        href: topicLink(child),
        title: described(child),
        tabindex: -1,
        style: {
          "--hue": child.hue,
          "--level": child.level - 1,
          "--start": start - child.share,
          "--share": child.share,
        },
      }));
      add(child, start - child.share);
    }
  }
  add(root, 0);
  const levels = shownTopics.reduce((most, topic) => Math.max(most, topic.level), 1);
  return h("div.icicle", { "aria-hidden": "true", style: { "--levels": levels } }, blocks);
}
