// Numbers, times and terms as people read them.

import { h, url } from "./dom.js";

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** Only a share of exactly 0 or 1 is shown as 0% or 100%. */
export function percent(share) {
  if (share === null || share === undefined) return "–";
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${number(Math.round(share * 100))}%`;
}

export function time(iso) {
  return h("time", { datetime: iso }, new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
}

export const isLiteral = (term) => term.startsWith('"');

/** A term's label in a reply's `labels`, or a literal's text, or the term itself. */
export function nameOf(term, labels = {}) {
  if (Object.hasOwn(labels, term)) return labels[term];
  if (!isLiteral(term)) return term;
  // A literal's text is escaped as in N-Triples, which is JSON's way for all that Lacuna writes.
  return JSON.parse(term.slice(0, term.lastIndexOf('"') + 1));
}

/** A term's name. An entity links to its page here, never to the address that its IRI spells. */
export function term(value, labels) {
  const name = h("bdi", {}, nameOf(value, labels));
  if (!isLiteral(value)) return h("a", { class: "term", href: url("/entity", { id: value }), title: value }, name);
  const language = /"@([\w-]+)$/.exec(value)?.[1];
  return h("span", { class: "term" }, name, language && [" ", h("small", {}, language)]);
}

export const predicate = (value, labels) => h("bdi", { class: "term muted", title: value }, nameOf(value, labels));

export function fact([subject, relation, object], labels) {
  const value = object === null ? h("em", {}, "any value") : term(object, labels);
  return h("span", {}, term(subject, labels), " ", predicate(relation, labels), " ", value);
}

/** An estimate within its range, drawn on a track from 0 to 1. */
export function range(estimate, bar = h("span", { class: "range", role: "img" })) {
  for (const name of ["value", "low", "high"]) bar.style.setProperty(`--${name}`, `${100 * estimate[name]}%`);
  bar.setAttribute("aria-label", `${percent(estimate.value)}, from ${percent(estimate.low)} to ${percent(estimate.high)}`);
  return bar;
}
