// The tools at the top: search, and a link that shows someone else the same thing.

import { addressOf, go } from "./address.js";
import { toPassage } from "./cards.js";
import { field, openDialog, toast } from "./dialog.js";
import { $, isNarrow } from "./dom.js";
import { currentScene } from "./scene.js";
import { memo, onChange, readAgain, state } from "./state.js";

$("search").onsubmit = (event) => {
  event.preventDefault();
  go({ ...toPassage(""), view: "search", query: $("query").value, fact: "" });
  readAgain();
  if (isNarrow()) $("desk").scrollIntoView();
};
$("query").onkeydown = (event) => {
  if (event.key !== "ArrowDown" || event.isComposing) return;
  event.preventDefault();
  $("pane").querySelector("a[tabindex='0']")?.focus();
};
const fillSearch = memo((query) => ($("query").value = query));
onChange(() => fillSearch(state.query));

addEventListener("keydown", (event) => {
  const typing = event.target.closest("input:not([type=range]), select, dialog");
  if (event.key !== "/" || typing) return;
  event.preventDefault();
  $("query").select();
});

/** With both clocks and the axis pinned, later writes do not change what it shows. */
function pinnedLink() {
  const { view, valid, revision, from, to } = currentScene();
  const present = state.valid === null && state.known === null;
  const zone = present ? state.presentZone : state.zone;
  // A time still to come, such as the end of today, would let later writes in.
  const known = (state.known ?? Infinity) > state.now ? revision.recordedAt : state.known;
  const pinned = addressOf({ view, valid, zone, known, from, to });
  return `${location.origin}${location.pathname}${pinned}`;
}

$("copy-link").onclick = async () => {
  const value = pinnedLink();
  try {
    await navigator.clipboard.writeText(value);
    toast("Link copied. It pins both clocks, and holds no token.");
  } catch {
    // Over plain HTTP, a browser lends its clipboard only to pages on this machine.
    const body = field("It pins both clocks, and holds no token.", "link", {
      value,
      readOnly: true,
    });
    openDialog({ title: "Copy this link", body }).elements.link.select();
  }
};
onChange(() => ($("copy-link").disabled = !state.space.loaded || !state.space.revisions.length));
