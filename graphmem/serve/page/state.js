// What the page shows. Every change redraws once, on the next frame.

import { emptySpace } from "./space.js";

/** The part of the state that the address holds, as it is in a space just opened. */
export const FRESH = {
  view: "", // "" lets the space's contents choose
  valid: null, // null follows the present
  zone: "Z", // the offset that `valid` was given in, which decides a context's "today"
  known: null, // null follows the latest revision
  from: null, // the ends of the time axis; null lets it choose
  to: null,
  filter: "", // narrows the facts
  kind: "",
  find: "", // narrows any other list
  fact: "",
  query: "",
  entity: "",
  id: "", // tells apart the entities that share a name
  depth: "1",
  session: "",
  passage: "",
  said: null, // when that passage was said
  turn: "", // stands for its passages, where their ids are not known
  question: "", // this and the rest are the arguments of `context`
  budget: "2000",
  history: "",
  standing: "",
  during: "",
  where: "",
};

export const state = {
  ...FRESH,
  me: null, // the token's actor, role and spaces
  spaces: [],
  space: emptySpace(""),
  now: Date.now() * 1000,
  presentZone: "Z", // the offset in which the server last read the present
  replaying: false,
  attempt: 0, // raised to read again what has been read
};

const listeners = [];
let frame = 0;

export const onChange = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    for (const listener of listeners) listener();
  });
}

export const readAgain = () => update({ attempt: state.attempt + 1 });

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
