// The graph of topics, with a slider for its epochs, and a topic's own links.

import { topicLink } from "./addresses.js";
import { root, topics } from "./data.js";
import { clipped, count, decimal, download, h, number } from "./dom.js";
import { data } from "./live/payload.js";
import { addPanel, addView, drawing, heading, section } from "./panels.js";

const MOST_EDGES = 1500;
const BOLD_PER_TOPIC = 2; // In a dense graph the weaker links are faint.
export const signed = (value) => `${value < 0 ? "−" : "+"}${decimal(Math.abs(value))}`;
const linksLeftOut = () => data.graph.cut && "weak links are left out of this page";

/** Epoch 0 is all times together. */
const shareIn = (topic, epoch) => (epoch ? topic.trend[epoch - 1][0] : topic.share);

if (data.graph) {
  addView("graph", { tab: "Graph", find: () => root, title: () => "Graph" });
  addPanel("graph", () => heading([root], "How the topics go together", "area shows share",
    "width shows partial correlation", linksLeftOut()));
  addPanel("graph", graphPanel);
  addPanel("topic", (topic) => topic.parent && linkPanel(topic));
}

function graphPanel() {
  const { places, size, edges } = data.graph;
  const largest = root.children.flatMap((topic) => edges.map((_, at) => shareIn(topic, at)))
    .reduce((a, b) => Math.max(a, b));
  const [lines, title, tally] = [h("svg:g.edges"), h("span"), h("span")];
  const dots = root.children.map(() => h("svg:circle"));
  let epoch;

  function edge([a, b, value], rank) {
    const [[x, y], [u, v]] = [places[a], places[b]];
    const bend = [(x + u) / 2 + 0.12 * (v - y), (y + v) / 2 - 0.12 * (u - x)];
    const shape = { d: `M${x},${y}Q${bend} ${u},${v}`, "stroke-width": 0.5 + 10 * Math.abs(value) };
    const faint = rank >= BOLD_PER_TOPIC * places.length ? ".faint" : "";
    return h(`svg:path.${value < 0 ? "negative" : "positive"}${faint}`, shape,
      h("svg:title", null, `${topics.get(a).name} and ${topics.get(b).name}: ${signed(value)}`));
  }
  function highlight(topic) {
    lines.classList.toggle("chosen", !!topic);
    [...lines.children].forEach((line, at) =>
      line.classList.toggle("dim", !!topic && !edges[epoch][at].slice(0, 2).includes(topic.id)));
  }
  const nodes = root.children.map((topic, at) => h("svg:a.node.tinted",
    {
      href: topicLink(topic),
      style: { "--hue": topic.hue },
      onpointerenter: () => highlight(topic),
      onpointerleave: () => highlight(),
    },
    h("svg:g", { transform: `translate(${places[topic.id]})` },
      h("svg:title", null, topic.name), dots[at],
      h("svg:text", { y: 31 }, clipped(topic.name, 22)))));
  const slider = data.epochs && h("input", {
    type: "range", max: data.epochs.length, value: 0, "aria-label": "Epoch",
    oninput: () => show(slider.valueAsNumber),
  });
  function show(chosen) {
    epoch = chosen;
    const links = edges[epoch];
    title.textContent = epoch ? data.epochs[epoch - 1].name : slider ? "All times" : "All topics";
    tally.textContent = count(links.length, "link")
      + (links.length > MOST_EDGES ? `, the strongest ${number(MOST_EDGES)} drawn` : "");
    slider?.setAttribute("aria-valuetext", title.textContent);
    lines.replaceChildren(...links.slice(0, MOST_EDGES).map(edge));
    root.children.forEach((topic, at) =>
      dots[at].setAttribute("r", Math.sqrt(12 + 310 * shareIn(topic, epoch) / largest)));
  }
  show(0);
  const save = () => download(`topics${epoch ? `-${title.textContent}` : ""}.graphml`,
    new Blob([graphmlOf(epoch)], { type: "application/graphml+xml" }));
  return section("graph",
    {
      title,
      hint: [tally, h("span.key.positive", null, "go together"),
        h("span.key.negative", null, "avoid each other")],
      tools: h("button.button", { type: "button", onclick: save }, "Export GraphML"),
    },
    slider, drawing(size, lines, nodes));
}

function graphmlOf(epoch) {
  const text = (value) => String(value)
    .replace(/[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]/gu,
      (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replace(/[&<>]/g, (each) => `&#${each.charCodeAt(0)};`);
  const fields = (values) => Object.entries(values)
    .map(([key, value]) => `<data key="${key}">${text(value)}</data>`).join("");
  const keys = [["label", "node", "string"], ["share", "node", "double"],
    ["correlation", "edge", "double"], ["weight", "edge", "double"]];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
    keys.map(([key, owner, type]) =>
      `<key id="${key}" for="${owner}" attr.name="${key}" attr.type="${type}"/>`),
    '<graph edgedefault="undirected">',
    root.children.map((topic) =>
      `<node id="${topic.id}">${fields({ label: topic.name, share: shareIn(topic, epoch) })}</node>`),
    data.graph.edges[epoch].map(([a, b, correlation]) => `<edge source="${a}" target="${b}">`
      + `${fields({ correlation, weight: Math.abs(correlation) })}</edge>`),
    "</graph></graphml>\n",
  ].flat().join("\n");
}

function linkPanel(topic) {
  const links = data.graph.edges[0]
    .filter(([a, b]) => a === topic.id || b === topic.id)
    .map(([a, b, value]) => [topics.get(a + b - topic.id), value]);
  const chips = links.map(([other, value]) => h("li", null,
    h(`a.chip.tinted${value < 0 ? ".avoided" : ""}`,
      { href: topicLink(other), style: { "--hue": other.hue } },
      h("bdi", null, other.name), h("span.figure", null, signed(value)))));
  const hint = links.length ? "Partial correlations: + goes with it, − avoids it"
    : linksLeftOut() || "It has none";
  return section("links", { title: "Linked topics", hint }, h("ul.chips", null, chips));
}
