// The time axis: its ticks, the lines of the two clocks, zooming and panning.

import { $, el } from "./dom.js";
import { bounded, currentScene, fitted, memo, onDraw, state, update } from "./state.js";
import { clamp, ticks } from "./time.js";

const TICK_PX = 85;
const axis = $("axis");

function at(node, share) {
  node.style.left = `${share * 100}%`;
  node.hidden = !(share >= 0 && share <= 1);
  return node;
}

const drawTicks = memo((from, to, width) => {
  const found = ticks(from, to, Math.max(2, width / TICK_PX));
  const share = (tick) => (tick.time - from) / (to - from);
  axis.replaceChildren(...found.map((t) => at(el(t.major ? "b" : "span", t.label), share(t))));
  $("grid").replaceChildren(...found.map((tick) => at(el("i"), share(tick))));
});

onDraw(({ from, to, share, valid }) => {
  drawTicks(from, to, axis.clientWidth);
  at($("valid-line"), share(valid));
  at($("known-line"), state.known === null ? -1 : share(state.known));
});

/** Scales the axis about a point on it, by default the "true at" line. */
function zoom(factor, about) {
  const { from, to, share, valid } = currentScene();
  const fixed = from + (about ?? clamp(share(valid), 0, 1)) * (to - from);
  update({ range: bounded(fixed - (fixed - from) * factor, fixed + (to - fixed) * factor) });
}

function pan(pixels) {
  const { from, to } = currentScene();
  const by = (pixels / axis.clientWidth) * (to - from);
  update({ range: bounded(from + by, to + by) });
}

$("zoom-in").onclick = () => zoom(1 / 2);
$("zoom-out").onclick = () => zoom(2);
$("fit").onclick = () => update({ range: fitted(true) });
axis.onpointerdown = (event) => axis.setPointerCapture(event.pointerId);
axis.onpointermove = (event) => axis.hasPointerCapture(event.pointerId) && pan(-event.movementX);
axis.closest(".plot").onwheel = (event) => {
  const { left, width } = axis.getBoundingClientRect();
  if (event.ctrlKey || event.metaKey) {
    zoom(2 ** clamp(event.deltaY / 100, -0.5, 0.5), clamp((event.clientX - left) / width, 0, 1));
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    pan(event.deltaX || event.deltaY);
  } else return;
  event.preventDefault();
};
