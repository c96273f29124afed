// Which entity is at each end of a bar. The ids are after merges, so no name is compared.

import { memo } from "./state.js";

const LONGEST_NAME = 100;

export const isLink = (bar) => Boolean(bar.subjectId && bar.predicate && bar.value);

/** Two subjects in one city share a node. Two of the same age do not, so that value has no id. */
export function targetOf(bar) {
  if (!isLink(bar)) return undefined;
  const isName = /^\p{L}/u.test(bar.value) && bar.value.length <= LONGEST_NAME;
  return bar.objectId ?? (isName ? bar.valueId : undefined);
}

export const touches = (bar, id) => bar.subjectId === id || targetOf(bar) === id;

export const endsOf = (bar) => [
  { id: bar.subjectId, name: bar.subject },
  { id: targetOf(bar), name: bar.object ?? bar.value },
];

/** The entities that these bars call by a name. Usually there is one. */
export function idsNamed(bars, name) {
  const same = (other) => other?.toLowerCase() === name.toLowerCase();
  const ids = new Set();
  for (const bar of bars) {
    if (same(bar.subject)) ids.add(bar.subjectId);
    if (same(bar.object) || same(bar.value)) ids.add(targetOf(bar));
  }
  return [...ids].filter(Boolean);
}

export const barsByFact = memo((bars) => {
  const found = new Map();
  for (const bar of bars) found.set(bar.openedBy, bar).set(bar.factId, bar);
  return found;
});

/** The change of state that opens an entity. */
export const toEntity = ({ name, id = "" }) => ({
  view: "entities",
  entity: name,
  id,
  depth: "1",
  fact: "",
  from: null,
  to: null,
});
