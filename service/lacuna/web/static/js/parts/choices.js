// Filters whose options come from the KB. Each works with the address's value before its options arrive.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { nameOf, number } from "../lib/format.js";

const MOST = 1000;
const LARGEST = 8;

/** Select a value, whether or not the list has it. */
export function choose(select, value = "", name = value) {
  if (![...select.options].some((each) => each.value === value)) select.append(option(value, name));
  select.value = value;
}

/** Put options after a select's first, and keep what is selected. */
export function offer(select, options) {
  const { value, text } = select.selectedOptions[0];
  choose(fill(select, select.options[0], options), value, text);
}

export const option = (value, name) => h("option", { value }, name);

/** Resolves to whether the KB has classes. */
export async function offerClasses(...selects) {
  const { classes, labels } = await get("/v1/classes", { limit: MOST });
  const options = (some) => some.map(({ term, members }) => option(term, `${nameOf(term, labels)} (${number(members)})`));
  for (const select of selects) {
    offer(select, [
      h("optgroup", { label: "Largest" }, options(classes.slice(0, LARGEST))),
      classes.length > LARGEST && h("optgroup", { label: "Others" }, byName(options(classes.slice(LARGEST)))),
    ]);
  }
  return classes.length > 0;
}

export async function offerPredicates(select) {
  const { predicates, labels } = await get("/v1/predicates", { role: "knowledge", limit: MOST });
  offer(select, byName(predicates.map(({ predicate }) => option(predicate, nameOf(predicate, labels)))));
}

const byName = (options) => options.sort((first, second) => first.text.localeCompare(second.text));
