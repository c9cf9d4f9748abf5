// The classes of a family of harmoniums or of a hierarchical one, and how they relate.

import { topicLink } from "./addresses.js";
import { root, topics } from "./data.js";
import { clipped, decimal, h, number, sum } from "./dom.js";
import { signed } from "./graph.js";
import { data } from "./live/payload.js";
import { addPanel, addView, bars, drawing, heading, section } from "./panels.js";

if (data.classes) {
  const { each, map } = data.classes;
  const areOwn = map === undefined;
  addView("classes", { tab: "Classes", find: () => root, title: () => "Classes" });
  addPanel("classes", () => heading([root],
    areOwn ? "Each class's own topics" : "How the classes relate",
    `${number(each.length)} ${each.length === 1 ? "class" : "classes"}`,
    areOwn ? "bars show a topic's share of its class" : "bars show a topic's mean strength in a class"));
  addPanel("classes", () => map && classMap(each, map));
  addPanel("classes", () => h("div.classes", null, each.map(({ name, topics: own, related }) => {
    const whole = areOwn ? sum(own.map(([, share]) => share)) || 1 : 1;
    const rows = own.map(([id, value]) => [topics.get(id).name, value / whole, topicLink({ id })]);
    const hint = related?.length > 0 && ["Close to ", related.map(([other, cosine], at) =>
      [at > 0 && ", ", h("bdi", null, each[other].name), ` (${decimal(cosine)})`])];
    return section("class", { title: h("bdi", null, name), hint },
      bars(rows, areOwn ? {} : { full: own[0]?.[1], figure: decimal }));
  })));
}

function classMap(each, map) {
  const [margin, side] = [150, Math.max(13, Math.min(36, 600 / each.length))];
  const place = (at) => margin + side * at;
  const strongest = map.flatMap((row, a) => row.filter((_, b) => a !== b))
    .reduce((most, cosine) => Math.max(most, Math.abs(cosine)), 0.01);
  const cells = map.map((row, a) => row.map((cosine, b) => a !== b &&
    h(`svg:rect.${cosine < 0 ? "negative" : "positive"}`,
      { x: place(b), y: place(a), width: side - 1, height: side - 1, opacity: Math.abs(cosine) / strongest },
      h("svg:title", null, `${each[a].name} and ${each[b].name}: ${signed(cosine)}`))));
  const names = each.map(({ name }, at) => [
    h("svg:text", { x: margin - 6, y: place(at + 0.5) + 3, "text-anchor": "end" }, clipped(name, 20)),
    h("svg:text", { transform: `translate(${place(at + 0.5) + 3},${margin - 6}) rotate(-90)` },
      clipped(name, 20)),
  ]);
  const hint = ["The cosine of two classes' mean strengths of the topics",
    h("span.key.positive", null, "alike"), h("span.key.negative", null, "opposed")];
  return section("class-map", { title: "The map", hint },
    drawing([place(each.length) + 20, place(each.length)], cells, names));
}
