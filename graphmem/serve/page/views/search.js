// Search results: what an agent would be given, what no longer holds, and what was retracted.

import { link } from "../address.js";
import { badge, during, item, note, section, titleOf, toPassage } from "../cards.js";
import { button, dotted, el } from "../dom.js";
import { barsByFact } from "../identity.js";
import { ifMissing, read } from "../reads.js";
import { state } from "../state.js";
import { day, parse } from "../time.js";
import { excerpt, marked, matchesIn, patternOf } from "../words.js";

const MOST_HITS = 20;
const MOST_RETRACTED = 10;
const EXCERPT_CHARS = 220;
const expanded = new Set(); // the ids of the passages that are shown whole

export async function searchResults(scene) {
  const { query } = state;
  if (!query.trim()) return note("Search by meaning and by words, at the moment shown.");
  const pattern = patternOf(query);
  const search = (history) =>
    read("search", { query, history, limit: MOST_HITS, relevant_only: true });
  const [now, ever, struck] = await Promise.all([
    search(false),
    search(true),
    retracted(scene, pattern),
  ]);
  const given = new Set(now.flatMap((hit) => [hit.fact?.id, hit.source_id]));
  const isPast = ({ fact, source_id: id, text }) =>
    fact
      ? /replaced|ended/.test(fact.status) && !given.has(fact.id)
      : !given.has(id) && isStale(text);
  const groups = [
    ["At this moment", now],
    ["No longer true", ever.filter(isPast)],
    ["Retracted", struck],
  ].filter(([, hits]) => hits.length);
  if (!groups.length) return note("Nothing matches at this moment.");
  // A group that has the query's words comes before one that is only near it in meaning.
  const hasWords = ([, hits]) => hits.some(({ text }) => matchesIn(text, pattern));
  groups.sort((a, b) => hasWords(b) - hasWords(a));
  const titles = await titlesOf(groups.flatMap(([, hits]) => hits));
  const draw = (hit) => (hit.fact ? factHit(hit, pattern) : passageHit(hit, pattern, titles));
  return el(
    "div",
    groups.map(([title, hits]) => section(title, hits, draw)),
  );
}

const isStale = (text) => /\[(no longer true|later corrected|earlier edition)\]/.test(text);

/** No search returns a retracted fact, but it once had a bar. */
async function retracted({ space, bars, revision }, pattern) {
  const standing = barsByFact(bars);
  const ids = space.bars
    .filter((bar) => bar.recordedAt <= revision?.recordedAt && !standing.has(bar.factId))
    .map((bar) => ({ id: bar.factId, matches: matchesIn(bar.text, pattern) }))
    .filter(({ matches }) => matches)
    .sort((a, b) => b.matches - a.matches)
    .map(({ id }) => id);
  const asked = [...new Set(ids)].slice(0, MOST_RETRACTED);
  const found = await Promise.all(asked.map((id) => read("why", { fact_id: id }).catch(ifMissing)));
  return found
    .filter((why) => why?.fact.status === "retracted")
    .map(({ fact, reason }) => ({ fact, text: fact.text, reason, path: [] }));
}

async function titlesOf(hits) {
  const ids = new Set(hits.filter(({ fact }) => !fact).map((hit) => hit.session_id));
  const found = await Promise.all([...ids].map((id) => read("session", { id }).catch(ifMissing)));
  return new Map(found.filter(Boolean).map((session) => [session.id, titleOf(session)]));
}

function factHit({ fact, source, reason, path }, pattern) {
  const inSource = source && !matchesIn(fact.text, pattern) && matchesIn(source, pattern);
  return item(
    { ...toPassage(""), view: "search", fact: fact.id },
    [
      marked(fact.text, pattern),
      inSource && el("q", marked(excerpt(source, pattern, EXCERPT_CHARS), pattern)),
    ],
    badge(fact.status),
    dotted(during(fact), reason, path.length > 0 && `by a chain of ${path.length + 1} facts`),
  );
}

function passageHit(hit, pattern, titles) {
  const { text, source_id: id, session_id: session, document_date: said } = hit;
  const words = el("span");
  const show = () => {
    const whole = expanded.has(id);
    const shown = whole ? text : excerpt(text, pattern, EXCERPT_CHARS);
    words.replaceChildren(...marked(shown, pattern));
    words.classList.toggle("whole", whole);
    toggle.textContent = whole ? "Show less" : "Show all";
  };
  const toggle = button(".plain", () => show(expanded.delete(id) || expanded.add(id)));
  toggle.dataset.key = id;
  show();
  const title = el("cite", titles.get(session) ?? session);
  const credit = el("small", dotted(hit.speaker, day(parse(said))), " in ", title);
  const open = link(".item", { ...toPassage(session, id, said), view: "search" }, words, credit);
  return el("li.passage-hit", open, text.length > EXCERPT_CHARS && toggle);
}
