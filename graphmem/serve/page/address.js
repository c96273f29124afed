// The address holds the whole view. `go` adds a step for Back; `update` amends the present step.

import { el, set } from "./dom.js";
import { FRESH, memo, onChange, state, update } from "./state.js";
import { iso, parse, zoneOf } from "./time.js";

const SETTLE_MS = 300;
const TIMES = { valid: "valid_at", known: "known_at", from: "from", to: "to", said: "said" };
const KEYS = Object.keys(FRESH).filter((key) => key !== "zone");
let timer;

/** Only the keys of FRESH are written, so the token never is. */
export function addressOf(changes = {}) {
  const view = { ...state, ...changes };
  const place = new URLSearchParams({ space: view.space.name });
  for (const key of KEYS.filter((key) => view[key] !== FRESH[key])) {
    if (key in TIMES) place.set(TIMES[key], iso(view[key], key === "valid" ? view.zone : "Z"));
    else place.set(key, view[key]);
  }
  return `#${place}`;
}

export function viewIn(place) {
  const read = (key) => (key in TIMES ? parse(place.get(TIMES[key])) : place.get(key));
  const entries = KEYS.map((key) => [key, read(key) ?? FRESH[key]]);
  return { ...Object.fromEntries(entries), zone: zoneOf(place.get("valid_at")), replaying: false };
}

/** The clocks in an address that cannot be read. The present must not pass for what they meant. */
export const unreadClocks = (place) =>
  ["valid_at", "known_at"].filter((name) => place.get(name) && parse(place.get(name)) === null);

function amend() {
  clearTimeout(timer);
  if (state.me) history.replaceState(null, "", addressOf());
}

export function go(changes) {
  amend();
  if (addressOf(changes) !== addressOf()) history.pushState(null, "", addressOf(changes));
  update(changes);
}

/** A real link to another view, which can also be copied or opened in a new tab. */
export function link(selector, changes, ...children) {
  const node = set(el(`a${selector}`, ...children), { href: "#" });
  node.dataset.key = JSON.stringify(changes);
  if (changes.fact) node.dataset.fact = changes.fact;
  node.onpointerenter = node.onfocus = () => (node.href = addressOf(changes));
  node.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return node;
}

// Browsers limit how often the address may change, and a slider would pass that limit.
const amendSoon = memo(() => {
  clearTimeout(timer);
  timer = setTimeout(amend, SETTLE_MS);
});
onChange(() => amendSoon(addressOf()));
addEventListener("popstate", () => clearTimeout(timer));
