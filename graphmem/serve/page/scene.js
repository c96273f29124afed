// What follows from the state: the bars believed, those that hold, those shown, and the time axis.

import { idsNamed, touches } from "./identity.js";
import { rowsOf } from "./rows.js";
import { believed, holds, reworded } from "./space.js";
import { memo, onChange, state } from "./state.js";
import { clamp, EARLIEST, LATEST, SECOND } from "./time.js";

export const onDraw = (draw) => onChange(() => draw(currentScene()));

const VIEWS = ["facts", "search", "context", "sessions", "entities", "refused"];

const stepAt = memo(
  ({ revisions }, known) => revisions.findLastIndex((r) => r.recordedAt <= known) + 1,
);
const wordingsBy = memo(
  ({ wordings }, valid) => wordings.findLastIndex((wording) => wording.wordsFrom <= valid) + 1,
);
const believedAt = memo((space, known, wordings) =>
  reworded(
    space.bars.filter((bar) => believed(bar, known)),
    space.wordings.slice(0, wordings).filter((wording) => believed(wording, known)),
  ),
);
const holdingAt = () => memo((bars, valid) => bars.filter((bar) => holds(bar, valid)));
const [allHolding, listedHolding] = [holdingAt(), holdingAt()];

/** A test of whether some texts have, between them, every word of a filter. */
export function hasWords(filter) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return (...texts) => words.every((word) => texts.join(" ").toLowerCase().includes(word));
}

const filtered = memo((bars, filter, kind) => {
  const passes = hasWords(filter);
  const ofKind = kind ? bars.filter((bar) => bar.kind === kind) : bars;
  return filter ? ofKind.filter((b) => passes(b.subject, b.topic, b.value, b.text)) : ofKind;
});
const ofEntity = memo((bars, id) => bars.filter((bar) => touches(bar, id)));
const entityId = memo((bars, name, id) =>
  id && bars.some((bar) => touches(bar, id)) ? id : (idsNamed(bars, name)[0] ?? ""),
);

const barOf = memo((space, bars, fact) => {
  const { openedBy = fact } = space.wordings.find((wording) => wording.factId === fact) ?? {};
  return bars.find((bar) => bar.factId === fact || bar.openedBy === openedBy);
});
/** The open fact's row is drawn even if the filter leaves it out. */
const rowsFor = memo((bars, passing, chosen) => {
  if (!chosen || passing.includes(chosen)) return rowsOf(passing);
  const kept = new Set(passing);
  return rowsOf(bars.filter((bar) => kept.has(bar) || bar.slot === chosen.slot));
});

const changeTimes = memo((bars) =>
  Float64Array.from(
    bars.flatMap((bar) => [bar.validFrom, bar.validTo]).filter(Number.isFinite),
  ).sort(),
);

/** All that has happened. Unless `whole`, a few far dates are left out so the rest can be read. */
export function fitted(whole) {
  const times = changeTimes(state.space.bars);
  const at = (share) => times[Math.round(share * (times.length - 1))] ?? state.now;
  const marks = [state.now, state.valid ?? state.now];
  const span = (low, high) => [Math.min(at(low), ...marks), Math.max(at(high), ...marks)];
  const [all, most] = [span(0, 1), span(0.1, 0.9)];
  const [from, to] = whole || all[1] - all[0] < 4 * (most[1] - most[0]) ? all : most;
  const length = Math.max(to - from, 60 * SECOND);
  return bounded(from - 0.03 * length, from + 1.14 * length);
}

export function bounded(first, last) {
  const length = Math.round(clamp(last - first, 5 * SECOND, LATEST - EARLIEST));
  const from = Math.round(clamp(first, EARLIEST, LATEST - length));
  return { from, to: from + length };
}

export function currentScene() {
  const { space } = state;
  const usual = space.loaded && !space.bars.length ? "sessions" : "facts";
  const view = VIEWS.includes(state.view) ? state.view : usual;
  const valid = state.valid ?? state.now;
  const step = stepAt(space, state.known ?? Infinity);
  const revision = space.revisions[step - 1];
  const bars = believedAt(space, revision?.recordedAt ?? -Infinity, wordingsBy(space, valid));
  const entity =
    view === "entities" && state.entity ? entityId(bars, state.entity, state.id) : null;
  let passing = bars;
  if (entity !== null) passing = ofEntity(bars, entity);
  else if (view === "facts" || view === "search")
    passing = filtered(bars, state.filter, state.kind);
  const chosen = state.fact ? barOf(space, bars, state.fact) : undefined;
  const zoomed = state.from !== null && state.to !== null;
  const { from, to } = zoomed ? bounded(state.from, state.to) : fitted(false);
  return {
    space,
    view,
    valid,
    step,
    revision,
    bars,
    entity, // the id of the entity in view; "" if no bar names it
    chosen, // the open fact's bar
    holding: allHolding(bars, valid),
    listed: listedHolding(passing, valid),
    rows: rowsFor(bars, passing, chosen),
    from,
    to,
    share: (time) => (time - from) / (to - from),
  };
}
