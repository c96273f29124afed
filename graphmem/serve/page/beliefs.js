// How belief changed, from the bars that the store has held and given up.

import { memo } from "./state.js";
import { SECOND } from "./time.js";

/** A change that is recorded as it happens leaves the old value believed for a moment too long. */
const SLACK = 60 * SECOND;

const indexOf = memo((bars) => ({
  byFact: Map.groupBy(bars, (bar) => bar.openedBy),
  byExpiry: Map.groupBy(bars, (bar) => bar.expiredAt),
}));

/** What has been believed of these statements of a fact, oldest first, and each belief once. */
export function beliefsIn(bars, ids) {
  const versions = ids.flatMap((id) => indexOf(bars).byFact.get(id) ?? []);
  const found = [];
  for (const bar of versions.sort((a, b) => a.recordedAt - b.recordedAt)) {
    const same = found.findLast(
      ({ validFrom, validTo, expiredAt }) =>
        validFrom === bar.validFrom && validTo === bar.validTo && expiredAt === bar.recordedAt,
    );
    if (same) same.expiredAt = bar.expiredAt;
    else if (bar.recordedAt < bar.expiredAt) found.push({ ...bar });
  }
  return found;
}

/** The last bar whose place this one took for a time that had already passed, if there is one. */
export function displacedBy(bars, bar) {
  const { byFact, byExpiry } = indexOf(bars);
  return byFact
    .get(bar.openedBy)
    .filter(({ recordedAt }) => recordedAt <= bar.recordedAt)
    .sort((a, b) => a.recordedAt - b.recordedAt)
    .flatMap(({ recordedAt }) => byExpiry.get(recordedAt) ?? [])
    .findLast((old) => {
      const from = Math.max(old.validFrom, bar.validFrom);
      const to = Math.min(old.validTo, bar.validTo, old.expiredAt);
      // A merge gives a value another id, though the fact says what it always said.
      const differs = old.valueId !== bar.valueId && old.openedBy !== bar.openedBy;
      return old.slot === bar.slot && differs && to - from > SLACK;
    });
}
