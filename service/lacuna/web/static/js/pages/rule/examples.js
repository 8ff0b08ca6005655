// A rule's predictions, in three kinds, with the facts that fire it.

import { get } from "../../lib/api.js";
import { $, fill, h, url } from "../../lib/dom.js";
import { fact, joined, number } from "../../lib/format.js";
import { showMore } from "../../lib/states.js";
import { predictions } from "../../parts/prediction.js";

const MOST = 1000;
const KINDS = {
  supporting: ["Recorded", "Predictions that your facts bear out."],
  counter_examples: ["Other values recorded", "These may be mistakes of the rule, or further true values."],
  new_predictions: ["New predictions", "Nothing is recorded here yet, so these would fill a gap."],
};

export function showExamples(rule) {
  if (!rule.origin) return fill($("#examples"), h("p", { class: "notice" }, "Store this rule to see its examples and new predictions."));
  const kinds = Object.keys(KINDS).filter((kind) => rule[kind].total);
  fill($("#examples"),
    kinds.length > 0 && h("div", { class: "columns examples" }, kinds.map((kind) => card(rule, kind))),
    !rule.new_predictions.total && h("p", { class: "notice" }, "This rule fills no gap: it predicts nothing for a thing that has no value yet."));
}

function card(rule, kind) {
  const [[title, meaning], { total }] = [KINDS[kind], rule[kind]];
  const [list, shown] = [h("ul", { class: "list" }), new Map()];

  // A longer sample need not start with the shorter one.
  function extend({ [kind]: { examples }, labels }) {
    const fresh = examples.filter((each) => !shown.has(JSON.stringify(each.fact)));
    for (const each of fresh) shown.set(JSON.stringify(each.fact), each.fact);
    const rows = fresh.map((each) => example(each, labels));
    list.append(...rows);
    if (rows.length < shown.size) rows[0]?.querySelector("a, summary").focus();
    return fresh.length > 0 && shown.size < Math.min(total, MOST) && Math.min(shown.size + 10, MOST);
  }

  const more = showMore(extend(rule), async (limit) => extend(await get(`/v1/rules/${rule.id}`, { limit })));
  return h("section", { class: "card stack", "aria-label": title },
    h("div", { class: "stack tight" },
      h("h2", {}, title, " ", h("span", { class: "badge" }, number(total))),
      h("p", { class: "muted small" }, meaning)),
    list, more, kind === "new_predictions" && judging(rule.head, shown));
}

function example({ fact: predicted, proofs, recorded }, labels) {
  return h("li", {},
    h("p", {}, fact(predicted, labels)),
    h("details", { class: "small" }, h("summary", {}, "Why?"),
      h("div", { class: "stack tight" },
        proofs.map((facts, n) => h("p", {}, n ? "Also because " : "Because ", joined(facts, labels), ".")),
        recorded.length > 0 && h("p", {}, "Recorded instead: ", joined(recorded, labels), "."))));
}

/** Probabilities weigh all evidence, and may need a model to be fitted. So they come on request. */
function judging(head, shown) {
  const judged = h("div", { class: "stack", "aria-live": "polite" });
  const onclick = () => predictions({ triples: [...shown.values()] }, judged);
  return [
    h("div", { class: "row" },
      h("button", { class: "small", type: "button", onclick }, "How likely is each?"),
      h("a", { class: "small", href: url("/review", { tab: "predictions", predicate: head }) }, "Review this predicate")),
    judged,
  ];
}
