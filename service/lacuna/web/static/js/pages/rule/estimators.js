// The published estimators, each with what it assumes.

import { h } from "../../lib/dom.js";
import { percent } from "../../lib/format.js";

const ESTIMATORS = {
  cwa: ["CWA", "Counts every unrecorded prediction as false."],
  pca_subject: ["PCA by subject", "Judges only things that have some value, and takes those to have all."],
  pca_object: ["PCA by object", "The same, seen from the other end of the fact."],
  icw: ["ICW", "Scales CWA up by the average propensity."],
  ipw: ["IPW", "Lets each recorded fact stand in for the unrecorded ones like it."],
  ipw_pca_subject: ["IPW-PCA by subject", "PCA, with more weight on things that are seldom recorded."],
  ipw_pca_object: ["IPW-PCA by object", "The same, seen from the other end of the fact."],
};

/** A table's rows: a rule's estimates as they stand, and those under the slider's propensity. */
export function estimators({ estimates, pca_side: side }, supposed = {}) {
  const cell = (value) => h("td", { class: "number" }, percent(value));
  return [
    h("thead", {}, h("tr", {},
      h("th", { scope: "col" }, "Estimator"),
      ["Now", "With the slider"].map((title) => h("th", { scope: "col", class: "number" }, title)))),
    h("tbody", {}, Object.entries(ESTIMATORS).map(([field, [name, meaning]]) =>
      h("tr", {},
        h("th", { scope: "row" }, name, " ", field === `pca_${side}` && h("span", { class: "badge", title: "The side that “PCA” means for this rule" }, "main"), h("small", {}, meaning)),
        cell(estimates[field]), cell(supposed[field])))),
  ];
}
