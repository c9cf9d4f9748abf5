// Export of items as CSV.

/** A spreadsheet would run text that starts like a formula, so that gets an apostrophe. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvOf(list, topic) {
  const columns = [
    ["id", (item) => item.id],
    data.items.picture && ["picture", (item) => item.picture],
    ...(data.shots ? ["video", "start", "end"] : [])
      .map((name) => [name, (item) => item.shot?.[name]]),
    data.items.label && ["label", (item) => item.label],
    data.items.time && ["time", (item) => item.time],
    ["topic", (item) => data.items.path[item.row].at(-1)],
    ["name", (item) => item.leaf.name],
    ["typicality", (item) => typicalityOf(item, topic)],
    isList && ["mixture", (item) =>
      [...item.mixture].map(([each, share]) => `#${each.id} ${share}`).join("; ")],
    ["fit", (item) => item.fit],
    hasAgreement && ["agreement", (item) => item.agreement],
    ...data.modes
      .filter((mode) => mode.kind === "tags")
      .map((mode) => [mode.name, (item) => wordsIn(mode, item).join("; ")]),
    data.items.snippet && ["snippet", (item) => item.snippet],
  ].filter(Boolean);
  const rows = list.map((item) => columns.map(([, cell]) => cell(item)));
  return [columns.map(([name]) => name), ...rows]
    .map((row) => `${row.map(csvCell).join(",")}\r\n`)
    .join("");
}

/** `listed()` gives the items in the order in which they are shown at the time of the click. */
function exportButton(name, topic, listed) {
  function save() {
    // Without the byte order mark, Excel takes UTF-8 for a local code page.
    const file = new Blob(["\ufeff", csvOf(listed(), topic)], { type: "text/csv" });
    download(`${name}${isSample ? "-sample" : ""}.csv`, file);
  }
  const label = isSample ? "Export this sample as CSV" : "Export CSV";
  return h("button.button", { type: "button", onclick: save }, label);
}
