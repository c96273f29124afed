// The bars. Only the rows in sight are in the document, and the keyboard moves a cursor over all.

import { go } from "./address.js";
import { displacedBy } from "./beliefs.js";
import { $, el, set, setText, spaced } from "./dom.js";
import { bounded, currentScene, onDraw } from "./scene.js";
import { holds } from "./space.js";
import { memo, state, update } from "./state.js";
import { clamp, day, interval } from "./time.js";

const ROW = 28;
const SPARE_ROWS = 4;
const THINNEST_PX = 4;

const [list, canvas] = [$("rows"), $("canvas")];
let nodes = new Map();
let cursor = null; // the key of the bar that the keyboard is on

// An interval keeps its key when a revision moves its end, so the bar is seen to shrink.
const keyOf = (bar) => `bar-${bar.factId}-${bar.validFrom}`;
const standing = (bar, valid) =>
  holds(bar, valid) ? "holds" : valid < bar.validFrom ? "upcoming" : "over";
const SPOKEN = { holds: "holds", upcoming: "not yet", over: "over" };

const toTop = memo(() => (list.scrollTop = 0));
/** Brings a fact's bar into sight when the fact is opened, or the bars are first seen. */
const reveal = memo((opener, inSight) => {
  if (!opener || !inSight) return;
  const scene = currentScene();
  const at = locate(scene.rows, (bar) => keyOf(bar) === cursor && bar.openedBy === opener);
  moveTo(scene, at ?? locate(scene.rows, (bar) => bar.openedBy === opener));
});

function draw(scene) {
  canvas.style.height = `${scene.rows.length * ROW + 12}px`;
  toTop(state.filter, state.kind, scene.entity);
  reveal(scene.chosen?.openedBy, state.space.loaded && list.clientHeight > 0);
  const first = Math.max(0, Math.floor(list.scrollTop / ROW) - SPARE_ROWS);
  const rows = scene.rows.slice(first, first + list.clientHeight / ROW + 2 * SPARE_ROWS + 1);
  const thinnest = THINNEST_PX / $("axis").clientWidth;
  const drawn = new Map();
  const place = (key, row, create) => {
    const node = nodes.get(key) ?? canvas.appendChild(create());
    node.style.top = `${row * ROW}px`;
    drawn.set(key, node);
    return node;
  };
  rows.forEach((row, offset) => {
    const label = place(`row-${first + offset}`, first + offset, newLabel);
    label.className = `label ${row.heading ? "heading" : row.continued ? "continued" : ""}`;
    setText(label, (label.title = row.heading ?? spaced(row.topic)));
    let free = -Infinity;
    for (const bar of row.bars) {
      const [start, end] = [bar.validFrom, bar.validTo].map((t) => clamp(scene.share(t), 0, 1));
      const outside = bar.validTo <= scene.from || bar.validFrom >= scene.to;
      const crowded = end < free && !holds(bar, scene.valid);
      if ((outside || crowded) && keyOf(bar) !== cursor) continue;
      free = end + thinnest;
      paint(
        place(keyOf(bar), first + offset, () => newBar(bar)),
        bar,
        start,
        end,
        scene,
      );
    }
  });
  for (const [key, node] of nodes) if (!drawn.has(key)) node.remove();
  nodes = drawn;
  if (nodes.has(cursor)) list.setAttribute("aria-activedescendant", cursor);
  else list.removeAttribute("aria-activedescendant");
  // The heading of the rows in sight stays, when its own row has scrolled away.
  const top = scene.rows[Math.floor(list.scrollTop / ROW)];
  setText($("subject"), (list.scrollTop > 0 && (top?.heading ?? top?.subject)) || "");
  explainEmpty(scene);
}

function newLabel() {
  return set(el("div"), { ariaHidden: "true" });
}

function newBar(bar) {
  const node = el("div", el("span"));
  node.onclick = () => {
    cursor = keyOf(bar);
    go({ fact: bar.factId });
  };
  return set(node, { id: keyOf(bar), role: "option" });
}

