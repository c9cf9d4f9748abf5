// Short messages, and questions that wait for an answer.

import { figureOf, shownTopics } from "../data.js";
import { h } from "../dom.js";
import { folded, matcher, termsOf } from "../matching.js";

export const button = (label, onclick, more) =>
  h(more?.primary ? "button.button.primary" : "button.button",
    { type: "button", onclick, disabled: more?.disabled, title: more?.key && `Key: ${more.key}` }, label);

let toastTimer;

export function toast(message, action, isError = false) {
  document.querySelector(".toast")?.remove();
  const element = h(isError ? "div.toast.error" : "div.toast", { role: isError ? "alert" : "status" },
    h("span", { dir: "auto" }, message), action);
  document.body.append(element);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.remove(), isError ? 15_000 : 8000);
}

/** Returns the function, changed to say why if it fails. */
export const guarded = (work) => (...given) =>
  Promise.resolve().then(() => work(...given)).catch((error) => toast(error.message, null, true));

/** Promises the value of the button that closes the dialog, or null. `choices` has labels by value. */
export function ask(title, body, choices) {
  const buttons = Object.entries(choices).map(([value, label], at) =>
    h(at ? "button.button" : "button.button.primary", { value }, label));
  const dialog = h("dialog", { "aria-label": title },
    h("form", {
      onsubmit(event) {
        event.preventDefault();
        dialog.close(event.submitter?.value ?? "");
      },
    },
    h("h2", { dir: "auto" }, title), body,
    h("div.tools", null, buttons, button(buttons.length ? "Cancel" : "Close", () => dialog.close("")))));
  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("input, select") ?? dialog.querySelector("button")).focus();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue || null);
  }));
}

export async function askText(title, label, confirm, value = "") {
  const input = h("input", { value, required: "", maxlength: 200 });
  const answer = await ask(title, h("label", null, label, input), { yes: confirm });
  return answer && input.value.trim();
}

/** Promises a topic's id, the `name` of a new one if that `mayBeNew`, or null. */
export async function pickTopic(title, { among = shownTopics, mayBeNew = false } = {}) {
  const choices = h("div.choices");
  function fill() {
    const terms = termsOf(input.value).map(matcher);
    const found = among.filter((topic) => terms.every((term) => term(folded(`#${topic.id} ${topic.name}`))));
    const name = input.value.trim();
    choices.replaceChildren(...[
      ...found.slice(0, 60).map((topic) => h("button", { value: topic.id },
        h("bdi", null, topic.name),
        h("span.figure", null, `${topic.parent?.parent ? `in ${topic.parent.name} · ` : ""}${figureOf(topic)}`))),
      mayBeNew && name && h("button", { value: "new" }, h("b", null, `New topic “${name}”`)),
    ].filter(Boolean));
  }
  function step(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [input, ...choices.children];
    if (by) stops[stops.indexOf(event.target) + by]?.focus();
    if (by) event.preventDefault();
  }
  const placeholder = mayBeNew ? "Find a topic, or name a new one" : "Find a topic";
  const input = h("input", { placeholder, "aria-label": placeholder, oninput: fill, maxlength: 200 });
  fill();
  const answer = await ask(title, h("div", { onkeydown: step }, input, choices), {});
  return answer && (answer === "new" ? { name: input.value.trim() } : { id: Number(answer) });
}
