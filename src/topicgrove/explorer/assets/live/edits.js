// Corrections of the topics. A tab undoes only its own, and only while they are the latest.

import { address, ancestry, parseAddress, topicLink } from "../addresses.js";
import { isList, shownTopics, topics } from "../data.js";
import { byId, h, number } from "../dom.js";
import { addShortcut } from "../keys.js";
import { topicExtras } from "../topic.js";
import { post } from "./api.js";
import { ask, askText, button, guarded, pickTopic, toast } from "./dialogs.js";
import { data } from "./payload.js";
import { refresh } from "./status.js";

const undoable = []; // For each action of the owner, its edits' records.

/** Makes edits in order. An entry may be a function of the record before it. */
export const edit = guarded(async (steps, nextAddress) => {
  const [records, { fit }] = [[], data];
  try {
    for (const step of [steps].flat()) {
      records.push(await post("edit", { fit, ...typeof step === "function" ? step(records.at(-1)) : step }));
    }
  } finally {
    if (records.length) undoable.push(records);
  }
  const summary = records.at(-1).summary.replace(/^./, (letter) => letter.toUpperCase());
  toast(summary, button("Undo", undo, { key: "Ctrl+Z" }));
  await refresh(nextAddress);
  return true;
});

const undo = guarded(async () => {
  if (!undoable.length) return toast("This tab has no edit to undo.");
  const records = undoable.at(-1);
  const { summary } = records.at(-1);
  while (records.length) {
    await post("edit", { ...records.at(-1), edit: "undo" });
    records.pop();
  }
  undoable.pop();
  toast(`Undone: ${summary}`);
  return refresh();
});

function renameInPlace(topic) {
  const title = byId("view").querySelector("h1");
  if (title.hidden) return;
  const input = h("input.renaming", { value: topic.name, maxlength: 200, "aria-label": "Name" });
  function finish(isKept) {
    if (!title.hidden) return;
    const name = input.value.trim();
    title.hidden = false;
    input.remove();
    title.focus();
    if (isKept && name && name !== topic.name) edit({ edit: "rename", topic: topic.id, name });
  }
  input.addEventListener("blur", () => finish(true));
  input.addEventListener("keydown", ({ key, isComposing }) =>
    !isComposing && ["Enter", "Escape"].includes(key) && finish(key === "Enter"));
  title.hidden = true;
  title.after(input);
  input.select();
}

const outside = (topic) => shownTopics.filter((other) => !ancestry(other).includes(topic));
export const mergeInto = (topic, id) => edit({ edit: "merge", topic: topic.id, to: id }, topicLink({ id }));
export const attachTo = (topic, id) => edit({ edit: "attach", topic: topic.id, to: id });

const TOPIC_ACTIONS = {
  async "Merge into…"(topic) {
    const among = outside(topic).filter((other) => !ancestry(topic).includes(other));
    const chosen = await pickTopic(`Merge “${topic.name}” into`, { among });
    if (chosen) mergeInto(topic, chosen.id);
  },
  async "Put inside…"(topic) {
    const chosen = await pickTopic(`Put “${topic.name}” inside`, { among: outside(topic) });
    if (chosen) attachTo(topic, chosen.id);
  },
  async "Split…"(topic) {
    const input = h("input", { type: "number", value: 2, min: 2, max: 100, required: "" });
    if (await ask(`Split “${topic.name}”`, h("label", null, "Subtopics", input), { yes: "Split" })) {
      edit({ edit: "split", topic: topic.id, into: input.valueAsNumber });
    }
  },
  async "New topic…"(topic) {
    const name = await askText(`New topic in “${topic.name}”`, "Name", "Add");
    if (name) edit({ edit: "new", name, to: topic.id });
  },
  Hide: (topic) => edit({ edit: "hide", topic: topic.id }, topicLink(topic.parent)),
};

topicExtras.tools = (topic) => {
  const offered = Object.keys(TOPIC_ACTIONS).filter((name) => (isList
    ? topic.parent && ["Merge into…", "Hide"].includes(name)
    : topic.parent || name === "New topic…"));
  return h("div.tools.actions", null,
    topic.parent && h("a.button", { href: address("items", "", { topic: topic.id }) }, `List all ${number(topic.size)}`),
    topic.parent && button("Rename", () => renameInPlace(topic), { key: "F2" }),
    offered.map((name) => button(name, () => TOPIC_ACTIONS[name](topic))),
    !topic.parent && data.hidden.length > 0 && button(`Hidden (${data.hidden.length})…`, showHidden));
};

async function showHidden() {
  const choices = data.hidden.map(([id, name]) => h("button", { value: id }, h("bdi", null, name)));
  const id = await ask("Show a hidden topic again", h("div.choices", null, choices), {});
  if (id) edit({ edit: "show", topic: Number(id) });
}

function renameShownTopic() {
  const { name, argument } = parseAddress();
  const topic = name === "topic" && argument && topics.get(Number(argument));
  if (topic?.parent) renameInPlace(topic);
}

addShortcut("F2", renameShownTopic);
addShortcut("Ctrl+z", () => parseAddress().name !== "review" && undo());
document.addEventListener("dblclick", ({ target }) => target.closest("h1") && renameShownTopic());
