// What a curator checks: items in the wrong topic, and items with the wrong words.

import { topicLink } from "../addresses.js";
import { root } from "../data.js";
import { count, h } from "../dom.js";
import { grid } from "../grid.js";
import { SORTS } from "../members.js";
import { addPanel, addView, heading } from "../panels.js";
import { exportButton } from "./export.js";
import { source } from "./source.js";

const REVIEWS = {
  fit: ["Items that fit their topic worst", "the least like the rest of their topic come first"],
  agreement: ["Words that disagree with their picture", "the likeliest to be wrongly tagged come first"],
};

for (const [sort, [title, about]] of Object.entries(REVIEWS)) {
  const { name, note, isOffered } = SORTS[sort];
  if (isOffered?.() === false) continue;
  addView(sort, {
    tab: name,
    find: () => source.list({ sort }),
    title: () => name,
    moves: () => ({ up: topicLink(root) }),
  });
  addPanel(sort, (list) => h("div.topic-top", null,
    heading([root], title, count(list.total, "item"), about),
    exportButton(sort, root, list)));
  addPanel(sort, (list) => grid(list, note, { sort }));
}
