// What an interview has come to: its facts, each to reject, and its steps, each to go back to.

import { $, fill, h } from "../../lib/dom.js";
import { isLiteral, nameOf, term } from "../../lib/format.js";

/** Newest first. `reject(fact, words)` hears of a rejection. */
export function showFacts({ entity, facts, labels }, reject) {
  const rows = facts.filter((fact) => fact.subject === entity).reverse().map((fact) => {
    const [predicate, object] = [nameOf(fact.predicate, labels), nameOf(fact.object, labels)];
    const words = `“${predicate}: ${object}”`;
    return h("li", {},
      h("div", {}, h("small", {}, h("bdi", {}, predicate)),
        // A new entity has no page yet, so none is a link.
        isLiteral(fact.object) ? term(fact.object, labels) : h("bdi", { title: fact.object }, object),
        fact.origin === "filled" && badge("filled in", "accent"), fact.disputed && badge("disputed", "warn"), fact.committed && badge("committed", "good")),
      !fact.committed && button("Reject", words, () => reject(fact, words)));
  });
  const filled = facts.some((fact) => fact.origin === "filled" && fact.subject === entity && !fact.committed);
  keepingFocus($("#facts"),
    rows.length ? h("ul", { class: "list" }, rows) : h("p", { class: "muted" }, "None yet. What you confirm appears here."),
    filled && h("small", {}, "What is filled in follows from what is known. It counts unless you reject it."));
}

/** Newest first. `undo(many)` hears how many steps to take back. */
export function showSteps({ answers, labels }, undo) {
  $("#history").hidden = !answers.length;
  keepingFocus($("#steps"), answers.toReversed().map((step, n) => {
    const [asked, said] = inWords(step, labels);
    return h("li", {}, h("div", {}, h("span", { class: "muted" }, asked), " ", h("bdi", {}, said)),
      button(n ? "Undo to here" : "Undo", asked, () => undo(n + 1)));
  }));
}

function inWords(step, labels) {
  const values = (step.kind === "reject" ? step.denied : step.objects).map((each) => nameOf(each, labels)).join(", ");
  const answer = values && step.kind !== "fact" ? values : step.answer !== "complete" && step.answer;
  const asked = step.text || `${step.kind === "reject" ? "Rejected" : "Added"} for “${nameOf(step.predicate, labels)}”:`;
  return [asked, [answer, step.complete && "no more values"].filter(Boolean).join("; ")];
}

const badge = (text, tone) => [" ", h("span", { class: `badge ${tone}` }, text)];

const button = (label, about, onclick) => h("button", { class: "small quiet", type: "button", "aria-label": `${label} ${about}`, onclick }, label);

/** If the focus was on one of the element's buttons, it goes to the one in that place. */
function keepingFocus(element, ...content) {
  const buttons = () => [...element.querySelectorAll("button")];
  const place = buttons().indexOf(document.activeElement);
  fill(element, content);
  if (place >= 0) (buttons()[place] ?? buttons().at(-1) ?? $("#stage")).focus({ preventScroll: true });
}
