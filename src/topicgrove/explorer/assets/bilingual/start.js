// Opens the page of a bilingual model.

import "./topics.js";
import "./words.js";
import "./pairs.js";
import "./search.js";
import { start } from "../app.js";
import { data } from "../offline/payload.js";

start({
  sought: "both languages",
  absent: "The page holds the commonest words, and a sample of the pairs.",
  notices: [data.shortened && "To keep this page small, long lists are cut and long pairs left out."],
});
