// The form for one typed value. The server checks it, and says what would do.

import { combobox, suggestEntities } from "../../lib/combobox.js";
import { h } from "../../lib/dom.js";
import { languageName, nameOf } from "../../lib/format.js";

const KINDS = { entity: "Search by name", iri: "Web address", text: "Text", date: "Date", number: "Number", boolean: "Yes or no", literal: "Value" };
const OTHER = "*";
const SUGGESTIONS = 7;

/** A form for what `input` describes. `submit(fields, words)` gets the request's `values` or `objects`. */
export function valueForm(input, labels, submit) {
  const field = input.type === "boolean"
    ? h("select", { id: "value", required: true }, ["", "yes", "no"].map((text) => h("option", {}, text)))
    : h("input", { id: "value", required: true, pattern: ".*\\S.*", dir: "auto", autocomplete: "off" });
  const language = languageChoice(input);
  const pick = ({ term, name, text }) => (term ? submit({ objects: [term] }, name) : submit({ values: [{ text, new: true }] }, text));
  const control = input.type === "entity" ? combobox(field, (text) => suggest(text.trim(), input.classes[0]), pick) : field;

  function onsubmit(event) {
    event.preventDefault();
    submit({ values: [{ text: field.value, language: language.value() }] }, field.value.trim());
  }

  const usual = input.classes.slice(0, 2).map((each) => nameOf(each, labels)).join(", ");
  const hint = input.example ? `For example: ${input.example.slice(0, 120)}` : usual && `Usually: ${usual}`;
  if (hint) field.setAttribute("aria-describedby", "value-hint");
  return h("form", { class: "value stack tight", onsubmit },
    h("div", { class: "row ends" },
      h("div", { class: "field grow" }, h("label", { for: "value" }, KINDS[input.type]), control),
      language.fields, h("button", { class: "primary" }, h("kbd", { "aria-hidden": "true" }, "Enter"), "Save")),
    hint && h("small", { id: "value-hint" }, hint));
}

/** Members of the usual class come first, and a new entity last. */
async function suggest(text, usualClass) {
  const found = await Promise.all([...new Set([usualClass, undefined])].map((type) => suggestEntities(text, type)));
  const distinct = new Map(found.flat().map((option) => [option.term, option]));
  return [...[...distinct.values()].slice(0, SUGGESTIONS), { name: `Add “${text}”`, detail: "as a new entity", text }];
}

function languageChoice({ language, languages }) {
  if (language || !languages.some(Boolean)) return { value: () => language };
  const code = h("input", { size: 5, placeholder: "pt-BR" });
  const other = h("label", { class: "field", hidden: true }, "Its code", code);
  const select = h("select", { onchange: () => (other.hidden = !(code.required = select.value === OTHER)) },
    languages.map((tag) => h("option", { value: tag }, tag ? languageName(tag) : "None")), h("option", { value: OTHER }, "Another"));
  return {
    fields: [h("label", { class: "field" }, "Language", select), other],
    value: () => (select.value === OTHER ? code.value.trim() : select.value),
  };
}
