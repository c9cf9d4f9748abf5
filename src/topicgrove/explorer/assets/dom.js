// Building elements and wording numbers. Users' text only ever becomes text nodes or attributes.

export const byId = (id) => document.getElementById(id);

/** h("a.chip.small", {href, style, onclick}, ...children). Null and false are left out.
    SVG's elements have a prefix: h("svg:path"). */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (value == null || value === false) continue;
    if (key === "style") setStyle(element, value);
    else if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else element.setAttribute(key, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

// The page's policy forbids style attributes, but not this.
export function setStyle(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
}

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
export const finePercent = (share) =>
  (share < 0.00005 ? "<0.01%" : `${(share * 100).toFixed(share < 0.00995 ? 2 : 1)}%`);
export const decimal = (value) => (value == null ? "–" : value.toFixed(2));
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const clipped = (text, most) =>
  ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

export function clock(seconds) {
  const whole = Math.floor(seconds);
  const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  return parts.map((part) => String(part).padStart(2, "0")).join(":").replace(/^00:0?|^0/, "");
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function announce(message) {
  byId("status").textContent = message;
}

/** Promises the moment at which an element comes near the window. */
export function whenSeen(element) {
  return new Promise((resolve) => new IntersectionObserver((entries, watcher) => {
    if (!entries.at(-1).isIntersecting) return;
    watcher.disconnect();
    resolve();
  }, { rootMargin: "100px" }).observe(element));
}
