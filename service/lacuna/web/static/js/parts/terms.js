// Fields in which a predicate or a class is picked by its name.

import { get, post } from "../lib/api.js";
import { combobox } from "../lib/combobox.js";
import { count, nameOf } from "../lib/format.js";

/** Options for predicates whose names match. Each has its `term`. */
export async function suggestPredicates(text) {
  const { predicates, labels } = await get("/v1/predicates", { text, limit: 8 });
  return predicates.map(({ predicate, facts }) => ({ term: predicate, name: nameOf(predicate, labels), detail: count(facts, "fact") }));
}

let largestClasses;

/** The same for classes. Of more than a thousand, the smallest are not suggested, but can be typed. */
export async function suggestClasses(text) {
  const { classes, labels } = (largestClasses ??= await get("/v1/classes", { limit: 1000 }));
  const options = classes.map(({ term, members }) => ({ term, name: nameOf(term, labels), detail: count(members, "member") }));
  return options.filter(({ name }) => name.toLowerCase().includes(text.trim().toLowerCase())).slice(0, 8);
}

/** Make a field show a name and hold a term. What is typed and not picked is left for the API to look up. */
export function termField(input, suggest, onChange = () => {}) {
  let picked = { term: "", name: "" };
  const field = {
    get value() {
      return input.value === picked.name ? picked.term : input.value.trim();
    },
    async show(term) {
      hold({ term, name: term });
      const reply = term && (await post("/v1/names", { terms: [term] }).catch(() => null));
      if (reply && input.value === term) hold({ term, name: nameOf(term, reply.names) });
    },
  };

  function hold(option) {
    picked = option;
    input.value = option.name;
  }

  combobox(input, suggest, (option) => {
    hold(option);
    onChange(field.value);
  });
  input.addEventListener("change", () => onChange(field.value));
  input.addEventListener("input", () => input.value || onChange(""));
  return field;
}
