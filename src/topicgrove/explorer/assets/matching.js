// How a query matches text, whatever its case and accents.

export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

export const folded = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replaceAll("_", " ");

/** A function that scores folded text: 1 if the term is a word of it, 0.5 if it starts one. */
export function matcher(term) {
  const escaped = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const start = UNSPACED.test(term) || !/^[\p{L}\p{N}]/u.test(term) ? "" : "(?<![\\p{L}\\p{N}])";
  const starts = new RegExp(start + escaped, "u");
  const whole = new RegExp(`${start}${escaped}(?![\\p{L}\\p{N}])`, "u");
  return (text) => (!text.includes(term) ? 0 : whole.test(text) ? 1 : starts.test(text) ? 0.5 : 0);
}

export const termsOf = (query) => folded(query).split(/[\s,"“”„«»]+/).filter(Boolean);
