// How often a rule is right: the figure, its range, and what it rests on.

import { h } from "../lib/dom.js";
import { count, number, percent, range } from "../lib/format.js";

export const BASES = {
  bounds: {
    name: "counted",
    tone: "",
    meaning: "Only what is recorded or answered counts as right. The rest may be true but unrecorded, so the truth lies anywhere in the range.",
  },
  propensity: {
    name: "assumed",
    tone: "accent",
    meaning: "Corrected for the true facts that were never recorded. The range is a 95% interval, if what was stated about their share is right.",
  },
  audit: {
    name: "audited",
    tone: "good",
    meaning: "Measured by people’s answers about a sample of the predictions. The range is a 95% interval.",
  },
};

/** A confidence: its value, its drawn range and its basis. */
export function estimate(confidence) {
  if (confidence.value === null) return h("div", { class: "estimate muted" }, "Predicts nothing");
  const [figure, detail] = inWords(confidence);
  return h("div", { class: "estimate" },
    h("p", {}, h("strong", {}, figure), detail && [" ", h("small", {}, detail)]),
    basisBadge(confidence.basis),
    range(confidence));
}

export function basisBadge(basis) {
  const { name, tone, meaning } = BASES[basis];
  return h("span", { class: `badge ${tone}`, title: meaning }, name);
}

/** The figure, and the range if the figure does not tell it. */
export function inWords({ value, low, high, basis }) {
  const span = `${percent(low)} to ${percent(high)}`;
  if (low === high) return [percent(value)];
  if (basis !== "bounds") return [percent(value), span];
  return [high === 1 && low >= 0.01 ? `At least ${percent(Math.min(low, 0.99))}` : span];
}

export const record = ({ support, predictions }) => `${number(support)} of ${count(predictions, "prediction")} recorded`;

export const warnings = (texts) => texts.map((text) => h("p", { class: "notice warn" }, text.replace(/^rules\.0, .*?column \d+: /, "")));
