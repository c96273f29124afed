// Pieces that the views share.

import { link } from "./address.js";
import { button, count, dotted, el, isNarrow, number, oneTabStop } from "./dom.js";
import { state } from "./state.js";
import { interval, parse } from "./time.js";

const AT_A_TIME = 50;
// A status is that of the moment shown. "Current" would be read as today.
const LEGEND = { current: "holds", upcoming: "not yet" };
const lengths = new Map(); // of the lists that have been made longer, by name

export const note = (...text) => el("p.remark", ...text);
export const badge = (word) => el(`span.badge.${word}`, LEGEND[word] ?? word);
export const during = (fact) => interval(parse(fact.valid_from), parse(fact.valid_to) ?? Infinity);

/** A line of a list that leads to another view. */
export const item = (changes, text, ...details) =>
  el("li", link(".item", changes, el("span", text), el("small", ...details)));

export const factItem = (fact) =>
  item({ fact: fact.id }, fact.text, badge(fact.status), during(fact));

export const refusal = ({ text, check, reason }, ...details) => [
  el("span", text),
  el("small", badge("refused"), dotted(`${check}: ${reason}`, ...details)),
];

/** The change of state that opens a session at a passage. On a phone a fact would cover it. */
export const toPassage = (session, passage = "", said = null) => ({
  view: "sessions",
  session,
  passage,
  said: parse(said),
  turn: "",
  ...(isNarrow() && { fact: "" }),
});

/** Imported sessions have ids that say nothing, so their first words stand in for a title. */
export const titleOf = ({ metadata, opening, id, kind }) =>
  String(metadata.title ?? (kind === "document" ? id : opening || id));

export const sizeOf = ({ kind, turns }) =>
  kind === "document" ? "document" : count(turns, "turn");

export const pairs = (rows) =>
  el(
    "dl",
    rows.map(([name, value]) => value && [el("dt", name), el("dd", value)]),
  );

export const metadataText = (metadata) =>
  Object.entries(metadata)
    .map(([key, value]) => `${key}: ${Array.isArray(value) ? JSON.stringify(value) : value}`)
    .join("\n");

/** A list that starts short and grows on request. Under its `title`, it stays long when redrawn. */
export function listOf(title, items, draw, atLeast = 0) {
  const name = `${state.space.name} ${title}`;
  const list = el("ul.items");
  let drawn = 0;
  const growTo = (length) => {
    const more = items.slice(drawn, length).flatMap((one, index) => draw(one, drawn + index));
    list.append(...more);
    drawn = Math.min(length, items.length);
    rest.textContent = `Show more (${number(items.length - drawn)} left)`;
    if (drawn === items.length) rest.remove();
    return more;
  };
  const grow = () => {
    lengths.set(name, drawn + 4 * AT_A_TIME);
    const stops = growTo(lengths.get(name)).map((node) => node.querySelector("a"));
    stops.find(Boolean)?.focus();
  };
  const rest = button(".more", grow);
  const whole = el("div", list, rest);
  growTo(Math.max(lengths.get(name) ?? 0, atLeast + AT_A_TIME));
  return oneTabStop(whole);
}

export const section = (title, items, draw) =>
  items.length > 0 && [el("h4", title), listOf(title, items, draw)];
