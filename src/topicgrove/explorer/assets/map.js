// The map: two levels below a topic, each with an area in proportion to its share.

import { topicLink } from "./addresses.js";
import { examplesOf, figureOf, hasPictures, isList } from "./data.js";
import { count, h, sum } from "./dom.js";
import { data } from "./live/payload.js";
import { source } from "./live/source.js";
import { placed, tile } from "./treemap.js";

const TITLE_HEIGHT = 28;
const LABEL_HEIGHT = 20;
const RIM = 3;
export const MOST_MAPPED = 48; // Of a list's topics.

export const described = (topic) =>
  `${topic.name}: ${isList ? figureOf(topic) : count(topic.size, "item")}`;

const ruler = document.createElement("canvas").getContext("2d");
const FAMILY = getComputedStyle(document.body).fontFamily;

function widthOf(text, font) {
  ruler.font = `${font} ${FAMILY}`;
  return ruler.measureText(text).width;
}

/** As many of a name's words as fit a width, so that none is cut in the middle. */
function fitted(name, width, font) {
  const words = name.split(", ");
  while (words.length > 1 && widthOf(words.join(", "), font) > width) words.pop();
  return words.join(", ");
}

export function topicMap(topic) {
  const map = h("div.map", { role: "group", "aria-label": "Map of subtopics" });
  const shown = isList ? topic.children.slice(0, MOST_MAPPED) : topic.children;
  const cells = sum(shown.map((child) => child.children.length || 1));
  map.classList.toggle("low", cells <= 12);
  map.classList.toggle("wordy", !hasPictures);
  let drawn = "";
  new ResizeObserver(() => {
    const { clientWidth: width, clientHeight: height } = map;
    if (!width || drawn === `${width} ${height}`) return;
    drawn = `${width} ${height}`;
    map.replaceChildren(...tile(shown, width, height, 6).map(mapGroup));
  }).observe(map);
  return map;
}

function mapGroup([topic, box]) {
  const titled = box.width >= 44 && box.height >= TITLE_HEIGHT;
  const top = titled ? TITLE_HEIGHT : RIM;
  const inner = { x: RIM, y: top, width: box.width - 2 * RIM, height: box.height - top - RIM };
  const counted = box.width > 150;
  const room = box.width - 16 - (counted ? 8 * figureOf(topic).length + 6 : 0);
  const link = h("a.group-link",
    { href: topicLink(topic), title: described(topic), "aria-label": described(topic) },
    titled && h("span.group-title", null,
      h("bdi", null, fitted(topic.name, room, "650 13.5px")),
      counted && h("span.figure", null, figureOf(topic))));
  const group = h("div.group.tinted", { style: { ...placed(box), "--hue": topic.hue } }, link);
  if (inner.width < 12 || inner.height < 12) return group;
  const cellArea = (inner.width * inner.height) / topic.children.length;
  const divided = topic.children.length > 1 && cellArea > (hasPictures ? 1500 : 4000);
  const cells = divided
    ? tile(topic.children, inner.width, inner.height, RIM).map(mapCell)
    : h("span.cell", { style: placed({ ...inner, x: 0, y: 0 }), "aria-hidden": "true" },
      filling(topic, inner.width, inner.height));
  group.append(h("div.cells", { style: placed(inner) }, cells));
  return group;
}

function mapCell([topic, box]) {
  const labelled = hasPictures && box.width >= 52 && box.height >= 56;
  const { width, height } = box;
  const about = described(topic);
  return h("a.cell",
    { href: topicLink(topic), style: placed(box), title: about, "aria-label": about, tabindex: -1 },
    filling(topic, width, height - (labelled ? LABEL_HEIGHT : 0)),
    labelled && h("span.cell-label", { dir: "auto" },
      fitted(topic.name, width - 12, "500 11.5px")));
}

const filling = (topic, width, height) =>
  (hasPictures ? collage : wordStack)(topic, width, height);

function collage(topic, width, height) {
  const [wide, high] = data.pictures.cutouts ? [54, 54] : [108, 80];
  const examples = examplesOf(topic, 120).filter(source.hasPicture);
  if (!examples.length) return wordStack(topic, width, height);
  let columns = Math.max(1, Math.round(width / wide));
  let rows = Math.max(1, Math.round(height / high));
  while (columns * rows > examples.length) {
    if (rows === 1 || (columns > 1 && width / columns / wide < height / rows / high)) columns--;
    else rows--;
  }
  return h("span.collage", { style: { "--columns": columns, "--rows": rows } },
    examples.slice(0, columns * rows).map((item) => source.imageOf(item)));
}

/** The name's words and then others, as many as fit on lines of their own. */
function wordStack(topic, width, height) {
  const named = topic.name.split(", ");
  const words = [...new Set([...named, ...(topic.words[0]?.[1] ?? []).map(([word]) => word)])];
  const fitting = (10 * (width - 14)) / widthOf(words[0], "650 10px");
  const size = Math.max(11, Math.min(Math.sqrt(width * height) / 7.5, fitting, 24));
  const small = Math.max(11, size * 0.68);
  const room = height - 10 - size * 1.25;
  if (width < 34 || room < 0) return null;
  const others = words.slice(1)
    .filter((word) => widthOf(word, `${small}px`) <= width - 11)
    .slice(0, Math.floor(room / (small * 1.3)));
  return h("span.stack", { style: { "--large": `${size}px`, "--small": `${small}px` } },
    h("b", { dir: "auto" }, words[0]), others.map((word) => h("span", { dir: "auto" }, word)));
}
