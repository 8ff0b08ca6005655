// Completing the name at the caret: a predicate, or within parentheses an entity. People type labels; rules take terms.

import { get } from "../../lib/api.js";
import { combobox, suggestEntities } from "../../lib/combobox.js";
import { nameOf } from "../../lib/format.js";

const QUOTED = /<(?:[^>\n]|>>)+>|"(?:[^"\\]|\\.)*"/g;
const PLAIN = /^(?!not$)[\p{L}\p{N}_:][\p{L}\p{N}_:.\/#%&+~@'-]*$/iu;

/** `onChange()` hears when a name was put in. */
export function complete(field, onChange) {
  combobox(field, () => suggest(nameAtCaret(field)), ({ written }) => {
    const name = nameAtCaret(field);
    if (!name) return;
    const opens = name.isPredicate && field.value[name.end] !== "(";
    field.setRangeText(opens ? `${written}(` : written, name.start, name.end, "end");
    onChange();
  });
}

/** A term as a rule spells it. */
export function spelled(term, prefixes = {}) {
  const shortened = Object.entries(prefixes).filter(([, iri]) => term.startsWith(iri)).map(([prefix, iri]) => `${prefix}:${term.slice(iri.length)}`);
  const [plain] = [...shortened, term].filter((name) => PLAIN.test(name) && !/\/\/|:-/.test(name)).sort((a, b) => a.length - b.length);
  const escape = (letter) => (letter === ">" ? ">>" : `>{${letter.codePointAt(0).toString(16)}}`);
  return plain ?? `<${term.replace(/^<(.+)>$/s, "$1").replace(/[>\p{Cc}]/gu, escape)}>`;
}

async function suggest(name) {
  if (!name) return [];
  if (!name.isPredicate) return (await suggestEntities(name.text)).map((option) => ({ ...option, written: spelled(option.term) }));
  const { predicates, labels, prefixes } = await get("/v1/predicates", { text: name.text.replace(/^[\w-]*:(?=[^\/])/, ""), limit: 8 });
  return predicates.map(({ predicate }) => {
    const [label, written] = [nameOf(predicate, labels), spelled(predicate, prefixes)];
    return { name: label, detail: label !== written && written, written };
  });
}

/** The name that is being typed, which may have spaces, and where it lies. Null in a variable or a literal. */
function nameAtCaret({ value, selectionStart: caret }) {
  const before = value.slice(0, caret).replace(QUOTED, (quoted) => '"'.repeat(quoted.length));
  const last = before.split(/:-|!=|[(),\n]/).at(-1);
  const text = last.replace(/^\s*(?:not\s+)?/, "");
  const lead = before.slice(0, -last.length);
  if (!text.trim() || /[?"]|^:$/.test(text) || lead.endsWith(")")) return null;
  return {
    text: text.replace(/^</, ""),
    start: caret - text.length,
    end: caret + /^[^\s(),]*/.exec(value.slice(caret))[0].length,
    isPredicate: !/(?:\([^)]*|!=)$/.test(lead),
  };
}
