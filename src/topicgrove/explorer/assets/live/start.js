// Opens the app. A view shows its panels in the order in which these modules add them.

import "../topic.js";
import "../graph.js";
import "../layers.js";
import "../classes.js";
import "../members.js";
import "../item.js";
import "./edits.js";
import "./selection.js";
import "./browse.js";
import "./viewer.js";
import "./queues.js";
import { start } from "../app.js";
import { hasPictures, isList } from "../data.js";
import { h } from "../dom.js";
import { watchServer } from "./status.js";

document.body.classList.add("live");
document.body.classList.toggle("list", isList);
document.querySelector(".keys").append(...[["Space", "select"], ["M", "move"], ["F", "full screen"], ["Ctrl+Z", "undo"]]
  .flatMap(([key, does]) => [h("kbd", null, key), ` ${does}`]));
start({
  sought: hasPictures ? "your photos" : "the items",
  absent: "It may have been removed, merged or hidden.",
  typingPause: 400,
});
watchServer();
