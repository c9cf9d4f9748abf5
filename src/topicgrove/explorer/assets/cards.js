// Items as cards.

import { itemLink } from "./addresses.js";
import { hasPictures, wordsOf } from "./data.js";
import { clock, h } from "./dom.js";
import { source } from "./live/source.js";

/** Functions that get each new card's list element and its item. */
export const cardHooks = [];

export function pictureFrame(item, alt = "") {
  if (source.hasPicture(item)) return h("span.picture", null, source.imageOf(item, alt));
  return h("span.picture.missing", null, item.picture ? "Picture missing" : "No picture");
}

/** Leads to a shot's video at its start. */
export function playLink(item, selector, ...children) {
  const title = `Play ${item.shot.video} from ${clock(item.shot.start)}`;
  return h(selector, { ...source.videoLink(item), title, "aria-label": title }, children);
}

export function card(item, note, origin) {
  const words = wordsOf(item).slice(0, 14).join(", ");
  const link = { href: itemLink(item, origin), "data-at": origin?.at, "data-id": item.id };
  const date = item.time && h("span.date", null, item.time.slice(0, 10));
  const remark = note && h("span.note", null, note);
  let body;
  if (!item.picture || (!hasPictures && item.snippet)) {
    const labelled = item.label && !item.id.includes(item.label);
    body = h("a.card.document", link,
      h("span.excerpt", { dir: "auto" }, item.snippet || words || "No words"),
      h("span.source", { dir: "auto" }, date, labelled ? `${item.label} · ${item.id}` : item.id),
      remark);
  } else {
    const caption = words || item.snippet;
    const shown = item.suggestions.slice(0, 3).map(([word]) => word).join(", ");
    const guess = item.concepts.length && shown ? `${shown}?` : item.modes.length > 0 && !date && "untagged";
    body = h("a.card", { ...link, title: item.id },
      pictureFrame(item, item.id),
      h(caption ? "span.caption" : "span.caption.untagged", { dir: "auto" }, date, caption || guess),
      remark);
  }
  const element = h("li", null, body, item.shot && playLink(item, "a.play", clock(item.shot.start)));
  for (const hook of cardHooks) hook(element, item);
  return element;
}
