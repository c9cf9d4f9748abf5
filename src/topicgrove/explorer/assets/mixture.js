// What only a list of topics has: the table of all topics, and an item's mixture of them.

import { HUES, topicLink } from "./addresses.js";
import { root } from "./data.js";
import { finePercent, h, percent, sum } from "./dom.js";
import { section } from "./panels.js";

export function topicTable() {
  const row = (topic) => h("li", null,
    h("a.tinted", { href: topicLink(topic), style: { "--hue": topic.hue } },
      h("span.figure.id", null, `#${topic.id}`),
      h("b", { dir: "auto" }, topic.name),
      h("span.hint", { dir: "auto" },
        (topic.words[0]?.[1] ?? []).slice(0, 10).map(([word]) => word).join(", ")),
      h("span.bar", { style: { "--share": topic.share / root.children[0].share } }),
      h("span.figure.share", null, finePercent(topic.share))));
  return section("topic-table",
    { title: "All topics", hint: "With their mean share of an item, the largest first" },
    h("ol", null, root.children.map(row)));
}

/** The bar is a shortcut for the pointer; the legend offers the same to the keyboard. */
export function mixturePanel(item) {
  const parts = [...item.mixture].filter(([, share], at) => at === 0 || share >= 0.01);
  const rest = 1 - sum(parts.map(([, share]) => share));
  // Two topics of one hue may meet here, so the later takes a free one.
  const hues = [];
  for (const [topic] of parts) {
    hues.push([topic.hue, ...HUES].find((hue) => !hues.includes(hue)) ?? topic.hue);
  }
  const segments = parts.map(([topic, share], at) => h("a.tinted", {
    href: topicLink(topic),
    title: `${topic.name}: ${percent(share)}`,
    tabindex: -1,
    style: { "--hue": hues[at], "--share": share },
  }));
  const legend = parts.map(([topic, share], at) => h("li", null,
    h("a.chip.tinted", { href: topicLink(topic), style: { "--hue": hues[at] } },
      h("bdi", null, topic.name), h("span.figure", null, percent(share)))));
  const hint = !parts.length ? "It has nothing that the model reads"
    : rest >= 0.005 && `Smaller topics make up the other ${percent(rest)}`;
  return section("mixture", { title: "Its topics", hint },
    parts.length > 0 && [
      h("div.blend", { "aria-hidden": "true" }, segments),
      h("ul.chips", null, legend),
    ]);
}
