// Grids of cards. A long one holds only the cards that are near the window.

import { card } from "./cards.js";
import { hasPictures } from "./data.js";
import { h, setStyle } from "./dom.js";
import { data } from "./live/payload.js";

export const MOST_AT_ONCE = 96;

/** The list that each grid's element shows. */
export const gridLists = new WeakMap();

/** A list has a `total`, its `first` items, and `slice(start, end)`, which promises any others. */
export const fixedList = (all) => ({
  total: all.length,
  first: all.slice(0, MOST_AT_ONCE),
  slice: async (start, end) => all.slice(start, end),
});

/** `note(item)` is an optional line under each card. A `listing` is what the address lists, or one
    `part` of that, so that an item can lead on to the next in it. */
export function grid(list, note, listing) {
  const cards = h(data.pictures.files ? "ul.cards" : "ul.cards.documents");
  const element = h("div.grid", null, cards);
  const from = location.hash.slice(1) || "topic";
  const cardAt = (item, at) => card(item, note?.(item), listing && { from, at, part: listing.part });
  gridLists.set(element, list);
  let reveal = async () => {};
  if (list.total <= MOST_AT_ONCE) cards.append(...list.first.map(cardAt));
  else reveal = virtualise(element, list, cardAt, Boolean(list.first[0] && note?.(list.first[0])));
  element.addEventListener("scrolled", async ({ detail }) => {
    const isOwn = listing && detail?.at != null && detail.part === listing.part;
    const at = isOwn ? Math.min(detail.at, list.total - 1) : null;
    await reveal(at);
    cards.querySelector(`[data-at="${at}"]`)?.focus();
  });
  return element;
}

/** Returns a function that draws the visible cards, after scrolling to one if it is given. */
function virtualise(element, list, cardAt, hasNotes) {
  const cards = element.firstChild;
  const shown = new Map();
  let [columns, step, turn] = [1, 1, 0];

  function measure() {
    const style = getComputedStyle(cards);
    const widths = style.gridTemplateColumns.split(" ").map(parseFloat);
    const shape = data.pictures.cutouts ? 1 : 0.75;
    const height = (hasPictures ? Math.round(widths[0] * shape) + 40 : 165) + (hasNotes ? 38 : 0);
    [columns, step] = [widths.length, height + parseFloat(style.rowGap)];
    setStyle(cards, { "grid-auto-rows": `${height}px` });
    setStyle(element, { height: `${Math.ceil(list.total / columns) * step}px` });
  }

  async function draw() {
    const [top, own] = [element.getBoundingClientRect().top, ++turn];
    const within = (row) => Math.max(0, Math.min(row * columns, list.total));
    const start = within(Math.floor((-top - innerHeight / 2) / step));
    const end = within(Math.ceil((2 * innerHeight - top) / step));
    const found = await list.slice(start, end).catch(() => null);
    if (own !== turn || !found) return;
    for (const [at, each] of shown) {
      if (at >= start && at < end) continue;
      each.remove();
      shown.delete(at);
    }
    // Cards that stay are left alone, since moving one would take its focus away.
    let previous;
    found.forEach((item, offset) => {
      if (!shown.has(start + offset)) {
        shown.set(start + offset, cardAt(item, start + offset));
        if (previous) previous.after(shown.get(start + offset));
        else cards.prepend(shown.get(start + offset));
      }
      previous = shown.get(start + offset);
    });
    setStyle(cards, { "padding-top": `${Math.floor(start / columns) * step}px` });
  }

  function follow(event) {
    if (!element.isConnected) return removeEventListener(event.type, follow);
    if (event.type === "resize") measure();
    return draw();
  }

  element.classList.add("virtual");
  element.addEventListener("attached", () => {
    measure();
    for (const type of ["scroll", "resize"]) addEventListener(type, follow, { passive: true });
  });
  return (at) => {
    const top = element.getBoundingClientRect().top + Math.floor(at / columns) * step;
    if (at != null && (top < 0 || top > innerHeight - step)) scrollBy(0, top - innerHeight / 3);
    return draw();
  };
}
