// Small DOM helpers. Strings become text nodes, so stored text is never parsed as markup.

export const $ = (id) => document.getElementById(id);

/** `el("p.quiet", "text", child)`. Children that are empty, false or null are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const set = Object.assign;

export const button = (selector, onclick, ...children) =>
  set(el(`button${selector}`, ...children), { type: "button", onclick });

/** Leaves equal text alone, so that a live region is not read out again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Leaves equal options alone, so that an open list stays open. */
export function setOptions(select, labels, chosen) {
  const drawn = [...select.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(drawn) !== JSON.stringify([...labels])) {
    select.replaceChildren(...[...labels].map(([value, label]) => new Option(label, value)));
  }
  select.value = chosen;
}

/** Makes a long run of links one stop for Tab. The arrow keys move within it. */
export function oneTabStop(node) {
  const stops = () => [...node.querySelectorAll("a, button")];
  const keep = (one) => stops().forEach((stop) => (stop.tabIndex = stop === one ? 0 : -1));
  keep(stops()[0]);
  node.addEventListener("focusin", ({ target }) => keep(target));
  node.addEventListener("keydown", (event) => {
    const all = stops();
    const at = all.indexOf(event.target);
    const [next, previous] = [at + 1, Math.max(at - 1, 0)];
    const moves = { ArrowDown: next, ArrowRight: next, ArrowUp: previous, ArrowLeft: previous };
    const to = { ...moves, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    all.at(to)?.focus();
  });
  return node;
}

/** Whether the page is laid out in one column, as on a phone. */
export const isNarrow = () => matchMedia("(max-width: 1000px)").matches;

export const number = (n) => n.toLocaleString("en");
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const spaced = (predicate) => predicate.replaceAll("_", " ");
