// Opens the offline page. A view shows its panels in the order in which these modules add them.

import "../topic.js";
import "../graph.js";
import "../layers.js";
import "../classes.js";
import "../members.js";
import "../item.js";
import "./review.js";
import "./results.js";
import { start } from "../app.js";
import { isList, items, root } from "../data.js";
import { count, h, number } from "../dom.js";
import { renameHint } from "../panels.js";
import { topicExtras } from "../topic.js";
import { data } from "./payload.js";
import { isSample } from "./source.js";

function notices() {
  const { files, missing } = data.pictures;
  const code = (text) => h("code", null, text);
  return [
    isSample && [
      h("b", null, `This page shows a sample of ${number(items.length)} of the `
        + `${count(root.size, "item")}.`),
      " Sizes, words and labels describe them all; lists, search and export cover the sample. ",
      code("topicgrove open MODEL"), " shows every item.",
    ],
    missing > 0 && (missing === files
      ? [
        h("b", null, "The model has moved away from its pictures."), " ",
        code("topicgrove report MODEL -o PAGE.html --root DIR"), " finds them in the folder DIR.",
      ]
      : `${number(missing)} of ${count(files, "picture")} could not be read.`),
    data.shortened && "Long ids, paths or labels are cut short here and in exports.",
  ];
}

topicExtras.tools = (topic) => topic.parent && renameHint(topic);
document.body.classList.toggle("cutouts", data.pictures.cutouts);
document.body.classList.toggle("list", isList);
start({
  sought: "topics and items",
  absent: isSample ? "It may be outside this page's sample." : "It may be another model's.",
  notices: notices(),
});
