// Queues for review. A decision is stored at once, and touches no file until its own step.

import { address, itemLink, parseAddress } from "../addresses.js";
import { changeParams, route } from "../app.js";
import { pictureFrame } from "../cards.js";
import { saveCsv } from "../csv.js";
import { hasPictures, isList, itemsOf, shownTopics, topics, wordsOf } from "../data.js";
import { clipped, count, h, number, percent } from "../dom.js";
import { ARROWS, addShortcut, nearest } from "../keys.js";
import { addPanel, addView, heading } from "../panels.js";
import { get, post } from "./api.js";
import { ask, button, guarded, pickTopic } from "./dialogs.js";
import { moveDuplicates, writeTags } from "./files.js";
import { data } from "./payload.js";

const ISSUES = {
  label: (entry, [item]) => `Labelled “${item.label}”, but looks like “${entry.suggested}”`,
  outlier: () => "Unlike all other items",
  leak: () => "The same in two splits",
  blurry: () => "Blurry",
  dark: () => "Dark",
};
const DUPLICATES = { exact: "Exact copies", copy: "Copies", burst: "A burst" };

const QUEUES = {
  tags: {
    name: "Suggested tags",
    isOffered: data.has.suggestions,
    title: (entry) => [h("bdi", null, entry.kind), h("span.figure", null, percent(entry.score))],
    choices: ["Accept", "Reject"],
    steps: (accepted) => button(`Write ${number(accepted)} accepted to sidecars…`, writeTags, { primary: true, disabled: !accepted }),
  },
  duplicates: {
    name: "Duplicates",
    isOffered: true,
    title: (entry) => DUPLICATES[entry.kind],
    choices: ["Keep the marked one", "Keep all"],
    steps: (accepted) => hasPictures && [
      button(`Move the others of ${count(accepted, "group")}…`, () => moveDuplicates("duplicates"), { primary: true, disabled: !accepted }),
      button("Bring back…", () => moveDuplicates("restore")),
    ],
  },
  audit: {
    name: "Audit",
    isOffered: true,
    title: (entry, shown) => ISSUES[entry.kind](entry, shown),
    choices: ["Confirm", "Dismiss"],
    steps: (accepted) => button(`Save ${number(accepted)} confirmed as CSV`, saveFindings, { primary: true, disabled: !accepted }),
  },
};
const offeredQueues = Object.keys(QUEUES).filter((name) => QUEUES[name].isOffered);

const decided = []; // This tab's decisions, for undo.
const keepers = {}; // The marked id of each group of duplicates, by its key.
let focusedKey; // The entry that has the focus whenever its queue is shown again.
let storing = Promise.resolve(); // Decisions reach the server in their order.

const saveFindings = guarded(async () => {
  const rows = (await get("accepted")).map(({ kind, ids, score, suggested }) => [ids[0], kind, score, suggested, ids[1]]);
  saveCsv("audit.csv", [["id", "issue", "score", "suggested", "duplicate"], ...rows]);
});

const undoDecision = guarded(async () => {
  await storing;
  if (!decided.length) return;
  await post("decide", { ...decided.at(-1), decision: null });
  [focusedKey] = decided.pop().keys;
  await route({ stays: true });
});

const fileFacts = ([pixels, bytes] = []) => pixels > 0 &&
  `${pixels < 1e5 ? `${number(pixels)} px` : `${(pixels / 1e6).toFixed(1)} MP`} · ${number(Math.ceil(bytes / 1000))} kB`;

/** Returns an entry's element. `decide(element, decision)` is called with the owner's choice. */
function entryRow(queue, entry, shown, sizes, decide) {
  const { title, choices } = QUEUES[queue];
  const isGroup = queue === "duplicates";
  const marks = shown.map((item, at) => isGroup && h("button.keeper",
    { type: "button", tabindex: -1, onclick: () => keep(at) }));
  function keep(chosen) {
    if (!marks[chosen]) return;
    keepers[entry.key] = shown[chosen].id;
    marks.forEach((mark, at) => {
      mark.ariaPressed = String(at === chosen);
      mark.textContent = at === chosen ? "Keeper" : `Keep this (${at + 1})`;
    });
  }
  keep(Math.max(0, entry.ids.indexOf(keepers[entry.key] ?? entry.decision)));
  const figures = shown.map((item, at) => h("figure", null,
    h("a", { href: itemLink(item, { from: location.hash.slice(1) }), tabindex: -1 },
      item.picture ? pictureFrame(item, item.id) : h("span.excerpt", { dir: "auto" }, item.snippet ?? wordsOf(item).join(", "))),
    marks[at],
    queue !== "tags" && h("figcaption", { dir: "auto" }, item.id,
      h("span.hint", null, [fileFacts(sizes[item.row]), item.time?.replace("T", " ")].filter(Boolean).join(" · ")))));
  const accept = () => decide(row, true);
  const reject = () => decide(row, false);
  const keys = { a: accept, r: reject, Enter: () => row.querySelector("a").click() };
  const row = h("li.entry", {
    tabindex: 0,
    "data-key": entry.key,
    onfocusin: () => (focusedKey = entry.key),
    onkeydown(event) {
      if (event.ctrlKey || event.metaKey || event.altKey || (event.target !== row && event.key === "Enter")) return;
      if (event.key in ARROWS) nearest(row, row.parentNode.children, ARROWS[event.key])?.focus();
      else if (/^[1-9]$/.test(event.key)) keep(event.key - 1);
      else if (Object.hasOwn(keys, event.key)) keys[event.key]();
      else return;
      event.preventDefault();
    },
  },
  h("div.figures", null, figures),
  h("p.verdict", null, title(entry, shown)),
  h("div.tools", null, button(choices[0], accept, { key: "A" }), button(choices[1], reject, { key: "R" })));
  return row;
}

