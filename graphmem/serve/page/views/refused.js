// The candidates that did not become facts, newest first.

import { link } from "../address.js";
import { listOf, note, refusal, toPassage } from "../cards.js";
import { el } from "../dom.js";
import { readAll } from "../reads.js";
import { hasWords } from "../scene.js";
import { state } from "../state.js";
import { moment, parse } from "../time.js";

export async function refusedList() {
  const all = await readAll("rejected");
  if (!all.length) return note("No candidate had been refused by this revision.");
  const passes = hasWords(state.find);
  const found = all.filter(({ text, check, reason }) => passes(text, check, reason));
  if (!found.length) return note("None matches the filter.");
  return listOf("refused", found.toReversed(), (one) => {
    const place = { ...toPassage(one.session_id), view: "refused", turn: String(one.turn ?? "") };
    return el("li", link(".item", place, refusal(one, moment(parse(one.recorded_at)))));
  });
}
