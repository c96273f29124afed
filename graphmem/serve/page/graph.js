// The graph, drawn as a tree of links by the style sheet: no two labels overlap, and Tab reaches it.
// A tree is { id, name, branches, more }, and a branch is { fact, label, forward, tree }.

import { link } from "./address.js";
import { note } from "./cards.js";
import { $, count, el, number, oneTabStop, set, spaced } from "./dom.js";
import { barsByFact, endsOf, isLink, targetOf, toEntity } from "./identity.js";
import { memo, state } from "./state.js";

const MOST = { glance: 8, entity: 60, further: 6, all: 250 };
const TWO_SIDES_PX = 620;

const linksByEntity = memo((holding) => {
  const ends = holding.filter(isLink).flatMap((bar) => [
    [bar.subjectId, bar],
    [targetOf(bar), bar],
  ]);
  return Map.groupBy(ends, ([id]) => id);
});

/** So many links: the open fact, then each predicate in turn, so that likes crowd out no sister. */
function fairly(links, most) {
  const groups = [...Map.groupBy(links, (bar) => bar.predicate).values()];
  const turns = groups.flatMap((group) =>
    group.map((bar, turn) => ({ bar, turn: bar.factId === state.fact ? -1 : turn })),
  );
  const chosen = turns.sort((a, b) => a.turn - b.turn).slice(0, most);
  const kept = new Set(chosen.map(({ bar }) => bar));
  return links.filter((bar) => kept.has(bar));
}

function branch(bar, forward) {
  const tree = { ...endsOf(bar)[forward ? 1 : 0], branches: [] };
  return { fact: bar.factId, label: spaced(bar.predicate), forward, tree };
}

/** The links within some steps of an entity, breadth first. One that is met again is a leaf. */
function around(start, holding, steps, most) {
  const root = { ...start, branches: [] };
  const [queue, seen, used] = [[[root, 0]], new Set([root.id]), new Set()];
  for (const [tree, step] of queue) {
    const all = new Set(
      linksByEntity(holding)
        .get(tree.id)
        ?.map(([, bar]) => bar),
    );
    const links = [...all].filter((bar) => !used.has(bar));
    const room = Math.min(step ? MOST.further : most, MOST.all - used.size);
    tree.branches = fairly(links, room).map((bar) => {
      used.add(bar);
      return branch(bar, bar.subjectId === tree.id);
    });
    tree.more = links.length - tree.branches.length;
    for (const { tree: next } of tree.branches) {
      if (step + 1 < steps && next.id && !seen.has(next.id)) queue.push([next, step + 1]);
      seen.add(next.id);
    }
  }
  return root;
}

/** Chains of facts as trees. Chains that start alike share their first branches. */
function joined(chains, bars) {
  const top = { branches: [] };
  for (const chain of chains) {
    const steps = chain.map((fact) => barsByFact(bars).get(fact.id));
    let tree = top;
    const follow = (step) => {
      const same = (other) => other.fact === step.fact && other.tree.id === step.tree.id;
      if (!tree.branches.some(same)) tree.branches.push(step);
      tree = tree.branches.find(same).tree;
    };
    steps.forEach((bar, index) => {
      const { id: fact, text: name } = chain[index];
      if (!bar || !isLink(bar)) return follow({ fact, label: "in", tree: { name, branches: [] } });
      const [subject, target] = endsOf(bar);
      const onward = steps[index + 1] ? endsOf(steps[index + 1]).map(({ id }) => id) : [];
      const arrived = tree.id && [subject, target].find(({ id }) => id === tree.id);
      const start = arrived || (onward.includes(subject.id) ? target : subject);
      if (!arrived) follow({ label: "names", forward: true, tree: { ...start, branches: [] } });
      follow(branch(bar, start === subject));
    });
  }
  return top.branches.map(({ fact, tree }) => ({ ...tree, fact }));
}

function drawNode({ id, name, fact }, selector = ".node") {
  const node = id ? link(selector, toEntity({ id, name }), name) : link(selector, { fact }, name);
  return set(node, { title: name });
}

function drawBranches(from, branches, more) {
  const drawn = branches.map(({ fact, label, forward, tree }) => {
    const edge = `.edge.${forward ? "forward" : "backward"}`;
    const [a, b] = forward ? [from, tree] : [tree, from];
    const line = fact ? link(edge, { fact }, el("span", label)) : el(`i${edge}`, el("span", label));
    set(line, { title: label, ariaLabel: `${a.name}, ${label}, ${b.name}` });
    return el(
      "li",
      line,
      drawNode({ ...tree, fact }),
      drawBranches(tree, tree.branches, tree.more),
    );
  });
  if (more) drawn.push(el("li", link(".rest", toEntity(from), `${number(more)} more`)));
  return drawn.length > 0 && el("ul", drawn);
}

function drawTree(tree, twoSides) {
  const left = twoSides && tree.branches.length > 6 ? tree.branches.length >> 1 : 0;
  return el(
    "div.tree",
    left > 0 && el("div.mirrored", drawBranches(tree, tree.branches.slice(0, left))),
    drawNode(tree, ".node.root"),
    drawBranches(tree, tree.branches.slice(left), tree.more),
  );
}

const figure = (caption, ...trees) =>
  el("figure", el("figcaption", caption), oneTabStop(el("div.trees", trees)));

/** The entity in view; else the open fact's subject, or the first subject listed. */
export function entityGraph({ entity, chosen, holding, listed }) {
  const first = chosen?.subjectId ? chosen : listed.find(isLink);
  if (entity === "" || (!entity && !first)) return note("No links hold at this moment.");
  const start = entity ? { id: entity, name: state.entity } : endsOf(first)[0];
  const steps = entity ? Number(state.depth) : 1;
  const tree = around(start, holding, steps, entity ? MOST.entity : MOST.glance);
  const caption = `${count(tree.branches.length + tree.more, "link")} at this moment`;
  return figure(caption, drawTree(tree, steps === 1 && $("graph").clientWidth >= TWO_SIDES_PX));
}

export function chainGraph(hits, bars) {
  const chains = hits.filter(({ path }) => path.length).map(({ path, fact }) => [...path, fact]);
  if (!chains.length) return note("No chain of facts led to this context.");
  const trees = joined(chains, bars).map((tree) => drawTree(tree));
  return figure("The chains of facts that led from the question", el("div.chains", trees));
}
