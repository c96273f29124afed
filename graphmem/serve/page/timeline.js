// The bars. Only the rows in sight are in the document, and the keyboard moves a cursor over all.

import { $, el, setText, spaced } from "./dom.js";
import { holds } from "./space.js";
import { bounded, currentScene, onDraw, openFact, state, update } from "./state.js";
import { clamp, interval } from "./time.js";

const ROW = 28;
const SPARE_ROWS = 4;
const THINNEST_PX = 4;

const [list, canvas] = [$("rows"), $("canvas")];
let nodes = new Map();
let cursor = null; // the key of the bar that the keyboard is on
let revealed = null;

// An interval keeps its key when a revision moves its end, so the bar is seen to shrink.
const keyOf = (bar) => `bar-${bar.factId}-${bar.validFrom}`;
const standing = (bar, valid) =>
  holds(bar, valid) ? "holds" : valid < bar.validFrom ? "upcoming" : "over";
const SPOKEN = { holds: "holds", upcoming: "not yet", over: "over" };
const quoted = (word) => (/^[\w.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function draw(scene) {
  canvas.style.height = `${scene.rows.length * ROW + 12}px`;
  if (state.fact !== revealed && state.space.loaded) {
    revealed = state.fact;
    const at = locate(scene.rows, (bar) => keyOf(bar) === cursor && bar.factId === state.fact);
    moveTo(scene, at ?? locate(scene.rows, (bar) => bar.factId === state.fact), false);
  }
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
    label.className = row.heading ? "label heading" : "label";
    setText(label, row.heading ?? (row.continued ? "" : spaced(row.topic)));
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
  explainEmpty(scene);
}

function newLabel() {
  return Object.assign(el("div"), { ariaHidden: "true" });
}

function newBar(bar) {
  const node = el("div", el("span", (bar.kind !== "event" && bar.value) || bar.text));
  node.onclick = () => {
    cursor = keyOf(bar);
    openFact(bar.factId);
  };
  return Object.assign(node, { id: keyOf(bar), role: "option" });
}

function paint(node, bar, start, end, scene) {
  const stands = standing(bar, scene.valid);
  node.className = `bar ${stands} ${bar.kind}`;
  node.classList.toggle("open", bar.validTo > scene.to);
  node.classList.toggle("private", bar.visibility === "private");
  node.classList.toggle("cursor", keyOf(bar) === cursor);
  node.classList.toggle("learnt", state.replaying && bar.recordedAt === scene.revision.recordedAt);
  node.style.setProperty("--start", start);
  node.style.setProperty("--length", end - start);
  node.ariaSelected = String(bar.factId === state.fact);
  const during = interval(bar.validFrom, bar.validTo);
  const topic = [bar.subject, spaced(bar.topic)].filter(Boolean).join(", ");
  node.title = `${bar.text}\n${during}`;
  node.ariaLabel = `${topic}: ${bar.value ?? bar.text}, ${during} (${SPOKEN[stands]})`;
}

function explainEmpty({ rows, bars }) {
  const { name, loaded, bars: ever } = state.space;
  let reason = "No facts here yet. Add something, and it appears at once.";
  if (!loaded) reason = "Loading…";
  else if (bars.length) reason = "No fact matches the filter.";
  else if (ever.length) reason = "The store believed nothing at this revision.";
  setText($("empty-reason"), reason);
  setText($("empty-hint"), `graphmem add --text "I like tea." --space ${quoted(name)}`);
  $("empty").hidden = rows.length > 0;
  $("empty-hint").hidden = !loaded || ever.length > 0;
}

/** The row and the place in it of the first bar that passes a test. */
function locate(rows, test) {
  const row = rows.findIndex(({ bars }) => bars.some(test));
  return row < 0 ? null : [row, rows[row].bars.findIndex(test)];
}

function moveTo(scene, at, pan) {
  if (!at) return;
  const [row, bar] = [at[0], scene.rows[at[0]].bars[at[1]]];
  cursor = keyOf(bar);
  list.scrollTop = clamp(list.scrollTop, (row + 1.5) * ROW - list.clientHeight, (row - 1) * ROW);
  if (pan && (bar.validTo <= scene.from || bar.validFrom >= scene.to)) {
    const half = (scene.to - scene.from) / 2;
    update({ range: bounded(bar.validFrom - half, bar.validFrom + half) });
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
    moveTo(scene, laneNear(scene, row + by, Math.sign(by)), true);
  } else if (event.key in along) {
    moveTo(scene, [row, clamp(index + along[event.key], 0, bars.length - 1)], true);
    if (!along[event.key]) openFact(bars[index].factId);
  } else return;
  event.preventDefault();
  update();
});
list.addEventListener("scroll", () => update());
new ResizeObserver(() => update()).observe(list);
$("filter").addEventListener("input", (event) => {
  list.scrollTop = 0;
  update({ filter: event.target.value });
});
onDraw((scene) => {
  if ($("filter").value !== state.filter) $("filter").value = state.filter;
  draw(scene);
});
