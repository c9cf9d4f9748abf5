// A list of items with the choice of its order, and the lists that end a topic's view.

import { listingAt } from "./addresses.js";
import { changeParams } from "./app.js";
import { isList } from "./data.js";
import { count, decimal, h, number } from "./dom.js";
import { fixedList, grid } from "./grid.js";
import { data } from "./live/payload.js";
import { source } from "./live/source.js";
import { addPanel, empty, section } from "./panels.js";
import { shareNote } from "./topic.js";

export const SORTS = {
  typical: { name: "Most typical" },
  newest: { name: "Newest", isOffered: () => data.has.times },
  oldest: { name: "Oldest", isOffered: () => data.has.times },
  fit: {
    name: "Worst fit",
    note: (item) => [h("b", null, `fit ${decimal(item.fit)}`), ` in ${item.leaf.name}`],
  },
  agreement: {
    name: "Doubtful words",
    isOffered: () => data.has.agreement,
    note: (item) => item.agreement != null && [
      h("b", null, `agreement ${decimal(item.agreement)}`),
      item.suggestions.length > 0 && [
        h("br"),
        `suggested: ${item.suggestions.slice(0, 2).map(([word]) => word).join(", ")}`,
      ],
    ],
  },
};

/** What a page adds to each list. Both get the list and its listing, and return elements. */
export const listExtras = { tools: () => null, filters: () => null };

/** `usual` names the order that the listing has without a `sort`. */
export async function listPanel(listing, { title, hint, note, usual = SORTS.typical.name }) {
  const list = await source.list(listing);
  const orders = Object.entries({ ...SORTS, typical: { name: usual } })
    .filter(([, { isOffered }]) => isOffered?.() ?? true)
    .map(([key, { name }]) => h("button", {
      type: "button",
      "aria-pressed": String(key === (listing.sort ?? "typical")),
      onclick: () => changeParams({ sort: key === "typical" ? null : key }),
    }, name));
  return section("members",
    {
      title,
      hint: hint ?? count(list.total, "item"),
      tools: [
        h("div.switch", { role: "group", "aria-label": "Order" }, orders),
        listExtras.tools(list, listing),
      ],
    },
    listExtras.filters(list, listing),
    list.total ? grid(list, SORTS[listing.sort]?.note ?? note, listing) : empty("No items to show."));
}

addPanel("topic", (topic) => !isList && topic.mixedIn.length > 0 &&
  section("also",
    { title: "Also in this topic", hint: "Items of other topics that have a large share of it" },
    grid(fixedList(topic.mixedIn.toSorted((a, b) => b.mixture.get(topic) - a.mixture.get(topic))
      .slice(0, 24)), shareNote(topic))));

addPanel("topic", (topic) => {
  const held = source.sizeOf(topic);
  return listPanel(listingAt(), {
    title: isList && topic.parent ? "Items in which it is the largest"
      : held < topic.size ? "Sampled items" : "All items",
    hint: held < topic.size ? `A sample of ${number(held)} of ${number(topic.size)}` : null,
    note: shareNote(topic),
  });
});
