// The frame around the views: history, the search box, notices and the theme.

import { address, parseAddress, topicLink } from "./addresses.js";
import { root } from "./data.js";
import { byId, h } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { data } from "./live/payload.js";
import { outline } from "./outline.js";
import { heading, views } from "./panels.js";

let visit;
let whyAbsent;
let turns = 0;

/** A browser may refuse its storage to a page that was opened from a file. */
export function stored(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(key, JSON.stringify(value));
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

// By entry of the history, and by address.
const scrolls = stored("sessionStorage", "scrolls") ?? {};

function rememberScroll() {
  if (!visit) return;
  scrolls[visit.key] = scrolls[visit.hash] = scrollY;
  stored("sessionStorage", "scrolls", scrolls);
}

function deadEnd(title, ...why) {
  const element = h("div.view", null, heading([root], title, ...why));
  return { element, title, moves: { up: topicLink(root) } };
}

async function render({ name, argument, params }) {
  const view = views.get(name);
  const subject = await view?.find(argument, params);
  if (subject === undefined) return deadEnd("Not on this page", whyAbsent);
  const topic = view.topic?.(subject);
  const element = h(`div.view.tinted.${name}-view`, { style: { "--hue": (topic ?? root).hue } },
    await Promise.all(view.panels.map((panel) => panel(subject))));
  return { element, topic, title: view.title(subject), moves: view.moves?.(subject) ?? {} };
}

/** Shows the view of the address. If it `stays`, the reader keeps their place on the page. */
export async function route({ focus = true, stays = false } = {}) {
  const [turn, place, hash] = [++turns, parseAddress(), location.hash];
  const key = history.state ?? Math.random();
  history.replaceState(key, "");
  document.body.ariaBusy = "true";
  const next = await render(place).catch((error) => deadEnd("This could not be shown", error.message,
    h("button.button", { type: "button", onclick: () => route() }, "Try again")));
  if (turn !== turns) return;
  document.body.ariaBusy = null;
  rememberScroll();
  const isBack = parseAddress(visit?.hash ?? "").params.from === hash.slice(1);
  const scroll = stays ? scrollY : scrolls[key] ?? (isBack && scrolls[hash]);
  const last = stays ? { at: document.activeElement.dataset.at }
    : isBack && parseAddress(visit.hash).params;
  visit = { ...next, key, hash };

  byId("view").replaceChildren(visit.element);
  byId("outline").replaceChildren(outline(visit.topic));
  byId("outline").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  for (const tab of byId("tabs").children) tab.ariaCurrent = String(tab.hash === `#${place.name}`);
  document.title = `${visit.title} · ${data.title} · topicgrove`;
  const query = place.name === "search" ? place.argument : "";
  const isTyping = !focus && document.activeElement === byId("query");
  if (!isTyping) byId("query").value = query;
  const tell = (name, detail) => visit.element.querySelectorAll(".grid")
    .forEach((each) => each.dispatchEvent(new CustomEvent(name, { detail })));
  tell("attached");
  scrollTo(0, scroll || 0);
  if (focus) visit.element.querySelector("h1").focus({ preventScroll: true });
  tell("scrolled", last);
  document.dispatchEvent(new Event("routed"));
}

/** Changes some parameters of the address. Back then returns to the former ones. */
export function changeParams(changes) {
  const { name, argument, params } = parseAddress();
  history.pushState(null, "", address(name, argument, { ...params, ...changes }));
  return route({ stays: true });
}

/** All the letters of one query share one entry of the history. */
function searchAsTyped() {
  const query = byId("query").value.trim();
  const { name, argument, params } = parseAddress();
  if (query === (name === "search" ? argument : "")) return null;
  const kept = ["search", "items"].includes(name) ? { ...params, sort: null } : {};
  const next = query ? address("search", query, kept) : topicLink(root);
  history[name === "search" ? "replaceState" : "pushState"](null, "", next);
  return route({ focus: false });
}

function setUpSearch(pause) {
  let timer;
  byId("query").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(searchAsTyped, pause);
  });
  byId("query").addEventListener("keydown", async (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    clearTimeout(timer);
    if (event.key === "Enter") await searchAsTyped();
    byId("view").querySelector("h1").focus();
  });
}

function setUpTheme() {
  const page = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)");
  page.theme = stored("localStorage", "theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const isDark = page.theme ? page.theme === "dark" : system.matches;
    page.theme = isDark ? "light" : "dark";
    stored("localStorage", "theme", page.theme);
  });
}

/** `sought` is what the search box finds. `absent` says why an address may lead nowhere. */
export function start({ sought, absent, notices = [], typingPause = 150 }) {
  whyAbsent = absent;
  byId("query").placeholder = byId("query").ariaLabel = `Search ${sought}`;
  byId("tabs").append(...[...views.values()]
    .filter((view) => view.tab)
    .map((view) => h("a", { href: `#${view.name}` }, view.tab)));
  byId("notices").append(...notices.filter(Boolean).map((each) => h("p.notice", null, each)));
  byId("credit").textContent = `Made by topicgrove with the model “${data.model}”`;
  byId("skip").addEventListener("click", () => byId("view").querySelector("h1").focus());
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => route());
  addEventListener("pagehide", rememberScroll);
  setUpTheme();
  setUpSearch(typingPause);
  listenToKeys(() => visit?.moves ?? {});
  route({ focus: false });
}
