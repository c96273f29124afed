// The time axis: its ticks, the lines of the two clocks, zooming and panning.

import { $, el } from "./dom.js";
import { bounded, currentScene, fitted, onDraw } from "./scene.js";
import { memo, state, update } from "./state.js";
import { clamp, ticks } from "./time.js";

const TICK_PX = 85;
const axis = $("axis");

/** Puts a node so far along its parent. */
export function at(node, share) {
  node.style.left = `${share * 100}%`;
  node.hidden = !(share >= 0 && share <= 1);
  return node;
}

/** A node for each round time that fits in a width: by default, its label. */
export function tickNodes(from, to, width, draw = (t) => el(t.major ? "b" : "span", t.label)) {
  const found = ticks(from, to, Math.max(3, width / TICK_PX));
  return found.map((tick) => at(draw(tick), (tick.time - from) / (to - from)));
}

const drawTicks = memo((from, to, width) => {
  axis.replaceChildren(...tickNodes(from, to, width));
  $("grid").replaceChildren(...tickNodes(from, to, width, () => el("i")));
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
  update(bounded(fixed - (fixed - from) * factor, fixed + (to - fixed) * factor));
}

function pan(pixels) {
  const { from, to } = currentScene();
  const by = (pixels / axis.clientWidth) * (to - from);
  update(bounded(from + by, to + by));
}

$("zoom-in").onclick = () => zoom(1 / 2);
$("zoom-out").onclick = () => zoom(2);
$("fit").onclick = () => update(fitted(true));
axis.onpointerdown = (event) => axis.setPointerCapture(event.pointerId);
axis.onpointermove = (event) => axis.hasPointerCapture(event.pointerId) && pan(-event.movementX);
$("plot").onwheel = (event) => {
  const { left, width } = axis.getBoundingClientRect();
  if (event.ctrlKey || event.metaKey) {
    zoom(2 ** clamp(event.deltaY / 100, -0.5, 0.5), clamp((event.clientX - left) / width, 0, 1));
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    pan(event.deltaX || event.deltaY);
  } else return;
  event.preventDefault();
};
