// One fact: its source passages, its versions, how belief in it changed, and its links.

import { callSpace } from "./api.js";
import { badge, during, factItem, factLink, listOf, note } from "./cards.js";
import { button, dotted, el, spaced } from "./dom.js";
import { asOf, state, update } from "./state.js";
import { day, interval, moment, parse } from "./time.js";

const LINKS = {
  replaced: "Replaces",
  replaced_by: "Replaced or ended by",
  restatements: "Also stated as",
  premises: "Derived from",
  extends: "Extends",
};

const section = (title, items, draw) => items.length > 0 && [el("h4", title), listOf(items, draw)];

export async function details({ bars }, signal) {
  if (!state.fact) return note("Choose a bar to see where the fact came from and how it changed.");
  let why;
  try {
    const query = { fact_id: state.fact, ...asOf() };
    why = await callSpace(state.space.name, "why", { query, signal });
  } catch (error) {
    if (error.status !== 404) throw error;
    return note("The store does not know this fact at this revision.");
  }
  const { fact } = why;
  const stating = [fact, ...why.restatements].map(({ id }) => id);
  const beliefs = state.space.bars
    .filter((bar) => stating.includes(bar.factId) && bar.recordedAt < bar.expiredAt)
    .sort((a, b) => a.recordedAt - b.recordedAt);
  const versions = bars.filter((bar) => bar.slot === beliefs[0]?.slot);
  return el(
    "article",
    el("h3", fact.text),
    el("p.summary", badge(fact.status), dotted(fact.kind, during(fact))),
    section("Source", why.sources, source),
    section("Versions", versions.length > 1 ? versions : [], (bar) =>
      factLink(bar.factId, bar.value ?? bar.text, interval(bar.validFrom, bar.validTo)),
    ),
    ...Object.entries(LINKS).map(([name, title]) => section(title, why[name], factItem)),
    section("What the store believed, and when", beliefs, belief),
    el("h4", "Record"),
    el(
      "dl",
      fields(fact).flatMap(([name, value]) => (value ? [el("dt", name), el("dd", value)] : [])),
    ),
  );
}

function source({ text, speaker, role, document_date: said, session_id: session }) {
  const credit = dotted(speaker ?? role, `said ${moment(parse(said))}`, `session ${session}`);
  return el("li", el("blockquote", el("span", text), el("small", credit)));
}

function belief(bar) {
  const travel = () => update({ known: bar.recordedAt, replaying: false });
  const believed = el("small.known", `believed ${interval(bar.recordedAt, bar.expiredAt)}`);
  const held = el("span", `True ${interval(bar.validFrom, bar.validTo)}`);
  return el("li", button(".item", travel, held, believed));
}

function fields(fact) {
  const lines = (items, show) => items.map(show).join("\n");
  return [
    ["Triple", dotted(fact.subject, fact.predicate && spaced(fact.predicate), fact.value)],
    [
      "Happens",
      lines(fact.event_dates, (p) => `${day(parse(p.start.slice(0, 10)))} (to the ${p.precision})`),
    ],
    ["Said", moment(parse(fact.document_date))],
    ["Recorded", moment(parse(fact.recorded_at))],
    ["Author", fact.author],
    ["Visibility", fact.visibility],
    ["Rationale", fact.rationale],
    ["Rejected options", lines(fact.alternatives, (a) => dotted(a.option, a.reason))],
    ["If forgotten", fact.if_forgotten],
    ["For", fact.recipient],
    ["Taken by", fact.taken_by],
    ["Promoted by", fact.promoted_by],
    ["Outcome", fact.outcome],
    ["Checks", lines(fact.checks, (check) => check.question)],
    ["Metadata", lines(Object.entries(fact.metadata), ([key, value]) => `${key}: ${value}`)],
    ["Confidence", String(fact.confidence)],
    ["Id", fact.id],
  ];
}
