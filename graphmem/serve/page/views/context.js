// What the agent saw: the exact text of `context`, with each item a link to its fact or its turn.

import { go, link } from "../address.js";
import { note, toPassage } from "../cards.js";
import { $, count, dotted, el, number, oneTabStop } from "../dom.js";
import { chainGraph } from "../graph.js";
import { read } from "../reads.js";
import { memo, onChange, readAgain, state } from "../state.js";
import { zoneOf } from "../time.js";

const form = $("ask");
const FIELDS = [...form.elements].map(({ name }) => name).filter(Boolean);
// An item is a line, or a fenced quotation of several. Stored text can forge neither.
const ITEM = /^(\[\d+\] (?:.*<quote>[^]*?<\/quote>)?.*)$/m;

export const contextArguments = () => FIELDS.map((name) => state[name]);

async function ask() {
  const { question, budget, history, standing, during, where } = state;
  const context = await read("context", {
    query: question,
    budget: Number(budget),
    history: history ? history === "true" : null,
    standing: standing !== "false",
    session_id: during || null,
    where: where ? parseWhere(where) : null,
  });
  // Asked about the present, the server chooses the zone. A link that pins the clocks keeps it.
  if (state.valid === null && state.known === null) state.presentZone = zoneOf(context.valid_at);
  return context;
}

function parseWhere(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('write Where as JSON, such as {"app": "chat"}');
  }
}

export async function contextText() {
  if (!state.question.trim()) {
    return note("Ask what an agent was asked, to see the very text that it would be given.");
  }
  const { text, tokens, hits } = await ask();
  const parts = text.split(ITEM).map((part, index) => {
    const hit = index % 2 && hits[parseInt(part.slice(1)) - 1];
    if (!hit) return part;
    const passage = toPassage(hit.session_id, hit.source_id, hit.document_date);
    const [, label, rest] = /^(\[\d+\])([^]*)/.exec(part);
    return link("", hit.fact ? { fact: hit.fact.id } : passage, el("b", label), rest);
  });
  const size = `${number(tokens)} of ${count(Number(state.budget), "token")}`;
  const summary = dotted(size, count(hits.length, "item"), `as ${state.me?.actor} reads it`);
  return el("div", el("p.quiet", summary), oneTabStop(el("pre.context", parts)));
}

/** If the question fails, the text beside the graph says why. */
export async function chains({ bars }) {
  const context = state.question.trim() && (await ask().catch(() => null));
  return context ? chainGraph(context.hits, bars) : note("Chains of facts are drawn here.");
}

form.onsubmit = (event) => {
  event.preventDefault();
  go({ ...Object.fromEntries(new FormData(form)), fact: "" });
  readAgain();
};
const fill = memo((...values) => {
  FIELDS.forEach((name, index) => (form.elements[name].value = values[index]));
  form.querySelector("details").open ||= values.slice(2).some(Boolean);
});
onChange(() => fill(...contextArguments()));
