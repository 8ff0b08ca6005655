// What an entity lacks, in words.

import { h } from "../lib/dom.js";
import { languageName, nameOf } from "../lib/format.js";

const SHOWN = 3;

/** What a gap, or a group of gaps, lacks. */
export function lacked({ predicate, language }, labels) {
  return [h("b", { class: "term" }, h("bdi", {}, nameOf(predicate, labels))), language && ` in ${languageName(language)}`];
}

/** The first `lacks` of an entity in the queue. */
export function mayLack(lacks, labels) {
  return ["May lack: ", lacks.slice(0, SHOWN).map(({ predicate }, n) => [n > 0 && " · ", h("bdi", {}, nameOf(predicate, labels))])];
}
