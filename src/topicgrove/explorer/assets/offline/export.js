// Export of items as CSV.

import { saveCsv } from "../csv.js";
import { isList, root, topics, typicalityOf } from "../data.js";
import { h } from "../dom.js";
import { listExtras } from "../members.js";
import { data } from "./payload.js";
import { isSample } from "./source.js";

function tableOf(list, topic, suggestionsOf) {
  const columns = [
    ["id", (item) => item.id],
    data.items.picture && ["picture", (item) => item.picture],
    ...(data.items.shot ? ["video", "start", "end"] : [])
      .map((name) => [name, (item) => item.shot?.[name]]),
    data.items.label && ["label", (item) => item.label],
    data.items.time && ["time", (item) => item.time],
    ["topic", (item) => data.items.path[item.row].at(-1)],
    ["name", (item) => item.leaf.name],
    ["typicality", (item) => typicalityOf(item, topic)],
    isList && ["mixture", (item) =>
      [...item.mixture].map(([each, share]) => `#${each.id} ${share}`).join("; ")],
    ["fit", (item) => item.fit],
    data.has.agreement && ["agreement", (item) => item.agreement],
    ...data.modes.map(({ name, kind }, at) =>
      kind === "tags" && [name, (item) => item.modes[at].words.join("; ")]),
    list.some((item) => suggestionsOf(item).length) && ["suggestions", (item) =>
      suggestionsOf(item).map(([word, chance]) => `${word} ${chance}`).join("; ")],
    data.items.snippet && ["snippet", (item) => item.snippet],
  ].filter(Boolean);
  const rows = list.map((item) => columns.map(([, cell]) => cell(item)));
  return [columns.map(([name]) => name), ...rows];
}

/** Saves a list in the order shown: all of it, or as many as the field beside the button says. */
export function exportButton(name, topic, list, suggestionsOf = (item) => item.suggestions) {
  const most = h("input.first",
    { type: "number", min: 1, placeholder: "all", "aria-label": "How many to export, from the first" });
  async function save() {
    const chosen = await list.slice(0, most.valueAsNumber >= 1 ? most.valueAsNumber : list.total);
    saveCsv(`${name}${isSample ? "-sample" : ""}.csv`, tableOf(chosen, topic, suggestionsOf));
  }
  const label = isSample ? "Export this sample as CSV" : "Export CSV";
  return h("span.tools", null,
    h("label.hint", null, "First ", most), h("button.button", { type: "button", onclick: save }, label));
}

listExtras.tools = (list, { topic: id }) => {
  const topic = id ? topics.get(Number(id)) : root;
  return exportButton(`topic-${topic.id}`, topic, list);
};
