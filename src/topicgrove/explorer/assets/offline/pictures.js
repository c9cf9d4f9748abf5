// The thumbnails. They follow this script in chunks, those of the overview first, so that the page
// works while the browser is still reading the rest.

import { h } from "../dom.js";
import { data } from "./payload.js";

const chunks = document.getElementsByClassName("thumbnails");
const chunkLines = [];
let waiting = [];

const lineOf = (item) => data.pictures.line[item.row] ?? null;
export const hasPicture = (item) => lineOf(item) !== null;

/** Sets an image's source, unless the chunk that holds it is still to be read. */
function fill(image, line) {
  const at = Math.floor(line / data.pictures.chunk);
  if (!chunks[at]?.nextElementSibling && document.readyState === "loading") return false;
  chunkLines[at] ??= chunks[at]?.textContent.split("\n") ?? [];
  image.src = `data:image/webp;base64,${chunkLines[at][line % data.pictures.chunk] ?? ""}`;
  return true;
}

export function imageOf(item, alt = "") {
  const image = h("img", { alt, decoding: "async" });
  if (!fill(image, lineOf(item))) waiting.push([image, lineOf(item)]);
  return image;
}

function fillWaiting() {
  waiting = waiting.filter(([image, line]) => !fill(image, line));
}

new MutationObserver(fillWaiting).observe(document.body, { childList: true });
document.addEventListener("DOMContentLoaded", fillWaiting);
