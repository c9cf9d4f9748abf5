// Notices of the server's work, and of changes that a command or another tab has made.

import { parseAddress, topicLink } from "../addresses.js";
import { route } from "../app.js";
import { linkData, root, topics } from "../data.js";
import { byId, count, h, number } from "../dom.js";
import { get } from "./api.js";
import { button, guarded } from "./dialogs.js";
import { data, loadOverview } from "./payload.js";
import { pause, progressOf } from "./progress.js";

/** Reads the model again, and shows the same view or another `address`. */
export async function refresh(next) {
  const { fit } = data;
  await loadOverview();
  linkData();
  const { name, argument, params } = parseAddress();
  const id = name === "topic" ? argument : params.topic;
  const isGone = id && (fit !== data.fit || !topics.has(Number(id))); // A new fit has other ids.
  if (next || isGone) history.replaceState(null, "", next ?? topicLink(root));
  await route({ stays: !(next || isGone), focus: document.activeElement !== byId("query") });
}

const dismissed = new Set();
let shownNotices;

function showStatus(status) {
  const warnings = [status.error, ...status.warnings ?? []].filter((text) => text && !dismissed.has(text));
  const key = JSON.stringify([warnings, status.task, status.done, root.size]);
  if (key === shownNotices) return;
  shownNotices = key;
  const isPart = status.task && status.whole > root.size;
  const dismiss = (text) => () => {
    dismissed.add(text);
    showStatus(status);
  };
  byId("notices").replaceChildren(...[
    status.task && h("div.notice", null,
      isPart && h("p", null, `These are the topics of ${number(root.size)} of your `
        + `${count(status.whole, "item")}. They will change as the others are read.`),
      progressOf(status)),
    ...warnings.map((text) => h("div.notice.closable", { role: "alert" },
      h("span", { dir: "auto" }, text), button("Dismiss", dismiss(text)))),
  ].filter(Boolean));
}

export async function watchServer() {
  for (;;) {
    const status = await get("status").catch((error) => ({ error: error.message }));
    showStatus(status);
    const isBusy = document.querySelector("dialog, .renaming, .stage.full");
    if (status.version && status.version !== data.version && !isBusy) await guarded(refresh)();
    await pause(status.task ? 700 : 2000);
  }
}
