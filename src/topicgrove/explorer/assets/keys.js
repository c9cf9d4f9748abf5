// The keyboard.

import { byId } from "./dom.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MOVES = { ArrowLeft: "previous", ArrowRight: "next", Escape: "up", Enter: "down" };

const shortcuts = new Map();

/** `key` is such as "m", "Ctrl+z" or "Shift+ArrowUp". `act` returns whether it had a use for it. */
export function addShortcut(key, act) {
  shortcuts.set(key, [...shortcuts.get(key) ?? [], act]);
}

function isShortcut({ key, ctrlKey, metaKey, shiftKey }) {
  const name = `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && key.length > 1 ? "Shift+" : ""}${key}`;
  return shortcuts.get(name)?.some((act) => act());
}

/** `moves()` gives the addresses that the current view leads to. */
export function listenToKeys(moves) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.altKey || event.defaultPrevented || target.closest("input, select, dialog")) return;
    if (isShortcut(event)) return event.preventDefault();
    if (event.ctrlKey || event.metaKey) return;
    const tiles = target.closest(".map, .cards");
    if (key === "/") {
      byId("query").focus();
      byId("query").select();
    } else if (tiles && key in ARROWS) {
      nearest(target, tiles.querySelectorAll(".group-link, .card"), ARROWS[key])?.focus();
    } else {
      if (event.shiftKey || (key === "Enter" && target.matches("a, button, summary"))) return;
      const address = moves()[MOVES[key]];
      if (!address) return;
      location.hash = address;
    }
    event.preventDefault();
  });
}

/** The closest element that lies wholly beyond `from` in a direction. */
export function nearest(from, candidates, [dx, dy]) {
  const a = from.getBoundingClientRect();
  let [best, least] = [null, Infinity];
  for (const candidate of candidates) {
    const b = candidate.getBoundingClientRect();
    const ahead = dx > 0 ? b.left - a.right : dx < 0 ? a.left - b.right
      : dy > 0 ? b.top - a.bottom : a.top - b.bottom;
    const apart = dx ? Math.max(b.top - a.bottom, a.top - b.bottom, 0)
      : Math.max(b.left - a.right, a.left - b.right, 0);
    const distance = ahead + 100 * apart;
    if (candidate !== from && ahead > -1 && distance < least - 1) {
      [best, least] = [candidate, distance];
    }
  }
  return best;
}
