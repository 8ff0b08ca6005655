// A filtered, paged list whose filters live in the address.

import { debounce, h, parameters, remember } from "../lib/dom.js";
import { showMore } from "../lib/states.js";
import { termField } from "./terms.js";

/**
 * Tie a form's named controls to the address, and call `show(filters)` now and at each change.
 * `suggesters` gives the suggestions for each field that holds a term, by its id.
 */
export function filtered(form, show, suggesters = {}) {
  const given = parameters();
  const controls = Object.fromEntries([...form.elements].filter(({ name }) => name).map((each) => [each.name, each]));
  let shown;

  function update() {
    const filters = Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value]));
    if (JSON.stringify(filters) === shown) return;
    shown = JSON.stringify(filters);
    remember(filters);
    show(filters);
  }

  for (const [name, control] of Object.entries(controls)) {
    control.value = given[name] ?? "";
    control.addEventListener("input", debounce(update));
  }
  for (const [id, suggest] of Object.entries(suggesters)) {
    controls[id] = termField(form.elements[id], suggest, update);
    controls[id].show(given[id] ?? "");
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  update();
}

/**
 * The rows of a first page, and a button for more. `rows(page)` gives its `li` elements.
 * Where editing a row can move it between pages, each row has a `data-key`: the pages are then read again
 * from the first, so that no row is repeated or passed over.
 */
export function paged(first, read, rows) {
  const list = h("ul", { class: "list" }, rows(first));
  const more = async (cursor) => {
    const shown = new Set([...list.children].map((row) => row.dataset.key));
    if ("edited" in list.dataset) cursor = null;
    delete list.dataset.edited;
    let fresh;
    do {
      const page = await read(cursor);
      fresh = rows(page).filter(({ dataset }) => !dataset.key || !shown.has(dataset.key));
      cursor = page.next_cursor;
    } while (cursor && !fresh.length);
    list.append(...fresh);
    fresh[0]?.querySelector("a, button, summary")?.focus();
    return cursor;
  };
  list.addEventListener("edited", () => (list.dataset.edited = ""));
  return [list, showMore(first.next_cursor, more)];
}

/** Tell a row's list that its pages may have shifted. */
export const markEdited = (row) => row.dispatchEvent(new Event("edited", { bubbles: true }));

/** A `details` element whose content is made when it is first opened. */
export function folded(attributes, summary, fillBody) {
  const body = h("div", { class: "stack" });
  const details = h("details", attributes, summary, body);
  details.addEventListener("toggle", () => fillBody(body), { once: true });
  return details;
}
