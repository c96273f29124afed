// Pieces that the details and the lists share.

import { $, button, dotted, el } from "./dom.js";
import { openFact } from "./state.js";
import { interval, parse } from "./time.js";

const AT_FIRST = 50;
// A status is that of the moment shown. "Current" would be read as today.
const LEGEND = { current: "holds", upcoming: "not yet" };

export const note = (text) => el("p.note", text);
export const badge = (word) => el(`span.badge.${word}`, LEGEND[word] ?? word);
export const during = (fact) => interval(parse(fact.valid_from), parse(fact.valid_to) ?? Infinity);

/** A line that opens a fact. The panel is about to be redrawn, so it takes over the focus. */
export function factLink(id, text, ...details) {
  const open = () => {
    $("content").focus({ preventScroll: true });
    openFact(id);
  };
  return el("li", button(".item", open, el("span", text), el("small", ...details)));
}

export const factItem = (fact) => factLink(fact.id, fact.text, badge(fact.status), during(fact));

export const plainItem = (text, ...details) =>
  el("li", el("div.item", el("span", text), el("small", ...details)));

/** A list that starts short and grows on request. */
export function listOf(items, draw) {
  const list = el("ul.items");
  const grow = () => {
    const more = items.slice(list.children.length, list.children.length + AT_FIRST);
    list.append(...more.map(draw));
    rest.hidden = list.children.length === items.length;
  };
  const rest = button("", grow, "Show more");
  grow();
  return el("div", list, rest);
}

export function openItems(bars, kind) {
  if (!bars.length) return note(`No ${kind} is open at this moment.`);
  return listOf(
    bars.toSorted((a, b) => b.validFrom - a.validFrom),
    (bar) => {
      const people = [
        bar.author && `by ${bar.author}`,
        bar.recipient && `for ${bar.recipient}`,
        bar.takenBy && `taken by ${bar.takenBy}`,
      ];
      return factLink(
        bar.factId,
        bar.text,
        dotted(...people, interval(bar.validFrom, bar.validTo)),
      );
    },
  );
}