function paint(node, bar, start, end, scene) {
  const stands = standing(bar, scene.valid);
  const earlier = displacedBy(scene.space.bars, bar);
  setText(node.firstChild, (bar.kind !== "event" && bar.value) || bar.text);
  node.className = `bar ${stands} ${bar.kind}`;
  node.classList.toggle("revised", Boolean(earlier));
  node.classList.toggle("open", bar.validTo > scene.to);
  node.classList.toggle("private", bar.visibility === "private");
  node.classList.toggle("cursor", keyOf(bar) === cursor);
  node.classList.toggle("learnt", state.replaying && bar.recordedAt === scene.revision.recordedAt);
  node.style.setProperty("--start", start);
  node.style.setProperty("--length", end - start);
  node.ariaSelected = String(bar.openedBy === scene.chosen?.openedBy);
  const during = interval(bar.validFrom, bar.validTo);
  const topic = [bar.subject, spaced(bar.topic)].filter(Boolean).join(", ");
  const once =
    earlier && `Until ${day(earlier.expiredAt)} it said: ${earlier.value ?? earlier.text}`;
  node.title = [bar.text, during, once].filter(Boolean).join("\n");
  node.ariaLabel = `${topic}: ${bar.value ?? bar.text}, ${during} (${SPOKEN[stands]})`;
}

function explainEmpty({ rows, bars }) {
  const { loaded, bars: ever } = state.space;
  let reason = "No facts here yet.";
  if (!loaded) reason = "Loading…";
  else if (bars.length) reason = "No bar matches.";
  else if (ever.length) reason = "The store believed nothing at this revision.";
  setText($("empty"), reason);
  $("empty").hidden = rows.length > 0;
}

/** The row and the place in it of the first bar that passes a test. */
function locate(rows, test) {
  const row = rows.findIndex(({ bars }) => bars.some(test));
  return row < 0 ? null : [row, rows[row].bars.findIndex(test)];
}

function moveTo(scene, at) {
  if (!at) return;
  const [row, bar] = [at[0], scene.rows[at[0]].bars[at[1]]];
  cursor = keyOf(bar);
  list.scrollTop = clamp(list.scrollTop, (row + 1.5) * ROW - list.clientHeight, (row - 1) * ROW);
  if (bar.validTo <= scene.from || bar.validFrom >= scene.to) {
    const half = (scene.to - scene.from) / 2;
    update(bounded(bar.validFrom - half, bar.validFrom + half));
  }
}

/** The lane nearest a row, looking onward first, and its bar at the time shown. */
function laneNear({ rows, valid }, wanted, direction) {
  let row = clamp(wanted, 1, rows.length - 1);
  if (rows[row].heading) row += direction;
  const index = rows[row].bars.findLastIndex((bar) => bar.validFrom <= valid);
  return [row, Math.max(index, 0)];
}

list.addEventListener("keydown", (event) => {
  const scene = currentScene();
  if (!scene.rows.length || event.altKey || event.ctrlKey || event.metaKey) return;
  const at = locate(scene.rows, (bar) => keyOf(bar) === cursor);
  const [row, index] = at ?? laneNear(scene, Math.ceil(list.scrollTop / ROW), 1);
  const { bars } = scene.rows[row];
  const page = Math.floor(list.clientHeight / ROW);
  const down = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: 1e9, Home: -1e9 };
  const along = { ArrowRight: 1, ArrowLeft: -1, Enter: 0, " ": 0 };
  if (event.key in down) {
    const by = at || event.key === "End" || event.key === "Home" ? down[event.key] : 0;
    moveTo(scene, laneNear(scene, row + by, Math.sign(by)));
  } else if (event.key in along) {
    moveTo(scene, [row, clamp(index + along[event.key], 0, bars.length - 1)]);
    if (!along[event.key]) go({ fact: bars[index].factId });
  } else return;
  event.preventDefault();
  update();
});
list.addEventListener("scroll", () => draw(currentScene()));
new ResizeObserver(() => update()).observe(list);
onDraw(draw);
