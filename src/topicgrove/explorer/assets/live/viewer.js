// An item's original with zoom, or its video. Full screen lasts from one item to the next.

import { address } from "../addresses.js";
import { isList, wordsOf } from "../data.js";
import { h, setStyle } from "../dom.js";
import { itemExtras } from "../item.js";
import { addShortcut } from "../keys.js";
import { apiAddress } from "./api.js";
import { button } from "./dialogs.js";
import { askToMove } from "./selection.js";
import { source } from "./source.js";

const MOST_ZOOM = 16;
let isFull = false;
let zoomBy = () => {};

function setFull(wanted) {
  isFull = wanted;
  document.querySelector(".stage")?.classList.toggle("full", isFull);
  zoomBy(0);
  return true;
}

/** Lets the wheel, two fingers and a double click zoom, and a drag pan. */
function zoomable(stage, layer) {
  const pointers = new Map();
  let [scale, x, y] = [1, 0, 0];
  function show() {
    const limit = (shift, side) => Math.max(-1, Math.min(1, shift / ((scale - 1) * side / 2 || 1))) * (scale - 1) * side / 2;
    [x, y] = [limit(x, stage.clientWidth), limit(y, stage.clientHeight)];
    setStyle(layer, { transform: `translate(${x}px, ${y}px) scale(${scale})` });
    stage.classList.toggle("zoomed", scale > 1);
  }
  zoomBy = (factor, event) => {
    const box = stage.getBoundingClientRect();
    const [u, v] = event ? [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2] : [0, 0];
    const next = Math.max(1, Math.min(scale * factor, MOST_ZOOM));
    [x, y, scale] = [u - (u - x) * next / scale, v - (v - y) * next / scale, next];
    show();
  };
  stage.addEventListener("wheel", (event) => {
    if (!(isFull || event.ctrlKey || scale > 1)) return;
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 400), event);
  }, { passive: false });
  layer.addEventListener("dblclick", (event) => zoomBy(scale > 1 ? 0 : 3, event));
  layer.addEventListener("pointerdown", (event) => {
    pointers.set(event.pointerId, event);
    layer.setPointerCapture(event.pointerId);
  });
  layer.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  layer.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((each) => each !== event);
    const apart = (each) => Math.hypot(each.clientX - other.clientX, each.clientY - other.clientY) || 1;
    if (other) return zoomBy(apart(event) / apart(last), other);
    [x, y] = [x + event.clientX - last.clientX, y + event.clientY - last.clientY];
    show();
  });
}

const playedFrom = (item) => `${apiAddress("video", { id: item.id })}#t=${item.shot.start}`;

itemExtras.picture = (item, { previous, next }) => {
  if (!item.picture) return h("audio", { src: playedFrom(item), controls: "", autoplay: "" });
  const stage = h(isFull ? "div.stage.full" : "div.stage");
  const fail = (message) => () => stage.append(h("p.lost", { role: "alert" }, message));
  const control = (label, text, onclick) => h("button", { type: "button", title: label, "aria-label": label, onclick }, text);
  const poster = apiAddress("thumbnail", { id: item.id });
  if (item.shot) {
    stage.append(h("video", {
      src: playedFrom(item),
      poster,
      controls: "",
      autoplay: "",
      onerror: fail("The video is missing, or this browser cannot play its format."),
    }));
  } else {
    const [small, original] = [h("img", { src: poster, alt: "" }), h("img", {
      src: source.originalLink(item).href,
      alt: wordsOf(item).slice(0, 14).join(", ") || item.id,
      draggable: "false",
      onload: () => small.remove(),
      onerror() {
        layer.remove();
        fail(`The file is missing, or cannot be read: ${item.picture}`)();
      },
    })];
    const layer = h("div.layer", null, small, original);
    stage.append(layer);
    zoomable(stage, layer);
  }
  stage.append(...[
    h("div.controls", null,
      !item.shot && [control("Zoom out", "−", () => zoomBy(1 / 1.6)), control("Zoom in", "+", () => zoomBy(1.6))],
      control("Full screen, or back", h("svg:svg.icon", { viewBox: "0 0 24 24" },
        h("svg:path", { d: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5" })), () => setFull(!isFull))),
    previous && h("a.turn.previous", { href: previous, "aria-label": "Previous item" }, "‹"),
    next && h("a.turn.next", { href: next, "aria-label": "Next item" }, "›"),
  ].filter(Boolean));
  return stage;
};

itemExtras.tools = (item) => h("div.tools", null,
  h("a.button", { href: address("search", "", { like: item.id }) }, "More like this"),
  !isList && button("Move to…", () => askToMove([item.id]), { key: "M" }));

const onStage = (work) => () => Boolean(document.querySelector(".stage")) && (work() ?? true);
addShortcut("f", onStage(() => setFull(!isFull)));
addShortcut("Escape", () => isFull && setFull(false));
for (const [key, factor] of [["+", 1.6], ["=", 1.6], ["-", 1 / 1.6], ["0", 0]]) {
  addShortcut(key, onStage(() => zoomBy(factor)));
}
document.addEventListener("routed", () => (isFull &&= Boolean(document.querySelector(".stage"))));
