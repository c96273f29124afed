// Reads of the public REST routes, at the moment shown. Answers are kept until something changes.

import { call, routeOf } from "./api.js";
import { currentScene } from "./scene.js";
import { memo, state } from "./state.js";
import { iso } from "./time.js";

const PAGE = 10_000;
const answersFor = memo(() => new Map());

/** Changes whenever a read might give another answer. */
export function freshness() {
  const { space, valid, zone, known, attempt } = state;
  const cursor = space.loaded && space.cursor;
  // The count changes when the present passes the start or the end of a fact.
  const holding = space.loaded && currentScene().holding.length;
  return JSON.stringify([space.name, cursor, holding, valid, zone, known, attempt]);
}

/** With neither clock set it names neither, as an agent would. */
function clocks() {
  const { valid, zone, known, now } = state;
  if (valid === null && known === null) return {};
  return { valid_at: iso(valid ?? now, zone), known_at: known === null ? null : iso(known) };
}

export function read(route, given = {}) {
  const [answers, key] = [answersFor(freshness()), JSON.stringify([route, given])];
  if (!answers.has(key)) {
    const answer = whole(routeOf(state.space.name, route), { ...clocks(), ...given });
    answer.catch(() => answers.delete(key));
    answers.set(key, answer);
  }
  return answers.get(key);
}

/** All the items of a paged route. */
export const readAll = (route, given) => read(route, { ...given, limit: PAGE });

/** For a read's `catch`: null for what the store does not have. */
export function ifMissing(error) {
  if (error.status === 404) return null;
  throw error;
}

async function whole(path, given) {
  let answer = await call(path, "query" in given ? { body: given } : { query: given });
  if (!answer.items) return answer;
  const items = answer.items;
  while (answer.next_cursor) {
    answer = await call(path, { query: { ...given, cursor: answer.next_cursor } });
    items.push(...answer.items);
  }
  return items;
}
