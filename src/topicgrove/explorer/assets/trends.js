// What a dynamic model has: each topic's share and words over time.

const BAND = "The band is a 95% interval";

if (data.epochs) {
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
    section("trend", { title: "Share over time", hint: BAND }, trendChart(topic)),
    topic.drift.map(driftPanel)));
}

function trendChart({ trend }) {
  const [first, last] = [data.epochs[0], data.epochs.at(-1)];
  const top = Math.max(...trend.map(([, , high]) => high)) || 1;
  const xs = data.epochs.map(({ position }) =>
    100 * (position - first.position) / (last.position - first.position || 1));
  const points = (field) => (trend.length > 1 ? xs : [0, 100])
    .map((x, at) => [x, 100 - 100 * (trend[at] ?? trend[0])[field] / top]);
  const readings = trend.map(([share, low, high], at) => {
    const [x, end] = [((xs[at - 1] ?? -xs[at]) + xs[at]) / 2, (xs[at] + (xs[at + 1] ?? 200 - xs[at])) / 2];
    const { name, items } = data.epochs[at];
    return h("svg:rect", { x, width: end - x, height: 100 }, h("svg:title", null, `${name}: `
      + `${finePercent(share)} (${finePercent(low)} to ${finePercent(high)}), ${count(items, "item")}`));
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
