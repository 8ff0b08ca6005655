// An entity's facts by predicate. What is not knowledge, or only repeats a twin, is folded away.

import { get } from "../../lib/api.js";
import { $, h } from "../../lib/dom.js";
import { number, predicate, term } from "../../lib/format.js";
import { action } from "../../lib/states.js";

const PAGE = 100;

/** The content for a reply of `GET /v1/entity`. */
export function recorded({ entity, groups, labels }) {
  const known = groups.filter((group) => group.role === "knowledge" && !group.repeats);
  const [outgoing, incoming] = ["outgoing", "incoming"].map((direction) => known.filter((group) => group.direction === direction));
  const list = (some) => h("dl", { class: "groups" }, some.map((group) => row(entity, group, labels)));
  const folded = (title, some) => some.length > 0 && h("details", { open: !known.length },
    h("summary", { class: "small" }, `${title} (${number(some.reduce((sum, group) => sum + group.total, 0))})`), list(some));
  return [
    outgoing.length > 0 && list(outgoing),
    incoming.length > 0 && [h("h3", {}, "Facts that point to it"), list(incoming)],
    folded("Names, identifiers and other details", groups.filter((group) => group.role !== "knowledge")),
    folded("Facts that say the same in other words", groups.filter((group) => group.role === "knowledge" && group.repeats)),
  ];
}

function row(entity, group, labels) {
  const items = (values, names) => values.map((value) => h("li", {}, term(value, names)));
  const values = h("ul", {}, items(group.values, labels));
  const rest = () => `${number(group.total - values.childElementCount)} more`;
  let cursor = group.next_cursor;

  async function extend() {
    const reply = await get("/v1/entity", { entity, predicate: group.predicate, direction: group.direction, cursor, limit: PAGE });
    // Someone may have removed the facts meanwhile.
    const added = items(reply.groups[0]?.values ?? [], reply.labels);
    cursor = reply.groups[0]?.next_cursor;
    values.append(...added);
    more.textContent = rest();
    if (cursor) return;
    more.remove();
    if (added.length) $("a", added[0])?.focus();
  }

  const more = cursor && h("button", { class: "small quiet", type: "button", onclick: action(extend) }, rest());
  const arrow = group.direction === "incoming" && h("span", { role: "img", "aria-label": "incoming" }, "← ");
  return h("div", {}, h("dt", {}, arrow, predicate(group.predicate, labels)), h("dd", {}, values, " ", more));
}
