// A space as the page holds it: every bar that the store has ever believed, and its revisions.
// A bar is a rectangle: it holds from validFrom to validTo, and is believed from recordedAt to
// expiredAt. Both sliders only pick a point, and the bars that contain it are the answer.

import { call } from "./api.js";

const POLL_MS = 1000;
const collator = new Intl.Collator("en", { numeric: true });
let wake = () => {};

export const believed = (bar, known) => bar.recordedAt <= known && known < bar.expiredAt;
export const holds = (bar, valid) => bar.validFrom <= valid && valid < bar.validTo;

export const emptySpace = (name) => ({
  name,
  loaded: false,
  cursor: "",
  last: 0,
  bars: [],
  wordings: [],
  revisions: [],
});

/** Follows a space until `signal` aborts. Each change gives `onAnswer` a new space object. */
export async function follow(name, signal, onAnswer, onError) {
  const ask = (cursor) =>
    call(`feed/${encodeURIComponent(name)}/bars`, { query: { cursor }, signal });
  let space = emptySpace(name);
  let next = null;
  while (!signal.aborted) {
    try {
      const answer = await (next ?? ask(space.cursor));
      if (signal.aborted) return;
      // The server reads the next part while this one is drawn.
      next = answer.more ? ask(answer.cursor) : null;
      if (!space.loaded || answer.cursor !== space.cursor) {
        space = extended(answer.after ? space : emptySpace(name), answer);
      }
      onAnswer(space, answer.now);
    } catch (error) {
      next = null;
      if (!signal.aborted) onError(error);
    }
    if (!next && !signal.aborted) await pause();
  }
}

/** After a write of the page's own, there is no need to wait. */
export const pollNow = () => wake();

async function pause() {
  do await new Promise((resume) => setTimeout((wake = resume), POLL_MS));
  while (document.hidden);
}

function extended(space, answer) {
  const byId = new Map(space.bars.map((bar) => [bar.id, bar]));
  for (const sent of answer.bars) {
    const [group, topic] = [sent.subjectId ?? "", sent.predicate ?? sent.kind];
    const open = { validTo: Infinity, expiredAt: Infinity };
    byId.set(sent.id, { ...open, openedBy: sent.factId, group, topic, ...sent });
  }
  const wordings = new Map(space.wordings.map((wording) => [wording.id, wording]));
  for (const sent of answer.wordings) {
    // Words that apply from a bar's start are its words before it starts, too.
    const wordsFrom = sent.wordsFrom > sent.validFrom ? sent.wordsFrom : -Number.MAX_VALUE;
    wordings.set(sent.id, { expiredAt: Infinity, ...sent, wordsFrom });
  }
  return {
    name: space.name,
    loaded: !answer.more,
    cursor: answer.cursor,
    last: answer.last,
    bars: inDrawingOrder([...byId.values()]),
    wordings: [...wordings.values()].sort((a, b) => a.wordsFrom - b.wordsFrom),
    revisions: space.revisions.concat(answer.revisions),
  };
}

/** The bars, each in the words of the last of these restatements that is about it. */
export function reworded(bars, wordings) {
  const keyOf = (item) => `${item.audience} ${item.openedBy} ${item.validFrom}`;
  const latest = new Map(wordings.map((wording) => [keyOf(wording), wording]));
  return bars.map((bar) => {
    const { factId, text } = (latest.size && latest.get(keyOf(bar))) || bar;
    return factId === bar.factId ? bar : { ...bar, factId, text };
  });
}

/** The user first and facts with no subject last; within a subject, triples first. */
function inDrawingOrder(bars) {
  const names = new Map(bars.map((bar) => [bar.group, bar.subject]));
  const place = (group) => (!group ? 2 : names.get(group) === "user" ? 0 : 1);
  const groups = [...names.keys()].sort(
    (a, b) => place(a) - place(b) || collator.compare(names.get(a), names.get(b)),
  );
  const rank = new Map(groups.map((group, index) => [group, index]));
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  return bars.sort(
    (a, b) =>
      rank.get(a.group) - rank.get(b.group) ||
      !a.predicate - !b.predicate ||
      compare(a.topic, b.topic) ||
      a.validFrom - b.validFrom ||
      collator.compare(a.text, b.text) ||
      compare(a.factId, b.factId),
  );
}
