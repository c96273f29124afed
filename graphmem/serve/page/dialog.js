// The one dialog, and the line that says what has just been done.

import { $, button, el, set, setText } from "./dom.js";

const TOAST_MS = 5000;
const dialog = $("dialog");
let timer;

export function toast(text) {
  setText($("toast"), text);
  clearTimeout(timer);
  timer = setTimeout(() => setText($("toast"), ""), TOAST_MS);
}

export const field = (label, name, properties = {}, tag = "input") =>
  el("label", label, set(el(tag), { name, autocomplete: "off", ...properties }));

/**
 * Shows a form. `submit` takes its values and gives the words to close with; if it throws, the
 * form stays and says why. With no `submit`, there is only something to read.
 */
export function openDialog({ title, body, action, danger, submit }) {
  const problem = set(el("p.error"), { role: "alert" });
  const cancel = button("", () => dialog.close(), submit ? "Cancel" : "Close");
  const confirm = submit && el(`button.primary${danger ? ".danger" : ""}`, action);
  const heading = set(el("h2", title), { id: "dialog-title" });
  const form = el("form", heading, body, problem, el("div.actions", cancel, confirm));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!submit || form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      toast(await submit(Object.fromEntries(new FormData(form))));
      if (form.isConnected) dialog.close();
    } catch (error) {
      if (form.isConnected) setText(problem, error.message);
      else toast(`${action} failed: ${error.message}`);
    }
    form.ariaBusy = null;
  };
  dialog.replaceChildren(form);
  dialog.showModal();
  (form.querySelector("input, select, textarea") ?? cancel).focus({ preventScroll: true });
  return form;
}

export const closeDialog = () => dialog.close();
// What it showed may since have been erased.
dialog.onclose = () => dialog.open || dialog.replaceChildren();