function queuePanel({ queue, scope }) {
  const [top, rows] = [h("div.queue-top"), h(`ul.queue.${queue}`)];
  const element = h("div", null, top, rows, h("p.empty", null, "Looking through the items…"));
  const leaving = new Set();
  let turn = 0;

  function store(given, decision) {
    storing = storing.then(guarded(async () => {
      try {
        decided.push({ queue, keys: await post("decide", { queue, ...given, decision, keepers }) });
      } finally {
        given.keys?.forEach((key) => leaving.delete(key));
        load();
      }
    }));
  }
  function decide(row, decision) {
    (row.nextElementSibling ?? row.previousElementSibling)?.focus();
    row.remove();
    leaving.add(row.dataset.key);
    store({ keys: [row.dataset.key] }, decision);
  }
  async function decideAll(total, decision) {
    const verb = decision ? "Accept" : "Reject";
    const where = scope.topic ? `in “${topics.get(Number(scope.topic))?.name}”` : "in all topics";
    const about = h("p", null, "No file changes yet, and U takes this back.");
    if (await ask(`${verb} all ${number(total)} ${where}?`, about, { yes: verb })) store(scope, decision);
  }

  const load = guarded(async () => {
    const own = ++turn;
    const page = await get("queue", { queue, ...scope }).catch((error) => {
      element.lastChild.textContent = error.message;
      throw error;
    });
    if (own !== turn) return;
    const byIds = new Map(itemsOf(page).map((item) => [item.id, item]));
    const wanted = page.entries.filter(({ key }) => !leaving.has(key));
    const present = new Map([...rows.children].map((row) => [row.dataset.key, row]));
    for (const [key, row] of present) if (!wanted.some((entry) => entry.key === key)) row.remove();
    wanted.forEach((entry, at) => present.has(entry.key) || rows.insertBefore(
      entryRow(queue, entry, entry.ids.map((id) => byIds.get(id)), page.sizes, decide), rows.children[at] ?? null));
    top.replaceChildren(...queueTools(queue, scope, page, decideAll));
    element.lastChild.textContent = page.total > wanted.length
      ? `${number(page.total - wanted.length)} more follow as you decide.` : page.total ? "" : scope.state ? "There are none." : "Nothing is left to review.";
    const former = [...rows.children].find((row) => row.dataset.key === focusedKey);
    if (document.activeElement.matches("body, h1")) (former ?? rows.firstChild)?.focus({ preventScroll: !former });
  });
  load();
  return element;
}

function queueTools(queue, { topic: id, kind, state }, { total, kinds, accepted }, decideAll) {
  const topic = id && topics.get(Number(id));
  const chooseTopic = async () => {
    const chosen = await pickTopic("Review only", { among: shownTopics.filter((each) => !isList || each.parent) });
    if (chosen) changeParams({ topic: chosen.id || null, kind: null });
  };
  const options = kind && !kinds.some(([name]) => name === kind) ? [[kind, 0], ...kinds] : kinds;
  return [
    h("div.tools", null,
      h("b", null, number(total)),
      h(state ? "select.chosen" : "select",
        { "aria-label": "State", onchange: ({ target }) => changeParams({ state: target.value, kind: null }) },
        ["", "accepted", "rejected"].map((value) => h("option", { value, selected: value === state && "" }, value || "to review"))),
      h(topic ? "button.button.chosen" : "button.button", { type: "button", onclick: chooseTopic },
        topic ? clipped(topic.name, 30) : "Any topic"),
      h(kind ? "select.chosen" : "select",
        { "aria-label": "Kind", onchange: ({ target }) => changeParams({ kind: target.value }) },
        h("option", { value: "" }, queue === "tags" ? "Any tag" : "Any kind"),
        options.map(([value, size]) => h("option", { value, selected: value === kind && "" }, `${value} (${number(size)})`))),
      total > 0 && [
        h("button.button.accept-all", { type: "button", onclick: () => decideAll(total, true) }, "Accept all…"),
        h("button.button.reject-all", { type: "button", onclick: () => decideAll(total, false) }, "Reject all…"),
      ]),
    h("div.tools", null, QUEUES[queue].steps(accepted)),
  ];
}

addView("review", {
  tab: "Review",
  find: (name, { topic, kind, state }) => (name && !offeredQueues.includes(name) ? undefined
    : { queue: name || offeredQueues[0], scope: { topic, kind, state } }),
  title: ({ queue }) => QUEUES[queue].name,
  topic: ({ scope }) => (scope.topic ? topics.get(Number(scope.topic)) : undefined),
});

addPanel("review", ({ queue, scope }) => {
  const key = (name, does) => [h("kbd", null, name), ` ${does}`];
  const [yes, no] = QUEUES[queue].choices.map((choice) => choice.toLowerCase());
  return h("div.topic-top", null,
    heading([], QUEUES[queue].name, key("A", yes), key("R", no), queue === "duplicates" && key("1–9", "mark"),
      key("Shift+A", "all"), key("U", "undo")),
    h("div.switch", { role: "group", "aria-label": "Queue" }, offeredQueues.map((name) => h("button", {
      type: "button",
      "aria-pressed": String(name === queue),
      onclick: () => (location.hash = address("review", name, { topic: scope.topic })),
    }, QUEUES[name].name))));
});
addPanel("review", queuePanel);

for (const key of ["u", "Ctrl+z"]) addShortcut(key, () => parseAddress().name === "review" && undoDecision());
for (const [key, selector] of [["A", ".accept-all"], ["R", ".reject-all"]]) {
  addShortcut(key, () => document.querySelector(selector) && (document.querySelector(selector).click() ?? true));
}
