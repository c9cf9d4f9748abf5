// What a dynamic model has: each topic's share and words over time.

import { searchLink, topicLink } from "./addresses.js";
import { root, spelled } from "./data.js";
import { count, finePercent, h } from "./dom.js";
import { data } from "./live/payload.js";
import { addPanel, addView, heading, section } from "./panels.js";

const MOST_TICKS = 7;
const BAND = "The band is a 95% interval";

export function addTrends() {
  if (!data.epochs) return;
  addView("trends", { tab: "Trends", find: () => root, title: () => "Trends" });
  addPanel("trends", () => heading([root], "How the topics change", count(data.epochs.length, "epoch")));
  addPanel("trends", () => {
    const rise = ({ trend }) => trend.at(-1)[0] - trend[0][0];
    const cards = [...root.children].sort((a, b) => rise(b) - rise(a)).map((topic) => h("li", null,
      h("a.tinted", { href: topicLink(topic), style: { "--hue": topic.hue } },
        h("b", { dir: "auto" }, topic.name), trendChart(topic))));
    const hint = `The steepest rise first, each on its own scale. ${BAND}`;
    return section("trends", { title: "Mean share of an item", hint }, h("ul", null, cards));
  });
  addPanel("topic", (topic) => topic.parent && h("div.history", null,
    section("trend", { title: "Share over time", hint: BAND }, readableChart(topic)),
    topic.drift.map(driftPanel)));
}

function reading({ trend }, at) {
  const [[share, low, high], { name, items: size }] = [trend[at], data.epochs[at]];
  return `${name}: ${finePercent(share)} (${finePercent(low)} to ${finePercent(high)}), ${count(size, "item")}`;
}

/** A chart with an axis of epochs, whose values a pointer, a finger or the arrow keys can read. */
function readableChart(topic) {
  const [chart, output] = [trendChart(topic), h("output")];
  const [bands, last] = [[...chart.querySelectorAll("rect")], data.epochs.length - 1];
  const slider = h("input", { type: "range", max: last, "aria-label": "Epoch", oninput: () => show(slider.valueAsNumber) });
  function show(chosen) {
    slider.value = chosen;
    slider.ariaValueText = output.textContent = reading(topic, chosen);
    bands.forEach((band, at) => band.classList.toggle("read", at === chosen));
  }
  bands.forEach((band, at) => band.addEventListener("pointerover", () => show(at)));
  show(last);
  const room = Math.min(MOST_TICKS, Math.floor(0.07 * innerWidth / (data.epochs[0].name.length + 1)) || 1);
  const ticks = data.epochs.filter((_, at) => at % Math.ceil((last + 1) / room) === 0);
  chart.lastChild.replaceWith(h("p.figure.axis", null, ticks.map((epoch) =>
    h("span", { style: { "--at": `${xOf(epoch)}%` } }, epoch.name))), slider, output);
  return chart;
}

const xOf = ({ position }) => 100 * (position - data.epochs[0].position)
  / (data.epochs.at(-1).position - data.epochs[0].position || 1);

function trendChart({ trend }) {
  const [first, last] = [data.epochs[0], data.epochs.at(-1)];
  const top = Math.max(...trend.map(([, , high]) => high)) || 1;
  const xs = data.epochs.map(xOf);
  const points = (field) => (trend.length > 1 ? xs : [0, 100])
    .map((x, at) => [x, 100 - 100 * (trend[at] ?? trend[0])[field] / top]);
  const readings = trend.map((_, at) => {
    const [x, end] = [((xs[at - 1] ?? -xs[at]) + xs[at]) / 2, (xs[at] + (xs[at + 1] ?? 200 - xs[at])) / 2];
    return h("svg:rect", { x, width: end - x, height: 100 }, h("svg:title", null, reading({ trend }, at)));
  });
  const ends = [[first, trend[0]], [last, trend.at(-1)]]
    .map(([epoch, [share]]) => `${epoch.name}: ${finePercent(share)}`);
  return h("div.chart", null,
    h("span.figure", null, `0 to ${finePercent(top)}`),
    h("svg:svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": ends.join(", ") },
      h("svg:polygon", { points: [...points(1), ...points(2).reverse()].join(" ") }),
      h("svg:polyline", { points: points(0).join(" ") }), readings),
    h("p.figure", null, ends.map((end) => h("span", null, end))));
}

function driftPanel([mode, rows]) {
  const most = Math.max(...rows.map(([, chances]) => Math.max(...chances))) || 1;
  const body = spelled(rows).map(([word, chances]) => h("li", null,
    h("a", { href: searchLink(word), title: word, dir: "auto" }, word),
    h("div", null, chances.map((chance, at) => h("span", chance ? {
      title: `${word} in ${data.epochs[at].name}: ${finePercent(chance)}`,
      style: { opacity: 0.12 + 0.88 * chance / most },
    } : null)))));
  const hint = `Where each is among the likeliest in “${mode}”; the strongest colour is ${finePercent(most)}`;
  return rows.length > 0 && section("drift", { title: "Words over time", hint },
    h("ul", null, body),
    h("p.figure", null, [0, -1].map((at) => h("span", null, data.epochs.at(at).name))));
}
