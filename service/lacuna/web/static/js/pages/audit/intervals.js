// The rules' intervals. Their rows stay in place, so that the eye can follow each as it narrows.

import { get } from "../../lib/api.js";
import { $, fill, h, url } from "../../lib/dom.js";
import { count, percent, range } from "../../lib/format.js";

const SHOWN = 5;
const UNKNOWN = { value: 0, low: 0, high: 1 };

let rows;
let firstWidth;

export function showIntervals(audit) {
  rows ??= makeRows(audit);
  for (const rule of audit.rules.filter(({ id }) => rows.has(id))) {
    const [{ bar, span }, { confidence }] = [rows.get(rule.id), rule];
    range(confidence ?? UNKNOWN, bar).classList.toggle("unknown", !confidence);
    bar.ariaHidden = "true"; // The text beside it says the same.
    span.textContent = confidence ? `${percent(confidence.low)} to ${percent(confidence.high)}` : "not known yet";
  }
  const widths = audit.rules.filter((rule) => rule.confidence).map(({ confidence }) => confidence.high - confidence.low);
  if (!widths.length) return fill($("#width"), "Your answers narrow these ranges.");
  const width = Math.round((100 * widths.reduce((sum, each) => sum + each)) / widths.length);
  firstWidth ??= width;
  fill($("#width"), `The ranges are ${count(width, "point")} wide on average`, width < firstWidth ? `, down from ${firstWidth}.` : ". Your answers narrow them.");
}

/** The best-supported rules. Their wording comes when it is ready; no question waits for it. */
function makeRows({ rules, predicate }) {
  const made = new Map(rules.toSorted((a, b) => b.support - a.support).slice(0, SHOWN).map(({ id }, n) =>
    [id, { text: h("p", {}, `Rule ${n + 1}`), bar: range(UNKNOWN), span: h("span", { class: "number muted" }) }]));
  fill($("#rules"), [...made.values()].map(({ text, bar, span }) => h("li", { class: "stack tight" }, text, h("div", { class: "span" }, bar, span))));
  fill($("#all-rules"), h("a", { href: url("/rules", { head: predicate }) }, rules.length > SHOWN ? `All ${count(rules.length, "rule")}` : "More about the rules"));
  get("/v1/rules", { head: predicate, sort: "support", limit: 50 }).then(({ results }) => {
    for (const { id, text } of results) made.get(id)?.text.replaceChildren(text);
  }, () => {});
  return made;
}
