// The two sliders, replay, and the sentence that says what they ask.

import { go } from "./address.js";
import { at, tickNodes } from "./axis.js";
import { $, count, dotted, el, number, setText } from "./dom.js";
import { currentScene, onDraw } from "./scene.js";
import { memo, state, update } from "./state.js";
import { day, moment, parse, stamp, zoneOf } from "./time.js";

const STEP_MS = 800;
const REPLAY_MS = 30_000;
const FASTEST_STEP_MS = 50;
const MARK_PX = 110;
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
$("latest").onclick = () => go({ known: null, replaying: false });
$("now").onclick = () => go({ valid: null, zone: "Z", from: null, to: null });
known.oninput = () => update({ known: knownAt(known.valueAsNumber), replaying: false });
valid.oninput = () => {
  const { from, to } = currentScene();
  const time = Math.round(from + (valid.valueAsNumber / valid.max) * (to - from));
  update({ valid: time, from, to });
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
      apply(time, zoneOf(input.value));
    }
  };
}
onTyped($("known-time"), (time) => go({ known: time, replaying: false }));
onTyped($("valid-time"), (time, zone) => go({ valid: time, zone, from: null, to: null }));

function showTime(input, time) {
  const text = time === undefined ? "" : stamp(time);
  const selected =
    input === document.activeElement && state.valid === null && input.id === "valid-time";
  if (!("typing" in input.dataset) && !selected && input.value !== text) input.value = text;
}

const drawValidMarks = memo((from, to, width) =>
  $("valid-marks").replaceChildren(...tickNodes(from, to, width)),
);

/** A step is a revision, however long after the last it came, so the marks say when that was. */
const drawKnownMarks = memo((revisions, width) => {
  const stride = Math.ceil(revisions.length / Math.max(1, Math.floor(width / MARK_PX)));
  const steps = [];
  for (let step = revisions.length; step > stride / 2; step -= stride) steps.unshift(step);
  const times = steps.map((step) => revisions[step - 1].recordedAt);
  const label = (time, index) =>
    index && day(time) === day(times[index - 1]) ? stamp(time).slice(11) : day(time);
  const nodes = times.map((time, n) => at(el("span", label(time, n)), steps[n] / revisions.length));
  $("known-marks").replaceChildren(...nodes);
});

function countOf({ listed, holding }) {
  const all = count(holding.length, "fact");
  if (!state.space.loaded) return `Loading: so far, ${all}`;
  return listed.length < holding.length ? `${number(listed.length)} of ${all}` : all;
}

const drawSentence = memo((facts, validText, knownText) =>
  $("moment").replaceChildren(
    `${facts} `,
    el("span.valid", `true ${validText}`),
    ", ",
    el("span.known", `as known ${knownText}`),
  ),
);

onDraw((scene) => {
  const { revision, step } = scene;
  const total = state.space.revisions.length;
  const facts = countOf(scene);
  const caption = revision
    ? dotted(`Revision ${number(revision.number)}`, revision.operation, revision.author)
    : "Before the first revision";
  setText($("known-caption"), ($("known-caption").title = caption));
  drawValidMarks(scene.from, scene.to, valid.clientWidth);
  drawKnownMarks(state.space.revisions, known.clientWidth);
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
  $("plot").classList.toggle("replaying", state.replaying);
  drawSentence(
    facts,
    state.valid === null ? "now" : `on ${day(scene.valid)}`,
    state.known === null ? "now" : `on ${day(state.known)}`,
  );
});
