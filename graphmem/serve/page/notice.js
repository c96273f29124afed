// What is shown in place of a space that this token lacks, or that has never been written.

import { routeOf } from "./api.js";
import { $, el, set } from "./dom.js";
import { memo, state } from "./state.js";

export const covers = (name) => state.me.spaces?.includes(name) ?? true;

function spaceLinks(names) {
  const to = (space) => set(el("a", space), { href: `#${new URLSearchParams({ space })}` });
  const items = names.map((name) => el("li", to(name)));
  return names.length > 0 && [el("p", "These can be opened:"), el("ul.spaces", items)];
}

/** It goes to this server, so it cannot write to some other store. */
function firstWrite(name) {
  const url = new URL(routeOf(name, "add"), location.href).href.replaceAll("'", "%27");
  const json = `'{"messages": "I like tea."}'`;
  return [
    el("p", "If the name is right, write to it with a writer's token, and it appears here:"),
    el("pre", `curl -H "Authorization: Bearer $TOKEN" '${url}' --json ${json}`),
  ];
}

export const drawNotice = memo((name, covered, spaces) => {
  const title = covered
    ? `Nothing has been written to a space named “${name}”.`
    : `This token is not for the space “${name}”.`;
  const others = spaces.filter((other) => other !== name);
  const advice = covered ? firstWrite(name) : el("p", "Sign out to use a token that is.");
  $("notice").replaceChildren(el("div", el("h2", title), spaceLinks(others), advice));
});
