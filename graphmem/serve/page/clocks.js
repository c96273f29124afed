// The two sliders, replay, and the sentence that says what they ask.

import { $, count, dotted, el, setText } from "./dom.js";
import { currentScene, memo, onDraw, state, update } from "./state.js";
import { day, moment, parse, stamp } from "./time.js";

const STEP_MS = 800;
const REPLAY_MS = 30_000;
const FASTEST_STEP_MS = 50;
const [known, valid] = [$("known"), $("valid")];
let timer;

/** Step 0 is before the first revision. The last step follows live writes. */
function knownAt(step) {
  const { revisions } = state.space;
  if (step >= revisions.length) return null;
  return step ? revisions[step - 1].recordedAt : revisions[0].recordedAt - 1;
}

/** A revision a step, or several when there are too many to watch. */
function replay(step) {
  const total = state.space.revisions.length;
  const delay = Math.min(STEP_MS, Math.max(FASTEST_STEP_MS, REPLAY_MS / total));
  const next = () =>
    state.replaying && replay(step + Math.ceil((total * delay) / REPLAY_MS - 1e-9));
  update({ known: knownAt(step), replaying: step < total });
  clearTimeout(timer);
  timer = setTimeout(next, delay);
}

$("replay").onclick = () => {
  if (state.replaying) update({ replaying: false });
  else replay(state.known === null ? 1 : currentScene().step + 1);
};
$("latest").onclick = () => update({ known: null, replaying: false });
$("now").onclick = () => update({ valid: null, range: null });
known.oninput = () => update({ known: knownAt(known.valueAsNumber), replaying: false });
valid.oninput = () => {
  const { from, to } = currentScene();
  const time = Math.round(from + (valid.valueAsNumber / valid.max) * (to - from));
  update({ valid: time, range: [from, to] });
};

function onTyped(input, apply) {
  input.oninput = () => {
    input.dataset.typing = "";
    input.setCustomValidity("");
  };
  input.onblur = () => {
    delete input.dataset.typing;
    input.setCustomValidity("");
    update();
  };
  input.onchange = () => {
    const time = parse(input.value);
    if (time === null) {
      input.setCustomValidity("Write a date like 2024-03-10 or 2024-03-10 14:30.");
      input.reportValidity();
    } else {
      delete input.dataset.typing;
      apply(time);
    }
  };
}
onTyped($("known-time"), (time) => update({ known: time, replaying: false }));
onTyped($("valid-time"), (time) => update({ valid: time, range: null }));

function showTime(input, time) {
  const text = time === undefined ? "" : stamp(time);
  const selected =
    input === document.activeElement && state.valid === null && input.id === "valid-time";
  if (!("typing" in input.dataset) && !selected && input.value !== text) input.value = text;
}

const drawSentence = memo((facts, validText, knownText) =>
  $("moment").replaceChildren(
    `${count(facts, "fact")} `,
    el("span.valid", `true ${validText}`),
    ", ",
    el("span.known", `as known ${knownText}`),
  ),
);

onDraw((scene) => {
  const { revision, step, holding } = scene;
  const total = state.space.revisions.length;
  const facts = count(holding.length, "fact");
  const caption = revision
    ? dotted(
        `Revision ${revision.number.toLocaleString("en")}`,
        revision.operation,
        revision.author,
      )
    : "Before the first revision";
  setText($("known-caption"), `When the store learned it. ${caption}`);
  known.max = total;
  known.value = step;
  known.style.setProperty("--filled", total ? step / total : 0);
  known.ariaValueText = dotted(caption, revision && moment(revision.recordedAt), facts);
  valid.value = scene.share(scene.valid) * valid.max;
  valid.ariaValueText = dotted(state.valid === null ? "Now" : moment(scene.valid), facts);
  showTime($("known-time"), state.known ?? revision?.recordedAt);
  showTime($("valid-time"), scene.valid);
  setText($("replay"), state.replaying ? "Pause" : "Replay");
  $("replay").disabled = known.disabled = total === 0;
  $("latest").ariaPressed = String(state.known === null);
  $("now").ariaPressed = String(state.valid === null);
  $("timeline").classList.toggle("replaying", state.replaying);
  drawSentence(
    holding.length,
    state.valid === null ? "now" : `on ${day(scene.valid)}`,
    state.known === null ? "now" : `on ${day(state.known)}`,
  );
});
