// One fact: what can be done about it, its sources, its versions, and how belief in it changed.

import { go, link } from "../address.js";
import { beliefsIn, displacedBy } from "../beliefs.js";
import { badge, during, factItem, item, metadataText, note, pairs } from "../cards.js";
import { section, toPassage } from "../cards.js";
import { button, dotted, el, set, spaced } from "../dom.js";
import { factActions } from "../fixes.js";
import { endsOf, isLink, toEntity } from "../identity.js";
import { ifMissing, read } from "../reads.js";
import { state } from "../state.js";
import { day, interval, moment, parse } from "../time.js";

const LINKS = {
  replaced: "Replaces",
  replaced_by: "Replaced or ended by",
  restatements: "Also stated as",
  premises: "Derived from",
  extends: "Extends",
};

const origin = ({ record }) =>
  record ? `It is a field of the record ${record}.` : "It was stated directly.";

export const closeFact = () => go({ fact: "" });

export async function factDetails({ space, bars, chosen }) {
  const why = await read("why", { fact_id: state.fact }).catch(ifMissing);
  const close = set(button(".close", closeFact, "×"), { ariaLabel: "Close the fact" });
  if (!why) return el("div", el("div.top", el("span"), close), missing());
  const { fact } = why;
  const stating = [fact, ...why.restatements].map(({ id }) => id);
  const beliefs = beliefsIn(space.bars, stating);
  const versions = bars.filter((bar) => bar.slot === beliefs.at(-1)?.slot);
  // Values that hold side by side, as likes do, are not versions of each other.
  const inTurn = versions.every((bar, n) => !n || versions[n - 1].validTo <= bar.validFrom);
  const earlier = chosen && displacedBy(space.bars, chosen);
  const titles = fact.status === "retracted" ? { ...LINKS, replaced_by: "Struck by" } : LINKS;
  return el(
    "article",
    el("div.top", set(el("h3", fact.text), { dir: "auto" }), close),
    el(
      "p.quiet",
      badge(fact.status),
      why.forgotten && badge("forgotten"),
      fact.visibility === "private" && badge("private"),
      dotted(fact.kind, during(fact)),
    ),
    why.reason && el("p.aside", el("b", "Retracted because: "), why.reason),
    why.forgotten && el("p.aside", "It is forgotten: searches and contexts leave it out."),
    factActions(why),
    el("h4", "Source"),
    why.source_erased && el("p.aside", "Source erased: the turn that said this is gone."),
    !why.source_erased && !why.sources.length && el("p.quiet", origin(why)),
    why.sources.map(source),
    section("This bar once said", earlier ? [earlier] : [], (bar) =>
      belief(bar, bar.value ?? bar.text, { fact: bar.factId }),
    ),
    section("Versions", inTurn && versions.length > 1 ? versions : [], (bar) =>
      item({ fact: bar.factId }, bar.value ?? bar.text, interval(bar.validFrom, bar.validTo)),
    ),
    Object.entries(titles).map(([name, title]) => section(title, why[name], factItem)),
    section("What the store believed, and when", beliefs, (bar) =>
      belief(bar, `True ${interval(bar.validFrom, bar.validTo)}`),
    ),
    el("h4", "Details"),
    pairs(fields(fact, chosen)),
  );
}

function missing() {
  if (state.known === null) return note("The store has no such fact. It may have been erased.");
  const latest = link("", { known: null }, "Go to the latest.");
  return note("The store does not know this fact at this revision. ", latest);
}

function source({ id, text, speaker, role, document_date: said, session_id: session }) {
  const open = link("", toPassage(session, id, said), "Open in its source");
  const credit = el("small", dotted(speaker ?? role, moment(parse(said))), open);
  return el("blockquote", set(el("span", text.trim()), { dir: "auto" }), credit);
}

/** A line that moves Known at to when a bar was believed. */
function belief(bar, text, changes = {}) {
  const believed = el("span.known", `believed ${interval(bar.recordedAt, bar.expiredAt)}`);
  return item({ known: bar.recordedAt, replaying: false, ...changes }, text, believed);
}

function triple({ subject, predicate, value }, bar) {
  if (!bar || !isLink(bar)) return dotted(subject, predicate && spaced(predicate), value);
  const [from, to] = endsOf(bar).map((end) => (end.id ? link("", toEntity(end), end.name) : value));
  return [from, ` · ${spaced(predicate ?? bar.predicate)} · `, to];
}

function fields(fact, bar) {
  const lines = (items, show) => items.map(show).join("\n");
  const period = ({ start, precision }) =>
    `${day(parse(start.slice(0, 10)))} (to the ${precision})`;
  return [
    ["Triple", triple(fact, bar)],
    ["Happens", lines(fact.event_dates, period)],
    ["Said", moment(parse(fact.document_date))],
    ["Recorded", moment(parse(fact.recorded_at))],
    ["Author", fact.author],
    ["Rationale", fact.rationale],
    ["Rejected options", lines(fact.alternatives, (a) => dotted(a.option, a.reason))],
    ["If forgotten", fact.if_forgotten],
    ["For", fact.recipient],
    ["Taken by", fact.taken_by],
    ["Promoted by", fact.promoted_by],
    ["Outcome", fact.outcome],
    ["Checks", lines(fact.checks, (check) => check.question)],
    ["Metadata", metadataText(fact.metadata)],
    ["Confidence", String(fact.confidence)],
    ["Id", fact.id],
  ];
}
