// The entity graph at the moment shown, drawn by Cytoscape. Of a large graph it draws the
// surroundings of the selected fact's subject.

import { $, count, setText, spaced } from "./dom.js";
import { holds } from "./space.js";
import { memo, onDraw, openFact, state, update } from "./state.js";
import { clamp } from "./time.js";

const MOST_LINKS = 16;
const MOST_SHRINKING = 1.4;
const LABEL_PX = 44;
const SETTLE_MS = 80;
const FORCES = {
  name: "cose",
  animate: false,
  fit: false,
  idealEdgeLength: 90,
  nodeRepulsion: 900_000,
  gravity: 0.5,
  componentSpacing: 110,
};
const dark = matchMedia("(prefers-color-scheme: dark)");
let graph, laidOut, timer;

const isLink = (bar) => bar.subjectId && bar.predicate && bar.value;
// Two subjects in one city share a node. Two of the same age do not.
const targetOf = (bar) => bar.objectId ?? (/^\P{L}/u.test(bar.value) ? bar.slot : "") + bar.valueId;
const keyOf = (bar) => `${bar.slot} ${bar.valueId}`;
const distinct = (bars) => new Map(bars.map((bar) => [keyOf(bar), bar]));
const short = (text) => (text.length > 20 ? `${text.slice(0, 19)}…` : text);

/** The links nearest a subject, breadth first, and then the others in the timeline's order. */
function around(links, subject) {
  const touching = new Map();
  for (const bar of links) {
    for (const end of [bar.subjectId, targetOf(bar)]) {
      if (touching.has(end)) touching.get(end).push(bar);
      else touching.set(end, [bar]);
    }
  }
  const [chosen, reached] = [new Set(), new Set([subject || links[0]?.subjectId])];
  for (const node of reached) {
    for (const bar of (touching.get(node) ?? []).slice(0, MOST_LINKS - chosen.size)) {
      chosen.add(bar);
      reached.add(bar.subjectId).add(targetOf(bar));
    }
  }
  for (const bar of links) if (chosen.size < MOST_LINKS) chosen.add(bar);
  return distinct([...chosen]);
}

function layOut(links) {
  const nodes = new Map();
  for (const bar of links.values()) {
    nodes.set(targetOf(bar), {
      data: { id: targetOf(bar), name: bar.value, label: short(bar.value) },
    });
  }
  for (const { subjectId: id, subject: name } of links.values()) {
    nodes.set(id, { data: { id, name, label: short(name) }, classes: "subject" });
  }
  const edges = [...links].map(([id, bar]) => ({
    data: { id, source: bar.subjectId, target: targetOf(bar), label: short(spaced(bar.predicate)) },
  }));
  graph.elements().remove();
  graph.add([...nodes.values(), ...edges]);
  // From the same start, a graph of the same shape comes out the same, whatever its values.
  graph.layout({ name: "circle", boundingBox: { x1: 0, y1: 0, w: 500, h: 500 } }).run();
  graph.layout(FORCES).run();
  fit();
}

/** Stretches the layout over the panel, so that labels keep their size where there is room. */
function fit() {
  graph.resize();
  const nodes = graph.nodes();
  if (!nodes.length || !graph.width()) return;
  const scaled = (axis, size) => {
    const all = nodes.map((node) => node.position(axis));
    const [low, high] = [Math.min(...all), Math.max(...all)];
    return all.map((value) => (high - low > 1 ? (value - low) / (high - low) : 0.5) * size);
  };
  const [x, y] = [scaled("x", graph.width() - 110), scaled("y", graph.height() - 48)];
  // How much further apart two nodes must be to clear each other, and their link's label.
  const crowding = (a, i, b, j) => {
    const gap = a.edgesWith(b).length ? LABEL_PX : 4;
    const across = ((a.width() + b.width()) / 2 + gap) / Math.abs(x[i] - x[j]);
    return Math.min(across, (a.height() + gap) / Math.abs(y[i] - y[j]));
  };
  const needs = nodes.map((a, i) => nodes.slice(0, i).map((b, j) => crowding(a, i, b, j)));
  const room = clamp(Math.max(...needs.flat()), 1, MOST_SHRINKING);
  nodes.positions((_, index) => ({ x: x[index] * room, y: y[index] * room }));
  graph.viewport({ zoom: 1 / room, pan: { x: 55, y: 20 } });
}

const show = memo((shown, valid, fact) => {
  const holding = distinct(shown.filter((bar) => isLink(bar) && holds(bar, valid)));
  const subject = holding.size > MOST_LINKS && shown.find((bar) => bar.factId === fact)?.subjectId;
  const links = around([...holding.values()], subject);
  for (const [key, bar] of holding) if (bar.factId === fact) links.set(key, bar);
  const signature = [...links].map(([key, bar]) => key + bar.subject).join();
  if (signature !== laidOut) layOut(links);
  laidOut = signature;
  for (const edge of graph.edges()) {
    const { factId } = links.get(edge.id());
    edge.data({ factId }).toggleClass("chosen", factId === fact);
  }
  const total = count(holding.size, "link");
  setText($("graph-note"), holding.size > links.size ? `${links.size} of ${total}` : total);
  $("graph").ariaLabel = `Entity graph of ${total}. The timeline lists the same facts.`;
});

function style() {
  const computed = getComputedStyle(document.body);
  const color = (name) => computed.getPropertyValue(`--${name}`).trim();
  const text = { label: "data(label)", "font-family": "Inter, sans-serif" };
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = "600 11px Inter, sans-serif";
  const line = (name) => ({ "line-color": color(name), "target-arrow-color": color(name) });
  return Object.entries({
    node: {
      ...text,
      shape: "round-rectangle",
      width: (node) => ruler.measureText(node.data("label")).width + 14,
      height: 21,
      color: color("ink"),
      "font-size": 11,
      "text-valign": "center",
      "background-color": color("wash"),
      "border-color": color("strong-line"),
      "border-width": 1,
    },
    "node.subject": {
      color: color("on-color"),
      "background-color": color("state"),
      "border-width": 0,
      "font-weight": 600,
    },
    edge: {
      ...text,
      ...line("strong-line"),
      width: 1.25,
      color: color("quiet"),
      "font-size": 9.5,
      "text-outline-color": color("card"),
      "text-outline-width": 2,
      "text-rotation": "autorotate",
      "curve-style": "bezier",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.7,
    },
    "edge.chosen": { ...line("state"), width: 2.25, color: color("ink") },
  }).map(([selector, rules]) => ({ selector, style: rules }));
}

onDraw(({ shown, valid }) => {
  clearTimeout(timer);
  if (graph) timer = setTimeout(() => show(shown, valid, state.fact), SETTLE_MS);
});

export async function startGraph() {
  const [{ default: cytoscape }] = await Promise.all([
    import("./vendor/cytoscape/cytoscape.esm.min.js"),
    document.fonts.load("1em Inter"),
  ]);
  graph = cytoscape({ container: $("graph"), style: style(), minZoom: 0.2, maxZoom: 4 });
  graph.autounselectify(true);
  graph.on("tap", "edge", ({ target }) => openFact(target.data("factId")));
  graph.on("tap", "node", ({ target }) => {
    update({ filter: state.filter === target.data("name") ? "" : target.data("name") });
  });
  dark.addEventListener("change", () => graph.style(style()));
  new ResizeObserver(fit).observe($("graph"));
  update();
}
