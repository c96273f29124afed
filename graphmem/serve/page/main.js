// Signing in, choosing a space, and keeping the address bar in step so that a view can be shared.

import { call, token } from "./api.js";
import "./axis.js";
import "./clocks.js";
import { $, dotted, setText } from "./dom.js";
import { startGraph } from "./graph.js";
import "./panel.js";
import { emptySpace, follow } from "./space.js";
import { FRESH, memo, onDraw, state, update } from "./state.js";
import { iso, parse } from "./time.js";
import "./timeline.js";

const ADDRESS_MS = 300;
let following, graphStarted, addressTimer;

function showApp(shown) {
  $("app").hidden = $("tools").hidden = !shown;
  $("sign-in").hidden = shown;
}

function signOut(reason) {
  following?.abort();
  token.clear();
  update({ ...FRESH, space: emptySpace("") });
  showApp(false);
  setText($("sign-in-error"), reason);
  $("token").focus();
}

function showConnection(text) {
  setText($("connection"), text);
  $("connection").classList.toggle("live", text === "Live");
}

function openSpace(name, view = {}) {
  following?.abort();
  following = new AbortController();
  $("query").value = "";
  document.title = `${name} · graphmem`;
  update({ ...FRESH, ...view, space: emptySpace(name) });
  showConnection("Loading");
  const onAnswer = (space, now) => {
    showConnection(space.loaded ? "Live" : "Loading");
    update({ space, now });
  };
  const onError = (error) => {
    if (error.status === 401) signOut("This token has been revoked.");
    else showConnection(error.status ? `Retrying: ${error.message}` : "Offline, retrying");
  };
  follow(name, following.signal, onAnswer, onError);
}

function listSpaces(names, chosen) {
  const all = [...new Set([...names, chosen])];
  const select = $("space");
  if (String(all) !== String([...select.options].map((option) => option.value))) {
    select.replaceChildren(...all.map((name) => new Option(name, name)));
  }
  select.value = chosen;
}

async function start() {
  const asked = new URLSearchParams(location.hash.slice(1));
  if (asked.has("token")) {
    token.set(asked.get("token"));
    asked.delete("token");
    history.replaceState(null, "", `#${asked}`);
  }
  if (!token.get()) return signOut("");
  let me, names;
  try {
    [me, names] = await Promise.all([call("v1/token"), call("v1/spaces")]);
  } catch (error) {
    if (error.status === 401) return signOut("This token is unknown or has been revoked.");
    showApp(false);
    return setText($("sign-in-error"), `The server cannot be reached: ${error.message}`);
  }
  const wanted = asked.get("space");
  const first = names.includes("default") ? "default" : (names[0] ?? "default");
  const name = wanted && (me.spaces?.includes(wanted) ?? true) ? wanted : first;
  setText($("who"), dotted(me.actor, me.role !== me.actor && me.role));
  listSpaces(names, name);
  showApp(true);
  const [valid, known] = [parse(asked.get("valid_at")), parse(asked.get("known_at"))];
  openSpace(name, { valid, known, fact: asked.get("fact") });
  graphStarted ??= startGraph();
}

const writeAddress = memo((space, valid, known, fact) => {
  const place = new URLSearchParams({ space });
  if (valid !== null) place.set("valid_at", iso(valid));
  if (known !== null) place.set("known_at", iso(known));
  if (fact) place.set("fact", fact);
  clearTimeout(addressTimer);
  if (space)
    addressTimer = setTimeout(() => history.replaceState(null, "", `#${place}`), ADDRESS_MS);
});
onDraw(() => writeAddress(state.space.name, state.valid, state.known, state.fact));

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token.set($("token").value.trim());
  $("token").value = "";
  start();
};
$("sign-out").onclick = () => signOut("");
$("space").onchange = (event) => openSpace(event.target.value);
$("space").onfocus = $("space").onpointerenter = () =>
  call("v1/spaces").then((names) => listSpaces(names, state.space.name), console.warn);
addEventListener("hashchange", start);
start();
