// The desk under the clocks: its tabs and filters, and what each view draws in each region.

import { link } from "./address.js";
import { note, toPassage } from "./cards.js";
import { $, isNarrow, number, set, setOptions } from "./dom.js";
import { entityGraph } from "./graph.js";
import { region } from "./region.js";
import { currentScene, onDraw } from "./scene.js";
import { memo, state, update } from "./state.js";
import { chains, contextArguments, contextText } from "./views/context.js";
import { entityDetails, entityList } from "./views/entities.js";
import { closeFact, factDetails } from "./views/fact.js";
import { whatHolds } from "./views/facts.js";
import { refusedList } from "./views/refused.js";
import { searchResults } from "./views/search.js";
import { sessionList, transcript } from "./views/sessions.js";

// A view's layout (see layout.css), what draws each of its regions, and what its filter sets.
const BARS = { layout: "bars", graph: entityGraph };
const READER = { layout: "reader", reader: transcript };
const VIEWS = {
  facts: { title: "What holds", ...BARS, pane: whatHolds, filter: "filter" },
  search: { title: "Search", ...BARS, pane: searchResults, filter: "filter" },
  context: { title: "What the agent saw", layout: "context", pane: contextText, graph: chains },
  sessions: { title: "Sources", ...READER, pane: sessionList, filter: "find" },
  entities: { title: "Entities", ...BARS, pane: entityList, filter: "find" },
  refused: { title: "Refused", ...READER, pane: refusedList, filter: "find" },
};
const ONE_ENTITY = { title: "Entity", layout: "entity", pane: entityDetails, graph: entityGraph };
const ONE_HIT = { title: "Search", ...READER, pane: searchResults };
const [pane, reader, graph, fact] = ["pane", "reader", "graph", "fact"].map((id) => region($(id)));

function viewOf({ view, entity }) {
  if (entity !== null) return ONE_ENTITY;
  return view === "search" && state.session ? ONE_HIT : VIEWS[view];
}

const noFact = () => note("Choose a fact to see where it came from, and to fix it.");

function drawRegions(scene) {
  const view = viewOf(scene);
  const draw = (render) => (render && !$("app").hidden ? () => render(currentScene()) : null);
  const asked = {
    search: state.query,
    context: contextArguments(),
    entities: state.entity && [state.entity, state.id],
  };
  const topic = [state.space.name, scene.view, asked[scene.view]];
  const { bars, entity } = scene;
  pane(topic, [bars, state.filter, state.kind, state.find, state.depth], draw(view.pane));
  const place = [state.space.name, state.session, state.passage, state.turn];
  reader(place, [scene.view], draw(view.reader));
  const centre = [scene.chosen, entity, state.depth, state.filter, state.kind];
  graph(topic, [bars, ...centre, $("graph").clientWidth], draw(view.graph));
  fact([state.space.name, state.fact], [bars], draw(state.fact ? factDetails : noFact));
}

const kindsIn = memo((holding, chosen) => {
  const groups = Object.groupBy(holding, (bar) => bar.kind);
  const kinds = [...new Set([...Object.keys(groups), chosen])].filter(Boolean).sort();
  const label = (kind) => `${kind} (${number(groups[kind]?.length ?? 0)})`;
  return new Map([["", "All kinds"], ...kinds.map((kind) => [kind, label(kind)])]);
});

function drawToolbar(scene) {
  const { title, filter } = viewOf(scene);
  $("pane").ariaLabel = title;
  for (const tab of $("tabs").children) {
    tab.ariaCurrent = tab.dataset.view === scene.view ? "page" : null;
  }
  $("filters").hidden = !filter;
  $("kind").hidden = filter !== "filter";
  if (filter && $("filter").value !== state[filter]) $("filter").value = state[filter];
  setOptions($("kind"), kindsIn(scene.holding, state.kind), state.kind);
}

/** Marks the links to what is open, wherever they are, without drawing their lists again. */
function markOpen() {
  for (const node of $("desk").querySelectorAll("[data-fact], [data-session]")) {
    const isOpen = node.dataset.fact === state.fact || node.dataset.session === state.session;
    node.ariaCurrent = isOpen ? "true" : null;
  }
}

let [openFact, opener] = ["", null];
/** A fact takes the focus as it opens and gives it back, except from the bars, which keep it. */
function followFact(id, focused, wasInside) {
  if (id === openFact) return;
  openFact = id;
  if (!id && wasInside) {
    const again = [...$("desk").querySelectorAll("a")].find((a) => a.dataset.key === opener);
    (again ?? $("pane")).focus();
  } else if (id && focused !== $("rows") && !wasInside) {
    opener = focused.dataset.key;
    $("fact").focus({ preventScroll: true });
  }
}

/** What a link leads to must come into sight, and the focus must not be left on what has gone. */
let arrived = false;
const followPlace = memo((view, query, question, entity, session) => {
  const target = session && $("reader").checkVisibility() ? $("reader") : $("pane");
  const focused = document.activeElement;
  const left =
    focused === document.body || !focused.checkVisibility() || $("fact").contains(focused);
  if (arrived && left) target.focus({ preventScroll: true });
  if (isNarrow() && (arrived || view !== "facts")) $("desk").scrollIntoView();
  arrived = true;
});

onDraw((scene) => {
  const [{ dataset, classList }, focused] = [$("desk"), document.activeElement];
  const wasInside = $("fact").contains(focused); // Drawing takes it out of the document.
  set(dataset, { view: scene.view, layout: viewOf(scene).layout });
  classList.toggle("reading", Boolean(state.session));
  classList.toggle("with-fact", Boolean(state.fact));
  drawToolbar(scene);
  drawRegions(scene);
  markOpen();
  if ($("app").hidden) return;
  followPlace(scene.view, state.query, state.question, state.entity, state.session);
  followFact(state.fact, focused, wasInside);
});

for (const [view, { title }] of Object.entries(VIEWS)) {
  const tab = $("tabs").appendChild(link("", { ...toPassage(""), view, find: "" }, title));
  tab.dataset.view = view;
}
$("desk").addEventListener("drawn", markOpen);
$("filter").oninput = ({ target }) => update({ [viewOf(currentScene()).filter]: target.value });
$("kind").onchange = ({ target }) => update({ kind: target.value });
addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && state.fact && !target.closest("dialog, input, select")) closeFact();
});
