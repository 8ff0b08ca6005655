// The things that are most surely lacked.

import { get } from "../../lib/api.js";
import { h, url } from "../../lib/dom.js";
import { count, sentence } from "../../lib/format.js";
import { empty } from "../../lib/states.js";
import { lacked } from "../../parts/lacks.js";

const SHOWN = 4;

export async function thinSpots() {
  const { groups, total, labels } = await get("/v1/gaps", { limit: 1 });
  if (!total) {
    return empty("Nothing is missing that 90% of similar entities have.",
      h("a", { class: "button", href: url("/gaps", { min_share: 0.5 }) }, "Show less certain gaps"));
  }
  return [
    h("ul", { class: "list" }, groups.slice(0, SHOWN).map((group) => spot(group, labels))),
    h("a", { class: "small", href: "/gaps" }, `See ${count(total, "gap")}`),
  ];
}

function spot(group, labels) {
  const href = url("/gaps", { predicate: group.predicate, kind: group.kind });
  const size = group.kind === "twin" ? `${count(group.count, "fact")} missing from` : count(group.count, "entity lacks", "entities lack");
  return h("li", {}, h("p", {}, h("a", { href }, size, " ", lacked(group, labels))), h("small", { class: "term" }, sentence(group.first[0].reason.text, labels)));
}
