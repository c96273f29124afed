// Which words of a result are the query's. The server ranks; this only marks, so it can be rough.

import { el } from "./dom.js";

const COMMON = new Set(
  `a about an and are as at be by did do does for from had has have how i in is it me my of on or
  s that the this to was we were what when where which who why with you your`.split(/\s+/),
);
const LETTER = "[\\p{Script=Latin}\\d]";
const segmenter = new Intl.Segmenter("en", { granularity: "word" });

/** Finds the query's words, whatever their endings. Its one group is the whole word. */
export function patternOf(query) {
  const stems = [...segmenter.segment(query.toLowerCase())]
    .filter(({ segment, isWordLike }) => isWordLike && !COMMON.has(segment))
    .map(({ segment }) => segment.replace(/(?<=\p{L}{3})(ing|ed|es|s|['’]s)$/u, ""))
    .map((stem) => stem.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const any = stems.join("|") || "(?!)";
  return new RegExp(`(?<!${LETTER})((?:${any})(?:ing|e?[ds]?))(?!${LETTER})`, "giu");
}

export const matchesIn = (text, pattern) => text.match(pattern)?.length ?? 0;

export const marked = (text, pattern) =>
  text.split(pattern).map((part, index) => (index % 2 ? el("mark", part) : part));

/** So many characters of a text, from a little before its first match. */
export function excerpt(text, pattern, length) {
  const line = text.replace(/\s+/g, " ");
  const wanted = Math.min(line.search(pattern) - length / 4, line.length - length);
  const start = wanted > 0 ? Math.max(line.lastIndexOf(" ", wanted) + 1, wanted - 20) : 0;
  const rest = start + length < line.length ? "…" : "";
  return `${start ? "…" : ""}${line.slice(start, start + length)}${rest}`;
}
