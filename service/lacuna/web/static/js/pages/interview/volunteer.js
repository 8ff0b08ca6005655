// Adding a fact that was not asked for.

import { get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { nameOf } from "../../lib/format.js";
import { keyed } from "../../lib/keys.js";
import { load } from "../../lib/states.js";
import { valueForm } from "./value.js";

const ASKED_ROLES = ["knowledge", "label", "identifier"];

/** `volunteer(fields, words)` takes the request's fields, and the fact in words. */
export function volunteerView(volunteer, back) {
  const [form, status] = [h("div", { class: "stack" }), h("div")];
  const onchange = () => load(fill(form), () => select.value && formFor(select.value, volunteer));
  const select = h("select", { onchange }, h("option", { value: "" }, "Choose one"));
  load(status, async () => {
    select.append(...(await predicates()).map(({ term, name }) => h("option", { value: term }, name)));
    status.remove();
  });
  return [
    h("h2", {}, "Add a fact"),
    h("label", { class: "field" }, "What is it about?", select),
    status,
    form,
    h("div", { class: "answers" }, keyed("escape", "Back to the question", back)),
  ];
}

async function formFor(predicate, volunteer) {
  const { input, labels } = await get("/v1/interviews/input", { predicate });
  const name = nameOf(predicate, labels);
  const complete = () => volunteer({ predicate, complete: true }, `that “${name}” has no more values`);
  return [
    valueForm(input, labels, (fields, words) => volunteer({ predicate, ...fields }, `“${name}: ${words}”`)),
    h("div", { class: "row" }, h("button", { class: "small", type: "button", onclick: complete }, "It has no more values")),
  ];
}

/** Those that an interview takes, by name. Namesakes are told apart by their terms. */
async function predicates() {
  const found = [];
  let cursor;
  do {
    const page = await get("/v1/predicates", { limit: 1000, cursor });
    for (const { predicate, role } of page.predicates) {
      if (ASKED_ROLES.includes(role)) found.push({ term: predicate, name: nameOf(predicate, page.labels) });
    }
    cursor = page.next_cursor;
  } while (cursor);
  const named = Map.groupBy(found, ({ name }) => name);
  return found
    .map(({ term, name }) => ({ term, name: named.get(name).length > 1 ? `${name} (${term})` : name }))
    .sort((a, b) => a.name.localeCompare(b.name));
}
