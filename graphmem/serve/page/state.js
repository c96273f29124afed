// What the page shows, and what follows from it. Every change redraws once, on the next frame.

import { rowsOf } from "./rows.js";
import { believed, emptySpace, holds, reworded } from "./space.js";
import { clamp, EARLIEST, iso, LATEST, SECOND } from "./time.js";

export const FRESH = {
  valid: null, // null follows the present
  known: null, // null follows the latest revision
  range: null, // null lets the time axis choose
  filter: "",
  query: "",
  fact: null,
  tab: "fact",
  replaying: false,
};
export const state = { ...FRESH, space: emptySpace(""), now: Date.now() * 1000 };

const drawers = [];
let frame = 0;

export const onDraw = (draw) => drawers.push(draw);

export function update(changes = {}) {
  Object.assign(state, changes);
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    const scene = currentScene();
    for (const draw of drawers) draw(scene);
  });
}

export const openFact = (fact) => update({ fact, tab: "fact" });

/** Both clocks, as the REST API takes them. */
export const asOf = () => ({
  valid_at: iso(state.valid ?? state.now),
  known_at: state.known === null ? null : iso(state.known),
});

/** Calls `compute` again only when one of its arguments has changed. */
export function memo(compute) {
  let last, result;
  return (...given) => {
    if (!last || given.some((value, index) => value !== last[index])) {
      [last, result] = [given, compute(...given)];
    }
    return result;
  };
}

const believedAt = memo((space, known, wordings) =>
  reworded(
    space.bars.filter((bar) => believed(bar, known)),
    space.wordings.slice(0, wordings).filter((wording) => believed(wording, known)),
  ),
);
const holdingAt = memo((bars, valid) => bars.filter((bar) => holds(bar, valid)));
const rowsFor = memo(rowsOf);
const matching = memo((bars, filter) => {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return bars.filter((bar) => words.every((word) => bar.words.includes(word)));
});
const changeTimes = memo((space) =>
  Float64Array.from(
    space.bars.flatMap((bar) => [bar.validFrom, bar.validTo]).filter(Number.isFinite),
  ).sort(),
);

/** All that has happened. Unless `whole`, a few far dates are left out so the rest can be read. */
export function fitted(whole) {
  const times = changeTimes(state.space);
  const at = (share) => times[Math.round(share * (times.length - 1))] ?? state.now;
  const marks = [state.now, state.valid ?? state.now];
  const span = (low, high) => [Math.min(at(low), ...marks), Math.max(at(high), ...marks)];
  const [all, most] = [span(0, 1), span(0.1, 0.9)];
  const [from, to] = whole || all[1] - all[0] < 4 * (most[1] - most[0]) ? all : most;
  const length = Math.max(to - from, 60 * SECOND);
  return bounded(from - 0.03 * length, from + 1.14 * length);
}

export function bounded(from, to) {
  const length = clamp(to - from, 5 * SECOND, LATEST - EARLIEST);
  const start = clamp(from, EARLIEST, LATEST - length);
  return [start, start + length];
}

export function currentScene() {
  const { space } = state;
  const valid = state.valid ?? state.now;
  const step = space.revisions.findLastIndex((r) => r.recordedAt <= (state.known ?? Infinity)) + 1;
  const revision = space.revisions[step - 1];
  const wordings = space.wordings.findLastIndex((wording) => wording.wordsFrom <= valid) + 1;
  const bars = believedAt(space, revision?.recordedAt ?? -Infinity, wordings);
  const shown = matching(bars, state.filter);
  const [from, to] = state.range ?? fitted(false);
  return {
    valid,
    step,
    revision,
    bars,
    shown,
    holding: holdingAt(bars, valid),
    rows: rowsFor(shown),
    from,
    to,
    share: (time) => (time - from) / (to - from),
  };
}
