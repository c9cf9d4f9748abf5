// What the server is doing, and how long that will take.

import { byId, count, h } from "../dom.js";
import { get } from "./api.js";

function timeLeft(seconds) {
  if (!seconds) return null;
  if (seconds < 50) return "under a minute left";
  const minutes = Math.round(seconds / 60);
  return `about ${minutes < 90 ? count(minutes, "minute") : count(Math.round(minutes / 60), "hour")} left`;
}

export function progressOf({ task, done, total, seconds }) {
  const facts = [total && `${Math.floor((100 * done) / total)}%`, timeLeft(seconds)].filter(Boolean);
  return h("div.working", { role: "status" },
    h("span", null, h("b", null, task), facts.map((fact) => ` · ${fact}`)),
    h("progress", total ? { value: done, max: total } : null));
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Shows the progress of a first fit, until there is a model. */
export async function waitForModel() {
  for (;;) {
    const status = await get("status").catch((error) => ({ error: error.message }));
    if (status.version) return;
    byId("view").replaceChildren(h("div.welcome", null,
      h("h1", null, status.error ? "The topics could not be found" : "Finding the topics"),
      status.error ? h("p.notice", { role: "alert" }, status.error) : [
        h("p", null, "The first of them appear within a few minutes, and the rest follow while you "
          + "look around. You can stop at any time, and go on later."),
        status.task && progressOf(status),
      ]));
    await pause(500);
  }
}
