// The tabs beside the timeline: a fact, search, open handoffs and hazards, rejected candidates.

import { callSpace } from "./api.js";
import { badge, factItem, listOf, note, openItems, plainItem } from "./cards.js";
import { details } from "./details.js";
import { $, dotted, el, setText } from "./dom.js";
import { asOf, memo, onDraw, state, update } from "./state.js";
import { day, parse } from "./time.js";

const SETTLE_MS = 120;
const content = $("content");
const tabs = [...$("tabs").children];
let rejections = [];

/** Runs a task once its calls have paused, and abandons the one before. */
function latestOnly() {
  let timer, controller;
  return (task, delay) => {
    clearTimeout(timer);
    controller?.abort();
    const { signal } = (controller = new AbortController());
    timer = setTimeout(() => task(signal), delay);
  };
}

async function search(_, signal) {
  if (!state.query.trim()) return note("Search by meaning and by words, at the moment shown.");
  const body = { query: state.query, limit: 20, history: true, ...asOf() };
  const hits = await callSpace(state.space.name, "search", { body, signal });
  if (!hits.length) return note("Nothing matches at this moment.");
  return listOf(hits, ({ fact, text, document_date: said }) =>
    fact ? factItem(fact) : plainItem(text, badge("passage"), `said ${day(parse(said))}`),
  );
}

const rejectedBy = ({ revision }) => rejections.filter((r) => r.time <= revision?.recordedAt);
const ofKind = ({ holding }, kind) => holding.filter((bar) => bar.kind === kind);

function rejected(scene) {
  const items = rejectedBy(scene).reverse();
  if (!items.length) return note("No candidate had been rejected by this revision.");
  return listOf(items, ({ text, check, reason, session_id: session }) =>
    plainItem(text, badge(check), dotted(reason, session && `session ${session}`)),
  );
}

const VIEWS = {
  fact: details,
  search,
  handoff: (scene) => openItems(ofKind(scene, "handoff"), "handoff"),
  hazard: (scene) => openItems(ofKind(scene, "hazard"), "hazard"),
  rejected,
};

const rejectionsTask = latestOnly();
const forgetRejections = memo(() => (rejections = []));
const loadRejections = memo((space) =>
  rejectionsTask(async (signal) => {
    const found = [];
    try {
      for (let cursor; space.last && cursor !== null;) {
        const page = await callSpace(space.name, "rejected", {
          query: { limit: 10_000, cursor },
          signal,
        });
        found.push(...page.items.map((item) => ({ ...item, time: parse(item.recorded_at) })));
        cursor = page.next_cursor;
      }
    } catch {
      return; // The connection's status says why, and the next revision asks again.
    }
    rejections = found;
    update();
  }, SETTLE_MS),
);

const contentTask = latestOnly();
let [drawnTopic, drawnText] = [];

function drawContent(scene) {
  const topic = [state.space.name, state.tab, state.fact, state.query].join("\n");
  const draw = async (signal) => {
    let node;
    try {
      node = await VIEWS[state.tab](scene, signal);
    } catch (error) {
      node = el("p.error", `This could not be loaded: ${error.message}`);
    }
    // Redrawing the same thing would only lose the reader's place.
    if (signal.aborted || (topic === drawnTopic && node.textContent === drawnText)) return;
    if (content.contains(document.activeElement)) content.focus({ preventScroll: true });
    content.replaceChildren(node);
    if (topic !== drawnTopic) content.scrollTop = 0;
    [drawnTopic, drawnText] = [topic, node.textContent];
  };
  contentTask(draw, topic === drawnTopic ? SETTLE_MS : 0);
}

let latestScene;
const drawOnChange = memo(() => drawContent(latestScene));

onDraw((scene) => {
  const { space, tab, fact, query, valid, known } = state;
  forgetRejections(space.name, space.epoch);
  loadRejections(space);
  const counts = {
    handoff: ofKind(scene, "handoff").length,
    hazard: ofKind(scene, "hazard").length,
    rejected: rejectedBy(scene).length,
  };
  for (const node of tabs) {
    const name = node.dataset.tab;
    node.ariaSelected = String(name === tab);
    node.tabIndex = name === tab ? 0 : -1;
    if (name in counts) setText(node.lastChild, counts[name].toLocaleString("en"));
  }
  content.setAttribute("aria-labelledby", `tab-${tab}`);
  latestScene = scene;
  drawOnChange(space, tab, fact, query, valid, known, scene.holding.length, counts[tab]);
});

for (const [index, node] of tabs.entries()) {
  node.onclick = () => update({ tab: node.dataset.tab });
  node.onkeydown = ({ key }) => {
    const to = { ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: -1 }[key];
    if (to === undefined) return;
    tabs.at(to % tabs.length).focus();
    tabs.at(to % tabs.length).click();
  };
}
$("search").onsubmit = (event) => {
  event.preventDefault();
  update({ query: $("query").value, tab: "search" });
};
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input:not([type=range]), select")) return;
  event.preventDefault();
  $("query").select();
});
