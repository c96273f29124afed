// What an erasure's dry run found.

import { listOf } from "./cards.js";
import { count, el } from "./dom.js";

/** `replaced` are the facts whose place the erased one took. */
export function erasureReport(found, replaced) {
  const freed = replaced.filter(({ id }) => !found.facts.some((fact) => fact.id === id));
  const texts = (items) => items.map(({ text }) => text);
  const part = (items, one, many, ending = "") =>
    items.length > 0 && [
      el("h4", count(items.length, one, many), ending),
      listOf(`erasing ${one}`, items, (text) => el("li.item", text)),
    ];
  return el(
    "div",
    part(texts(found.facts), "fact"),
    part(texts(found.passages), "passage"),
    part(found.sessions, "session"),
    part(found.entities, "entity", "entities"),
    part(found.summaries, "session's summary", "sessions' summaries"),
    found.labels > 0 && el("h4", `The name, in the labels of ${count(found.labels, "record")}`),
    part(texts(freed), "replaced fact", "replaced facts", " may hold again"),
    part(texts(found.restated_by), "fact that says", "facts that say", " the same will stay"),
    part(found.spared, "similar name", "similar names", " will stay"),
  );
}
