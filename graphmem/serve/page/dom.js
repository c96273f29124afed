// Small DOM helpers. Strings become text nodes, so stored text is never parsed as markup.

export const $ = (id) => document.getElementById(id);

/** `el("p.quiet", "text", child)`. Children that are empty, false or null are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function button(selector, onclick, ...children) {
  return Object.assign(el(`button${selector}`, ...children), { type: "button", onclick });
}

/** Leaves equal text alone, so that a live region is not read out again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const spaced = (predicate) => predicate.replaceAll("_", " ");
