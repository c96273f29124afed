// The writes that the page offers, each through the public route of its name.

import { go } from "./address.js";
import { call, routeOf } from "./api.js";
import { field, openDialog, toast } from "./dialog.js";
import { button, count, el, set } from "./dom.js";
import { erasureReport } from "./erasure.js";
import { toEntity } from "./identity.js";
import { pollNow } from "./space.js";
import { readAgain, state, update } from "./state.js";

const ROLES = ["reader", "writer", "operator"];
const KEPT = "metadata importance rationale alternatives if_forgotten recipient checks".split(" ");

const may = (role) => ROLES.indexOf(state.me?.role) >= ROLES.indexOf(role);

/** The buttons that this token may press, and a line on the rest. Each is [role, label, start]. */
function actions(...offers) {
  const possible = offers.filter(Boolean);
  const buttons = possible.map(
    ([role, label, start]) => may(role) && button(label.startsWith("Erase") ? ".danger" : "", start, label),
  );
  const hints = ROLES.filter((role) => !may(role)).flatMap((role) => {
    const labels = possible.filter(([needed]) => needed === role).map(([, label]) => label);
    const whose = `${role === "operator" ? "an" : "a"} ${role}'s token`;
    return labels.length ? `${labels.join(", ")}: ${whose} is needed.` : [];
  });
  return el("div.actions", buttons, hints.length > 0 && el("small", hints.join(" ")));
}

/** Sends one fix. Sent again after an answer was lost, it still counts once. */
function sender() {
  const space = state.space.name;
  const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
  return async (route, body) => {
    const answer = await call(routeOf(space, route), { body, headers });
    update({ known: null, replaying: false });
    readAgain();
    pollNow();
    return answer;
  };
}

function fix(action, title, body, work, danger) {
  const send = sender();
  const past = state.known !== null && "This changes the store as it is now, not as it was known.";
  const submit = (values) => work(send, values);
  return openDialog({ title, body: [body, past && el("p.known", past)], action, danger, submit });
}

const about = (fact, effect) => [el("blockquote", fact.text), el("p.quiet", effect)];

/** The old sentence will do only if the value alone was wrong, and the sentence does not have it. */
const saysTheSame = (fact, { text, value }) =>
  text === fact.text &&
  (value === fact.value || text.toLowerCase().includes(fact.value?.toLowerCase() ?? ""));

/** Where a sentence last has its value as whole words, or -1. The subject may have them too. */
function placeOfValue({ text, value }) {
  const words = new Intl.Segmenter("en", { granularity: "word" }).segment(text);
  const edges = [...Array.from(words, ({ index }) => index), text.length];
  const isValue = (at) => text.startsWith(value, at) && edges.includes(at + value.length);
  return edges.findLast(isValue) ?? -1;
}

function dateFields({ kind, valid_from: from, valid_to: to }) {
  const date = (label, name, time, placeholder) =>
    field(label, name, { defaultValue: time?.replace("T00:00:00Z", "") ?? "", placeholder });
  return kind === "event"
    ? date("When it happened", "event_date", null, "As before, or a date such as 2024-03-10")
    : [date("True from", "valid_from", from, "Unknown"), date("Until", "valid_to", to, "No end")];
}

function correct(fact) {
  const fields = [
    fact.predicate && field("Right value", "value", { value: fact.value ?? "", required: true }),
    field("Right sentence", "text", { value: fact.text, required: true, rows: 3 }, "textarea"),
    dateFields(fact),
  ];
  const effect = "It was wrong. The right fact takes its place.";
  const form = fix(
    "Correct",
    "Correct this fact",
    [about(fact, effect), fields],
    async (send, { text, value, ...dates }) => {
      // A correction that gives one date inherits none, so it gives all of them or none.
      const isEdited = ([name, date]) => date !== form.elements[name].defaultValue;
      const all = Object.entries(dates);
      const given = all.some(isEdited) ? all.filter(([, date]) => date) : [];
      const values = { text, value, ...Object.fromEntries(given) };
      const onlyDates = given.length > 0 && (!value || value === fact.value);
      if (!onlyDates && saysTheSame(fact, values)) {
        throw new Error("Write the sentence as it should be.");
      }
      const kept = Object.fromEntries(KEPT.map((name) => [name, fact[name]]));
      go({ fact: (await send("remember", { ...kept, ...values, corrects: fact.id })).id });
      return "Corrected.";
    },
  );
  // The sentence follows the value until it is edited by hand.
  const { text, value } = form.elements;
  if (!fact.value || !value) return;
  value.select();
  const at = placeOfValue(fact);
  if (at < 0) return;
  const [before, after] = [fact.text.slice(0, at), fact.text.slice(at + fact.value.length)];
  value.oninput = () => (text.value = before + value.value + after);
  text.oninput = () => (value.oninput = null);
}

