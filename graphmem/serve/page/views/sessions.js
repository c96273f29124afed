// The conversations and documents, and one of them with the facts kept and refused at each turn.

import { link } from "../address.js";
import { badge, during, factItem, item, listOf, metadataText, note, refusal } from "../cards.js";
import { section, sizeOf, titleOf, toPassage } from "../cards.js";
import { dotted, el, set } from "../dom.js";
import { sessionActions } from "../fixes.js";
import { ifMissing, read, readAll } from "../reads.js";
import { hasWords } from "../scene.js";
import { state } from "../state.js";
import { iso, moment, parse } from "../time.js";

export async function sessionList() {
  const all = await readAll("sessions");
  if (!all.length) return note("No conversation or document had been stored by this moment.");
  const passes = hasWords(state.find);
  const found = all.filter((s) =>
    passes(s.id, s.opening, s.kind, s.author, metadataText(s.metadata)),
  );
  if (!found.length) return note("None matches the filter.");
  return listOf("sessions", found.toReversed(), (session) => {
    const line = item(
      { ...toPassage(session.id), fact: "" },
      titleOf(session),
      session.visibility === "private" && badge("private"),
      dotted(moment(parse(session.document_date)), sizeOf(session)),
    );
    line.firstChild.dataset.session = session.id;
    return line;
  });
}

/**
 * The session at the moment shown. A fact can hold before the words that tell of it, or outlast
 * their edition; then it is the session at a time that has the passage.
 */
async function locate({ session: id, passage, said }) {
  const times = passage ? [state.now, said].filter((time) => time !== null) : [];
  let fallback = null;
  for (const time of [null, ...times]) {
    const at = time === null ? {} : { valid_at: iso(time) };
    const passages = await read("passages", { session_id: id, ...at }).catch(ifMissing);
    if (!passages) continue;
    const found = { time, passages, session: await read("session", { id, ...at }) };
    if (!passage || passages.some((one) => one.id === passage)) return found;
    fallback ??= found;
  }
  return fallback;
}

export async function transcript({ view }) {
  if (!state.session) return note("Choose a conversation or a document.");
  const back = link(".back", { ...toPassage(""), view }, "Back to the list");
  const [found, refused] = await Promise.all([
    locate(state),
    readAll("rejected", { session_id: state.session }),
  ]);
  if (!found) {
    return el("div", back, note("The store has no such conversation or document at this moment."));
  }
  const { time, session, passages } = found;
  const at = passages.findIndex(({ id, turn }) => id === state.passage || `${turn}` === state.turn);
  const about = [moment(parse(session.document_date)), sizeOf(session), session.author];
  const drawFact = time === null ? factItem : factOfAnotherTime;
  const draw = (passage, index) =>
    drawPassage(passage, passages[index - 1], index === at, session, drawFact);
  const article = el(
    `article.${session.kind}`,
    back,
    el("div.top", el("h3", titleOf(session)), sessionActions(session)),
    el(
      "p.quiet",
      dotted(...about, `id ${session.id}`, ...metadataText(session.metadata).split("\n")),
    ),
    time !== null &&
      el(
        "p.aside.valid",
        `That passage is not part of it at the moment chosen, so it is shown as of ${moment(time)}.`,
      ),
    state.passage && at < 0 && el("p.aside", "The passage that the link names is not here."),
    listOf(`session ${session.id}`, passages, draw, at),
    section(
      "Refused, from no one turn",
      refused.filter(({ turn }) => turn === null),
      refusedItem,
    ),
  );
  const reveal = () => article.querySelector(".marked")?.scrollIntoView();
  return set(article, { reveal });
}

/** It was read at another time than the clock's, so its "holds" would mislead. */
const factOfAnotherTime = (fact) =>
  fact.status === "retracted" ? factItem(fact) : item({ fact: fact.id }, fact.text, during(fact));

const refusedItem = (rejection) => el("li.item", refusal(rejection));

function drawPassage(passage, previous, isMarked, { kind }, drawFact) {
  const { turn, role, speaker, text, document_date: said, facts, rejected } = passage;
  const opens = kind === "conversation" && turn !== previous?.turn;
  const credit =
    opens && el("small", el("b", speaker ?? role), ` turn ${turn + 1} · ${moment(parse(said))}`);
  const outcome = el("ul.items", facts.map(drawFact), rejected.map(refusedItem));
  const words = el("div.words", credit, set(el("p", text.trim()), { dir: "auto" }));
  const node = el(
    `li.turn.${role}${opens ? ".opens" : ""}${isMarked ? ".marked" : ""}`,
    words,
    outcome,
  );
  return set(node, { ariaCurrent: isMarked ? "location" : null });
}
