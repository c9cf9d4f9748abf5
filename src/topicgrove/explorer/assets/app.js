// The frame around the views: addresses, history, the search box, notices and the theme.

const KEPT_VISITS = 12;

// By entry of the history, so that going back finds a view as it was left.
const visits = new Map();
let visit;
let whyAbsent;

function parseAddress() {
  const [, name, argument] = location.hash.match(/^#?([^/]*)\/?(.*)$/);
  try {
    return [name || "topic", decodeURIComponent(argument)];
  } catch {
    return [name, argument]; // A link that was cut off in the middle of an escape.
  }
}

function render(name, argument) {
  const view = views.get(name);
  const subject = view?.find(argument);
  if (subject === undefined) {
    const element = h("div.view", null, heading([root], "Not on this page", whyAbsent));
    return { element, title: "Not on this page", moves: { up: topicLink(root) } };
  }
  const topic = view.topic?.(subject);
  const element = h(`div.view.tinted.${name}-view`, { style: { "--hue": (topic ?? root).hue } },
    view.panels.map((panel) => panel(subject)));
  return { element, topic, title: view.title(subject), moves: view.moves?.(subject) ?? {} };
}

function route({ focus = true } = {}) {
  if (visit) Object.assign(visit, { scroll: scrollY, focused: document.activeElement });
  const [name, argument] = parseAddress();
  const key = history.state ?? Math.random();
  history.replaceState(key, "");
  visit = visits.get(key) ?? render(name, argument);
  visits.delete(key);
  visits.set(key, visit);
  if (visits.size > KEPT_VISITS) visits.delete(visits.keys().next().value);

  byId("view").replaceChildren(visit.element);
  byId("outline").replaceChildren(outline(visit.topic));
  byId("outline").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  for (const tab of byId("tabs").children) tab.setAttribute("aria-current", tab.hash === `#${name}`);
  document.title = `${visit.title} · ${data.title} · topicgrove`;
  const query = name === "search" ? argument : "";
  if (byId("query").value.trim() !== query) byId("query").value = query;
  scrollTo(0, visit.scroll ?? 0);
  if (focus) {
    const left = visit.element.contains(visit.focused ?? null) && visit.focused;
    (left || visit.element.querySelector("h1")).focus({ preventScroll: true });
  }
}

/** All the letters of one query share one entry of the history. */
function searchAsTyped() {
  const query = byId("query").value.trim();
  const [name, argument] = parseAddress();
  if (query === (name === "search" ? argument : "")) return;
  const address = query ? searchLink(query) : topicLink(root);
  history[name === "search" ? "replaceState" : "pushState"](null, "", address);
  route({ focus: false });
}

function setUpSearch() {
  let timer;
  byId("query").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(searchAsTyped, 150);
  });
  byId("query").addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    clearTimeout(timer);
    if (event.key === "Enter") searchAsTyped();
    byId("view").querySelector("h1").focus();
  });
}

function switchTheme() {
  const page = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  page.dataset.theme = (page.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

/** `sought` is what the search box finds. `absent` says why an address may lead nowhere. */
function start({ sought, absent, notices }) {
  whyAbsent = absent;
  byId("query").placeholder = byId("query").ariaLabel = `Search ${sought}`;
  byId("tabs").append(...[...views.values()]
    .filter((view) => view.tab)
    .map((view) => h("a", { href: `#${view.name}` }, view.tab)));
  byId("notices").append(...notices.filter(Boolean).map((each) => h("p.notice", null, each)));
  byId("credit").textContent = `Made by topicgrove with the model “${data.model}”`;
  byId("theme").addEventListener("click", switchTheme);
  byId("skip").addEventListener("click", () => byId("view").querySelector("h1").focus());
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => route());
  setUpSearch();
  listenToKeys(() => visit.moves);
  route({ focus: false });
}
