// All items, and searches by words, by an item and by a picture, with their filters.

import { address, listingAt, parseAddress, topicLink } from "../addresses.js";
import { changeParams } from "../app.js";
import { hasPictures, root, shownTopics, topics } from "../data.js";
import { clipped, count, h, number, whenSeen } from "../dom.js";
import { folded, matcher, termsOf } from "../matching.js";
import { listExtras, listPanel } from "../members.js";
import { addPanel, addView, empty, heading, section, topicChips } from "../panels.js";
import { get, post } from "./api.js";
import { button, guarded, pickTopic, toast } from "./dialogs.js";
import { data } from "./payload.js";
import { selectAll } from "./selection.js";

const FACETS = { place: "Place", event: "Event", label: "Label", tag: "Tag" };
const MOST_BARS = 150; // Months. More are shown as years.

let usedMenu; // It gets the focus back, so that the arrow keys go on through its values.

function facetMenu(name, values, chosen) {
  const options = chosen && !values.some(([value]) => value === chosen) ? [[chosen, 0], ...values] : values;
  return options.length > 0 && h(chosen ? "select.chosen" : "select",
    { "aria-label": FACETS[name], onchange: ({ target }) => changeParams({ [usedMenu = name]: target.value }) },
    h("option", { value: "" }, `Any ${name}`),
    options.map(([value, size]) => h("option", { value, selected: value === chosen && "" },
      `${clipped(value, 50)} (${number(size)})`)));
}

/** Returns each month or year from the first to the last, with the name of the next and its items. */
function periodsOf(months) {
  const ordinal = (month) => 12 * parseInt(month) + Number(month.slice(-2)) - 1;
  const span = ordinal(months.at(-1)[0]) - ordinal(months[0][0]) < MOST_BARS ? 1 : 12;
  const sizes = new Map();
  for (const [month, size] of months) {
    const at = Math.floor(ordinal(month) / span);
    sizes.set(at, (sizes.get(at) ?? 0) + size);
  }
  const year = (at) => String(at).padStart(4, "0");
  const nameOf = (at) =>
    (span > 1 ? year(at) : `${year(Math.floor(at / 12))}-${String(at % 12 + 1).padStart(2, "0")}`);
  const ats = [...sizes.keys()];
  const first = Math.max(ats[0], ats.at(-1) - MOST_BARS);
  return Array.from({ length: ats.at(-1) - first + 1 }, (_, step) =>
    ({ name: nameOf(first + step), next: nameOf(first + step + 1), size: sizes.get(first + step) ?? 0 }));
}

/** A click chooses a period, a click with Shift widens the choice, and a year's name chooses it. */
function timeline(months, { after, before }) {
  const periods = periodsOf(months);
  const most = Math.max(...periods.map(({ size }) => size));
  function choose({ name, next }, { shiftKey }) {
    const ends = [name, next, ...(shiftKey ? [after, before] : [])].filter(Boolean).sort();
    changeParams({ after: ends[0], before: ends.at(-1) });
  }
  const every = Math.ceil(new Set(periods.map(({ name }) => parseInt(name))).size / (innerWidth / 110));
  return h("div.timeline", { role: "group", "aria-label": "Timeline" }, periods.map((period, at) => {
    const { name, size } = period;
    const isChosen = (after || before) && name >= (after ?? "") && (!before || `${name}-` < `${before}-` && !name.startsWith(before));
    const [year, label] = [parseInt(name), `${name}: ${count(size, "item")}`];
    const isNamed = name.length === 4 || name.endsWith("-01") || (at === 0 && name.slice(-2) < "07");
    return h("span", null,
      size > 0 && h("button.period", {
        type: "button",
        title: label,
        "aria-label": label,
        "aria-pressed": String(Boolean(isChosen)),
        style: { "--share": Math.sqrt(size / most) },
        onclick: (event) => choose(period, event),
      }),
      isNamed && year % every === 0 && h("button.year", {
        type: "button",
        onclick: (event) => choose({ name: `${year}`, next: `${year + 1}` }, event),
      }, String(year)));
  }));
}

