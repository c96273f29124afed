// Signing in, and opening the space and the view that the address names.

import { go, unreadClocks, viewIn } from "./address.js";
import { call, token } from "./api.js";
import { closeDialog, openDialog } from "./dialog.js";
import { $, dotted, el, setOptions, setText } from "./dom.js";
import { covers, drawNotice } from "./notice.js";
import { emptySpace, follow } from "./space.js";
import { FRESH, readAgain, state, update } from "./state.js";
import "./axis.js";
import "./clocks.js";
import "./desk.js";
import "./header.js";
import "./timeline.js";

let following;

/** Shows one of "sign-in", "notice" and "app". */
function showOnly(shown) {
  for (const id of ["sign-in", "notice", "app"]) $(id).hidden = id !== shown;
  $("tools").hidden = shown === "sign-in";
}

/** Keeps nothing that was read with the last token. */
function leave() {
  following?.abort();
  closeDialog();
  update({ ...FRESH, me: null, space: emptySpace("") });
  readAgain();
  showConnection("Loading");
  $("app").hidden = true;
}

function signOut(reason) {
  leave();
  token.clear();
  showOnly("sign-in");
  document.title = "graphmem";
  setText($("sign-in-error"), reason);
  $("token").focus();
}

function showConnection(text) {
  setText($("connection"), text);
  $("connection").classList.toggle("live", text === "Live");
}

function showNotice(name, status) {
  drawNotice(name, covers(name), state.spaces);
  showOnly("notice");
  showConnection(status);
}

function listSpaces(spaces) {
  update({ spaces });
  const names = new Set([...spaces, state.space.name]);
  setOptions($("space"), new Map([...names].map((name) => [name, name])), state.space.name);
}

function openSpace(name) {
  following?.abort();
  following = new AbortController();
  document.title = `${name} · graphmem`;
  update({ space: emptySpace(name) });
  listSpaces(state.spaces);
  if (!covers(name)) return showNotice(name, "No access");
  showOnly("app");
  showConnection("Loading");
  let failed = false;
  const onAnswer = (space, now) => {
    update({ space, now });
    if (failed) readAgain();
    failed = false;
    if (!space.last) return showNotice(name, "Waiting");
    showOnly("app");
    showConnection(space.loaded ? "Live" : "Loading");
  };
  const onError = (error) => {
    failed = true;
    if (error.status === 401) signOut("This token has expired or been revoked.");
    else showConnection(error.status ? `Retrying: ${error.message}` : "Offline, retrying");
  };
  follow(name, following.signal, onAnswer, onError);
}

async function signIn() {
  if (!token.get()) return signOut("");
  try {
    const [me, spaces] = await Promise.all([call("v1/token"), call("v1/spaces")]);
    setText($("who"), dotted(me.actor, me.role !== me.actor && me.role));
    update({ me, spaces });
  } catch (error) {
    if (error.status === 401) return signOut("This token is unknown, expired or revoked.");
    showOnly("sign-in");
    setText($("sign-in-error"), `Signing in failed: ${error.message}.`);
  }
}

async function openAddress() {
  const place = new URLSearchParams(location.hash.slice(1));
  closeDialog();
  if (place.has("token")) {
    leave();
    token.set(place.get("token"));
    place.delete("token");
    history.replaceState(null, "", `#${place}`);
  }
  if (!state.me) await signIn();
  if (!state.me) return;
  const usual = state.spaces.includes("default") ? "default" : (state.spaces[0] ?? "default");
  const name = place.get("space") || usual;
  update(viewIn(place));
  if (name !== state.space.name) openSpace(name);
  for (const clock of unreadClocks(place)) {
    const body = el("p", `“${place.get(clock)}” is not a time, so that clock shows the present.`);
    openDialog({ title: `The link's ${clock} cannot be read`, body });
  }
}

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token.set($("token").value.trim());
  $("token").value = "";
  openAddress();
};
$("sign-out").onclick = () => signOut("");
$("space").onchange = ({ target }) => {
  go({ ...FRESH, replaying: false, space: emptySpace(target.value) });
  openSpace(target.value);
};
$("space").onfocus = $("space").onpointerenter = () =>
  call("v1/spaces").then(listSpaces, console.warn);
addEventListener("popstate", openAddress);
addEventListener("resize", () => update());
openAddress();
