// Selecting items with the pointer or the keyboard, and dragging them or a topic onto a topic.

import { ancestry, parseAddress } from "../addresses.js";
import { cardHooks } from "../cards.js";
import { saveCsv } from "../csv.js";
import { hasPictures, isList, root, shownTopics, topics } from "../data.js";
import { count, h, number } from "../dom.js";
import { gridLists } from "../grid.js";
import { ARROWS, addShortcut, nearest } from "../keys.js";
import { ask, button, guarded, pickTopic } from "./dialogs.js";
import { attachTo, edit, mergeInto } from "./edits.js";
import { exportItems } from "./files.js";

const selected = new Set();
const selectionBar = h("div.selection", { role: "toolbar", "aria-label": "Selection", hidden: "" });
let anchor; // The card that a range starts from.

function showSelection() {
  for (const each of document.querySelectorAll(".card")) markCard(each);
  document.body.classList.toggle("selecting", selected.size > 0);
  selectionBar.hidden = !selected.size;
  selectionBar.replaceChildren(...[
    h("b", { role: "status" }, `${number(selected.size)} selected`),
    !isList && button("Move to…", () => askToMove([...selected]), { key: "M", primary: true }),
    hasPictures && button("Export…", () => exportItems([...selected]), { key: "E" }),
    button("Save ids", () => saveCsv("selection.csv", [["id"], ...[...selected].map((id) => [id])])),
    button("Clear", clearSelection, { key: "Esc" }),
  ].filter(Boolean));
}

function markCard(link) {
  link.parentNode.querySelector(".tick").ariaChecked = String(selected.has(link.dataset.id));
}

function clearSelection() {
  selected.clear();
  showSelection();
}

const listOf = (link) => gridLists.get(link.closest(".grid"));
const idsIn = async (list, start, end) =>
  (list.ids ? list.ids(start, end) : (await list.slice(start, end)).map((item) => item.id));
const positionOf = (link) =>
  Number(link.dataset.at ?? [...link.closest("ul").children].indexOf(link.parentNode));

export const selectAll = guarded(async (list, start = 0, end = list.total) => {
  for (const id of await idsIn(list, start, end)) selected.add(id);
  showSelection();
});

function select(link, isRange) {
  const [list, at] = [listOf(link), positionOf(link)];
  if (isRange && anchor?.list === list) {
    return selectAll(list, Math.min(anchor.at, at), Math.max(anchor.at, at) + 1);
  }
  if (!selected.delete(link.dataset.id)) selected.add(link.dataset.id);
  anchor = { list, at };
  return showSelection();
}

async function moveItems(ids, { id, name }) {
  const steps = id == null
    ? [{ edit: "new", name, to: root.id }, (made) => ({ edit: "move", ids, to: made.topics[0] })]
    : { edit: "move", ids, to: id };
  if (await edit(steps)) clearSelection();
}

/** The keys act on the item that is open, or else on the selection, or else on the card in focus. */
function chosenIds() {
  const { name, argument } = parseAddress();
  const one = document.activeElement.dataset.id;
  if (name === "item" && one == null) return [argument];
  return selected.size ? [...selected] : [one].filter((id) => id != null);
}

export async function askToMove(ids) {
  if (!ids.length || isList) return;
  const among = shownTopics.filter((topic) => topic.parent);
  const chosen = await pickTopic(`Move ${count(ids.length, "item")} to`, { among, mayBeNew: true });
  if (chosen) moveItems(ids, chosen);
}

cardHooks.push((element, item) => {
  const link = element.firstChild;
  element.append(h("span.tick", { role: "checkbox", "aria-label": `Select ${item.id}` }));
  markCard(link);
  element.addEventListener("click", (event) => {
    const isPicking = event.shiftKey || event.ctrlKey || event.metaKey || event.target.matches(".tick");
    if (!isPicking && !(selected.size && event.detail)) return; // Enter always opens.
    event.preventDefault();
    link.focus({ preventScroll: true });
    select(link, event.shiftKey);
  });
});

const focusedCard = () => document.activeElement.closest(".card");
addShortcut(" ", () => focusedCard() && (select(focusedCard()) ?? true));
addShortcut("m", () => askToMove(chosenIds()));
addShortcut("e", () => chosenIds().length > 0 && exportItems(chosenIds()));
addShortcut("Escape", () => selected.size > 0 && (clearSelection() ?? true));
addShortcut("Ctrl+a", () => {
  const list = gridLists.get(focusedCard()?.closest(".grid") ?? document.querySelector(".members .grid"));
  return list && selectAll(list);
});
for (const [key, direction] of Object.entries(ARROWS)) {
  addShortcut(`Shift+${key}`, () => {
    const link = focusedCard();
    const next = link && nearest(link, link.closest(".cards").querySelectorAll(".card"), direction);
    if (!next) return false;
    next.focus();
    const ends = [positionOf(link), positionOf(next)];
    return selectAll(listOf(link), Math.min(...ends), Math.max(...ends) + 1);
  });
}

let dragged; // Items' `ids`, or a `topic`.

function topicUnder({ target }) {
  const id = target.closest?.('a[href^="#topic/"]')?.hash.match(/^#topic\/(\d+)$/)?.[1];
  return id && topics.get(Number(id));
}

function dropTarget(event) {
  const topic = dragged && topicUnder(event);
  const isAllowed = dragged?.ids ? topic?.parent && !isList : !ancestry(topic).includes(dragged?.topic);
  return isAllowed ? topic : null;
}

async function dropTopic(topic, target) {
  const choices = {
    ...(!isList && { inside: "Put inside" }),
    ...(!ancestry(topic).includes(target) && { merge: "Merge" }),
  };
  const choice = await ask(`“${topic.name}” and “${target.name}”`, null, choices);
  if (choice) (choice === "merge" ? mergeInto : attachTo)(topic, target.id);
}

const unmarkTarget = () => document.querySelector(".target")?.classList.remove("target");
document.addEventListener("dragstart", (event) => {
  const [id, topic] = [event.target.dataset?.id, topicUnder(event)];
  dragged = id != null ? { ids: selected.has(id) ? [...selected] : [id] } : topic?.parent && { topic };
});
document.addEventListener("dragover", (event) => {
  unmarkTarget();
  if (!dropTarget(event)) return;
  event.preventDefault();
  event.target.closest("a").classList.add("target");
});
document.addEventListener("drop", (event) => {
  const target = dropTarget(event);
  if (!target) return;
  event.preventDefault();
  if (dragged.ids) moveItems(dragged.ids, target);
  else dropTopic(dragged.topic, target);
});
document.addEventListener("dragend", () => {
  unmarkTarget();
  dragged = null;
});
document.body.append(selectionBar);