function dateField(name, label, value) {
  const whole = value && `${value}-01-01`.slice(0, 10);
  const input = h("input", { type: "date", value: whole });
  const apply = () => input.value !== (whole ?? "") && changeParams({ [name]: input.value });
  // A date is whole long before its year has been typed, so typing counts only when it ends.
  let isTyped = false;
  input.addEventListener("keydown", ({ key }) => (isTyped = key !== "Enter") || apply());
  input.addEventListener("change", () => isTyped || apply());
  input.addEventListener("blur", () => isTyped && apply());
  return h("label", null, label, input);
}

listExtras.tools = (list) => list.total > 0 && button("Select all", () => selectAll(list), { key: "Ctrl+A" });

listExtras.filters = (list, listing) => {
  const { name: view } = parseAddress();
  const names = [...Object.keys(FACETS), "after", "before", ...(view === "topic" ? [] : ["topic"])];
  const topic = view !== "topic" && listing.topic && topics.get(Number(listing.topic));
  const chooseTopic = async () => {
    const chosen = await pickTopic("Show only", { among: shownTopics.filter((each) => each.parent) });
    if (chosen) changeParams({ topic: chosen.id });
  };
  const clear = () => changeParams(Object.fromEntries(names.map((name) => [name, null])));
  const [menus, months] = [h("span.menus"), h(data.has.times ? "div.months" : "div")];
  whenSeen(months).then(() => get("facets", { ...listing, sort: null })).then((facets) => {
    menus.append(...Object.keys(FACETS).map((name) => facetMenu(name, facets[name], listing[name])).filter(Boolean));
    menus.querySelector(`[aria-label="${FACETS[usedMenu]}"]`)?.focus({ preventScroll: true });
    usedMenu = null;
    if (facets.months.length) months.append(timeline(facets.months, listing));
  }, () => menus.append("The filters could not be loaded."));
  return h("div.filters", null,
    h("div.tools", null,
      view !== "topic" && h(topic ? "button.button.chosen" : "button.button",
        { type: "button", onclick: chooseTopic }, topic ? clipped(topic.name, 30) : "Any topic"),
      menus,
      data.has.times && h("span.tools", null,
        dateField("after", "From", listing.after), dateField("before", "Before", listing.before)),
      names.some((name) => listing[name]) && button("Clear filters", clear)),
    months);
};

const toOverview = () => ({ up: topicLink(root) });
const noun = () => (hasPictures ? "Photos" : "Items");

addView("items", { tab: noun(), find: () => listingAt(), title: noun, moves: toOverview });
addPanel("items", () => h("div.topic-top", null, heading([], `All ${noun().toLowerCase()}`, data.title),
  h("div.tools", null, data.syncs && button("Look for changes", guarded(() => post("sync"))), pictureButton())));
addPanel("items", (listing) => {
  if (data.has.times && !listing.sort && !Object.hasOwn(listing, "topic")) {
    history.replaceState(history.state, "", address("items", "", { ...listing, sort: "newest" }));
  }
  return listPanel(listingAt(), {});
});

const searchTitle = ({ query, like }) =>
  (query ? `“${query}”` : like ? `Like ${like}` : "Like your picture");

addView("search", { find: () => listingAt(), title: searchTitle, moves: toOverview });
addPanel("search", (listing) => h("div.topic-top", null,
  heading([root], searchTitle(listing), listing.query && (listing.like || listing.example) && "and like your example"),
  pictureButton()));
addPanel("search", ({ query }) => {
  const terms = termsOf(query).map(matcher);
  const found = shownTopics.filter((topic) =>
    topic.parent && terms.length && terms.every((term) => term(folded(`#${topic.id} ${topic.name}`))));
  return found.length > 0 && section("found-topics", { title: "Topics" }, topicChips(found.slice(0, 12)));
});
addPanel("search", (listing) =>
  listPanel(listing, { title: "The best matches", usual: "Best first" }).catch((error) => {
    if (error.status !== 400) throw error;
    return empty(error.message);
  }));

const searchByPicture = guarded(async (file) => {
  toast("Reading your picture…");
  location.hash = address("search", "", { example: await post("example", file) });
  document.querySelector(".toast")?.remove();
});

function pictureButton() {
  const input = h("input", { type: "file", hidden: "", onchange: () => searchByPicture(input.files[0]) });
  return data.has.examples && h("div.tools", null, input, button("Search by a picture…", () => input.click()));
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
document.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!hasFiles(event) || event.defaultPrevented) return;
  event.preventDefault();
  searchByPicture(event.dataTransfer.files[0]);
});