function end(fact) {
  const fields = [
    field("When it stopped", "at", { placeholder: "Now, or a date such as 2024-03-10" }),
    field("Outcome", "outcome", { placeholder: "Optional" }),
  ];
  const effect = "It was true, and has stopped being so. It stays in the history.";
  fix("End", "End this fact", [about(fact, effect), fields], async (send, { at, outcome }) => {
    await send("end", { fact_id: fact.id, at: at || null, outcome: outcome || null });
    return "Ended.";
  });
}

function retract(fact) {
  const effect = "It was never true. Views of what was known earlier still show it.";
  const body = [about(fact, effect), field("Reason", "reason", { placeholder: "Optional" })];
  fix("Retract", "Retract this fact", body, async (send, { reason }) => {
    await send("retract", { fact_id: fact.id, reason: reason || null });
    return "Retracted.";
  });
}

function restore(fact) {
  fix("Restore", "Restore this fact", about(fact, "Agents can recall it again."), async (send) => {
    await send("restore", { fact_id: fact.id });
    return "Restored.";
  });
}

function merge(name, others) {
  const into = field("Into", "into", { required: true });
  into.lastChild.setAttribute("list", "entity-names");
  const names = others.map((other) => set(el("option"), { value: other }));
  const body = [
    el("p.quiet", "They are one. Their timelines are joined, under the other's name."),
    into,
    set(el("datalist", names), { id: "entity-names" }),
  ];
  fix("Merge", `Merge ${name}`, body, async (send, values) => {
    await send("merge", { name, into: values.into });
    go(toEntity({ name: values.into }));
    return "Merged.";
  });
}

function unmerge(name, aliases) {
  const which = field("Name to part from it", "name", {}, "select");
  which.lastChild.append(...aliases.map((alias) => new Option(alias, alias)));
  const body = [el("p.quiet", "Each fact returns to the name that it was said of."), which];
  fix("Unmerge", `Unmerge ${name}`, body, async (send, values) => {
    await send("unmerge", values);
    return "Unmerged.";
  });
}

/** Shows the dry run, and erases only if that is still what would go. */
async function erase(what, target, leaving, replaced = []) {
  const route = routeOf(state.space.name, "erase");
  const dryRun = () => call(route, { body: { ...target, dry_run: true } });
  let shown;
  try {
    shown = await dryRun();
  } catch (error) {
    return toast(`Nothing was erased: ${error.message}`);
  }
  const report = el("div.report", erasureReport(shown, replaced));
  const warning = el(
    "p",
    "This goes for good, from every past view too. It cannot be undone. ",
    "What it replaced, corrected or ended can hold again.",
  );
  const work = async (send) => {
    const latest = await dryRun();
    if (JSON.stringify(latest) !== JSON.stringify(shown)) {
      report.replaceChildren(erasureReport((shown = latest), replaced));
      throw new Error("The space has changed. Check the list again; nothing was erased.");
    }
    const { facts, passages } = await send("erase", target);
    update({ fact: "", ...leaving });
    return `Erased ${count(facts.length, "fact")} and ${count(passages.length, "passage")}.`;
  };
  fix("Erase for good", `Erase ${what}`, [warning, report], work, true);
}

export function factActions({ fact, forgotten, replaced, record }) {
  const stands = fact.status !== "retracted";
  return actions(
    stands && ["writer", "Correct", () => correct(fact)],
    fact.status === "current" && ["writer", "End", () => end(fact)],
    stands && ["writer", "Retract", () => retract(fact)],
    stands && forgotten && ["operator", "Restore", () => restore(fact)],
    ["operator", "Erase", () => erase("this fact", { fact_id: fact.id }, {}, replaced)],
    record && ["operator", "Erase record", () => erase(record, { session_id: record }, {})],
  );
}

export const entityActions = ({ name, aliases }, others) =>
  actions(
    ["writer", "Merge", () => merge(name, others)],
    aliases.length > 0 && ["writer", "Unmerge", () => unmerge(name, aliases)],
    ["operator", "Erase", () => erase(name, { entity: name }, { entity: "", id: "", find: "" })],
  );

export const sessionActions = ({ id, kind }) =>
  actions([
    "operator",
    "Erase",
    () => erase(`this ${kind}`, { session_id: id }, { session: "", passage: "", said: null }),
  ]);
