// The entities, and one of them: its other names, and its links in both directions.

import { link } from "../address.js";
import { factItem, item, listOf, note, section } from "../cards.js";
import { dotted, el } from "../dom.js";
import { entityActions } from "../fixes.js";
import { barsByFact, idsNamed, isLink, targetOf, toEntity, touches } from "../identity.js";
import { readAll } from "../reads.js";
import { hasWords } from "../scene.js";
import { state, update } from "../state.js";

const MOST_STEPS = 4;

export async function entityList() {
  const all = await readAll("entities");
  if (!all.length) return note("No entity is known at this moment.");
  const passes = hasWords(state.find);
  const found = all.filter(({ name, type, aliases }) => passes(name, type, ...aliases));
  if (!found.length) return note("None matches the filter.");
  return listOf("entities", found, ({ name, type, aliases }) =>
    item(
      toEntity({ name }),
      name,
      dotted(type, aliases.length > 0 && `also ${aliases.join(", ")}`),
    ),
  );
}

export async function entityDetails({ bars, entity: id }) {
  const [name, depth] = [state.entity, Number(state.depth)];
  const [all, near, wider] = await Promise.all([
    readAll("entities"),
    readAll("neighbours", { name, depth: 1 }),
    readAll("neighbours", { name, depth }),
  ]);
  const same = (other) => other.toLowerCase() === name.toLowerCase();
  const named = all.filter((entity) => same(entity.name));
  const bearers = named.length ? [] : all.filter(({ aliases }) => aliases.some(same));
  if (bearers.length === 1 && state.entity === name) update({ entity: bearers[0].name });

  // The route goes by name. The bars say which bearer of that name each fact is about.
  const groups = Object.groupBy(near, (fact) => {
    const bar = barsByFact(bars).get(fact.id);
    if (bar && bar.subjectId === id) return "from";
    if (bar && targetOf(bar) === id) return "to";
    return bar && isLink(bar) && id ? "namesake" : "mentions";
  });
  const close = new Set(near.map((fact) => fact.id));
  const namesakes = idsNamed(bars, name).filter((other) => other !== id);
  const aliases = named.flatMap((entity) => entity.aliases);
  const others = all.map((entity) => entity.name).filter((other) => !same(other));
  const step = (by, label) => link(".button", { depth: String(depth + by) }, label);
  return el(
    "article",
    link(".back", { entity: "", id: "", depth: "1" }, "All entities"),
    el("h3", name, " ", named.length === 1 && named[0].type && el("span.badge", named[0].type)),
    aliases.length > 0 && el("p.quiet", `Also known as ${aliases.join(", ")}`),
    named.length > 0 && entityActions({ name: named[0].name, aliases }, others),
    el(
      "div.actions",
      near.length > 0 && depth < MOST_STEPS && step(1, "A step outwards"),
      depth > 1 && step(-1, "A step back"),
    ),
    !near.length && note("Nothing holds of it at this moment."),
    section("Links from it", groups.from ?? [], factItem),
    section("Links to it", groups.to ?? [], factItem),
    section("Mentioned in", groups.mentions ?? [], factItem),
    section(
      `Within ${depth} steps`,
      wider.filter((fact) => !close.has(fact.id)),
      factItem,
    ),
    section("Others of this name", namesakes, (other) =>
      item(toEntity({ name, id: other }), name, bars.find((bar) => touches(bar, other)).text),
    ),
  );
}
