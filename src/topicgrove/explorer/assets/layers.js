// PAM's super-topics, and the topics that they share.

import { HUES, topicLink } from "./addresses.js";
import { root, topics } from "./data.js";
import { clipped, count, finePercent, h, percent } from "./dom.js";
import { data } from "./live/payload.js";
import { addPanel, addView, drawing, foldedBars, heading, section } from "./panels.js";

if (data.layers) {
  addView("layers", { tab: "Layers", find: () => root, title: () => "Layers" });
  addPanel("layers", () => heading([root], "How the topics are grouped",
    count(data.layers.supers.length, "super-topic"), "width shows a topic's share of each"));
  addPanel("layers", layerDrawing);
  addPanel("layers", () => data.layers.supers.map(({ name, share, parts }) =>
    section("super", { title: h("bdi", null, name), hint: `${finePercent(share)} of an item` },
      foldedBars(parts.map(([id, part]) => [topics.get(id).name, part, topicLink({ id })]), 5))));
  addPanel("topic", (topic) => {
    const rows = data.layers.supers.flatMap(({ name, parts }) =>
      parts.filter(([id]) => id === topic.id).map(([, part]) => [name, part, "#layers"]));
    return rows.length > 0 && section("super", { title: "Super-topics", hint: "Its share of each" },
      foldedBars(rows.sort((a, b) => b[1] - a[1])));
  });
}

function layerDrawing() {
  const { supers, order } = data.layers;
  const height = Math.max(22 * order.length, 40 * supers.length);
  const ys = new Map(order.map((id, at) => [id, (at + 0.5) * height / order.length]));
  const groups = supers.map(({ name, share, parts }, at) => {
    const y = (at + 0.5) * height / supers.length;
    return h("svg:g.ribbons.tinted", { style: { "--hue": HUES[at % HUES.length] } },
      parts.map(([id, part]) => h("svg:path",
        { d: `M250,${y}C390,${y} 390,${ys.get(id)} 530,${ys.get(id)}`, "stroke-width": Math.min(0.4 + 40 * part, 18) },
        h("svg:title", null, `${topics.get(id).name}: ${percent(part)} of ${name}`))),
      h("svg:circle", { cx: 250, cy: y, r: 10 }),
      h("svg:text", { x: 234, y }, clipped(name, 32)),
      h("svg:text.minor", { x: 234, y: y + 15 }, percent(share)));
  });
  return drawing([780, height], groups, order.map((id) => h("svg:a", { href: topicLink({ id }) },
    h("svg:text", { x: 538, y: ys.get(id) + 4 }, clipped(topics.get(id).name, 36)))));
}
