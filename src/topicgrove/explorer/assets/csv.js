// Tables as CSV files.

import { download } from "./dom.js";

/** A spreadsheet would run text that starts like a formula, so that gets an apostrophe. */
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function saveCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Without the byte order mark, Excel takes UTF-8 for a local code page.
  download(name, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
}
