// A part of the page that is drawn from reads: it shows that it is loading, says what went wrong,
// and keeps the reader's place when it is drawn again.

import { button, el } from "./dom.js";
import { freshness } from "./reads.js";
import { readAgain } from "./state.js";

const keyOf = (node) => node.dataset.key ?? node.textContent;

/**
 * Gives `show(topic, inputs, render)`. A new topic starts afresh. The same topic is drawn again in
 * place when its inputs or the moment change, one drawing at a time. A null `render` empties it.
 */
export function region(node) {
  let [topic, inputs, latest, job, drawn] = [null, [], null, null, null];

  function put(content) {
    // Drawing the same again would lose a selection or a click. A long list may differ further down.
    if (content.outerHTML === drawn && !content.querySelector?.(".more")) return;
    drawn = content.outerHTML;
    const focused = node.contains(document.activeElement) && document.activeElement;
    node.replaceChildren(content);
    if (!focused || focused === node) return;
    const same = [...node.querySelectorAll("a, button")].find((n) => keyOf(n) === keyOf(focused));
    (same ?? node).focus({ preventScroll: true });
  }

  async function draw() {
    const mine = (job = {});
    node.ariaBusy = "true";
    for (let render; render !== latest;) {
      render = latest;
      const content = await Promise.resolve().then(render).catch(failure);
      if (job !== mine) return;
      const first = node.querySelector(":scope > .loading");
      put(content);
      if (first) content.reveal?.();
      node.dispatchEvent(new Event("drawn", { bubbles: true }));
    }
    job = null;
    node.ariaBusy = "false";
  }

  return (newTopic, given, render) => {
    const [name, newInputs] = [JSON.stringify(render && newTopic), [freshness(), ...given]];
    if (name === topic && newInputs.every((input, index) => input === inputs[index])) return;
    if (name !== topic || node.querySelector(":scope > .failed")) {
      job = null;
      put(render ? el("p.remark.loading", "Loading…") : "");
    }
    [topic, inputs, latest] = [name, newInputs, render];
    if (render && !job) draw();
  };
}

function failure(error) {
  if (error instanceof TypeError) reportError(error); // A fault of the page, not of the server.
  const message = el("p.error", `This could not be loaded: ${error.message}.`);
  return el("div.remark.failed", message, button("", readAgain, "Try again"));
}
