// Suggestions under a text field, for the mouse, the keyboard and screen readers.

import { get } from "./api.js";
import { debounce, fill, h } from "./dom.js";
import { nameOf } from "./format.js";

let made = 0;

/**
 * Wrap a field. `suggest(text)` resolves to options, each with a `name` and perhaps a `detail`, and
 * `choose(option)` hears which was picked.
 */
export function combobox(field, suggest, choose) {
  const id = `suggestions-${++made}`;
  const list = h("ul", { id, role: "listbox", "aria-label": "Suggestions", tabindex: "-1", hidden: true });
  const wrapper = h("div", { class: "combobox" });
  let [options, active] = [[], -1];

  function show(found, position = -1) {
    [options, active] = [found, position];
    const rows = options.map((option, n) =>
      h("li", { id: `${id}-${n}`, role: "option", "aria-selected": String(n === active), onclick: (event) => pick(event, option) },
        h("bdi", {}, option.name), option.detail && [" ", h("small", {}, option.detail)]),
    );
    fill(list, rows).hidden = !options.length;
    if (field.matches("input")) field.setAttribute("aria-expanded", String(!list.hidden));
    field.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
    rows[active]?.scrollIntoView({ block: "nearest" });
  }

  function pick(event, option) {
    event.preventDefault();
    show([]);
    choose(option);
  }

  async function update() {
    const text = field.value;
    const found = text.trim() ? await Promise.resolve(suggest(text)).catch(() => []) : [];
    if (field.value === text && document.activeElement === field) show(found);
  }

  field.addEventListener("input", debounce(update, 80));
  field.addEventListener("blur", () => show([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
  field.addEventListener("keydown", (event) => {
    if (!options.length || event.isComposing) return;
    if (event.key === "ArrowDown") show(options, (active + 1) % options.length);
    else if (event.key === "ArrowUp") show(options, (active > 0 ? active : options.length) - 1);
    else if (event.key === "Enter" && active >= 0) pick(event, options[active]);
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  if (field.matches("input")) field.setAttribute("role", "combobox");
  for (const [name, value] of [["aria-controls", id], ["aria-autocomplete", "list"], ["autocomplete", "off"]]) field.setAttribute(name, value);
  show([]);
  field.replaceWith(wrapper);
  return fill(wrapper, field, list);
}

/** Options for entities whose names match. Each has its `term`. */
export async function suggestEntities(text, type) {
  const { hits, labels } = await get("/v1/search", { text, type, limit: 8 });
  return hits.map((hit) => ({
    term: hit.entity,
    name: hit.name,
    detail: hit.classes.slice(0, 2).map((each) => nameOf(each, labels)).join(", "),
  }));
}
