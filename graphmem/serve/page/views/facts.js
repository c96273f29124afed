// What holds at the moment shown, as sentences under their subjects.

import { link } from "../address.js";
import { badge, item, listOf, note } from "../cards.js";
import { dotted, el } from "../dom.js";
import { endsOf, toEntity } from "../identity.js";
import { state } from "../state.js";
import { interval } from "../time.js";

export function whatHolds({ listed, holding }) {
  if (!listed.length) return note(...whyNothing(holding));
  return listOf("facts", listed, (bar, index) => {
    const subject = bar.subjectId ? link("", toEntity(endsOf(bar)[0]), bar.subject) : "No subject";
    const opens = bar.group !== listed[index - 1]?.group;
    return [opens ? el("li.heading", subject) : [], line(bar)].flat();
  });
}

function line(bar) {
  const usual = bar.kind === "state" || bar.kind === "preference";
  const people = [
    bar.recipient && `for ${bar.recipient}`,
    bar.takenBy && `taken by ${bar.takenBy}`,
    !usual && bar.author && `by ${bar.author}`,
  ];
  return item(
    { fact: bar.factId },
    bar.text,
    !usual && badge(bar.kind),
    bar.visibility === "private" && badge("private"),
    dotted(interval(bar.validFrom, bar.validTo), ...people),
  );
}

function whyNothing(holding) {
  if (!state.space.loaded) return ["Loading…"];
  if (holding.length) return ["No fact that holds matches the filter."];
  if (state.space.bars.length) return ["Nothing holds at this moment."];
  return ["No facts here yet. ", link("", { view: "sessions" }, "See the conversations.")];
}
