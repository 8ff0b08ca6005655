// Accepting, rejecting and undoing. A decided row stays in its place, so that nothing moves under the pointer.

import { post } from "../lib/api.js";
import { $, fill, h } from "../lib/dom.js";
import { preferences } from "../lib/preferences.js";
import { action } from "../lib/states.js";
import { tripleOf } from "./prediction.js";

const OUTCOMES = { accept: { text: "Accepted", tone: "good" }, reject: { text: "Rejected", tone: "bad" } };

/** Post to a route of the review, in the reader's name. */
export const review = (verb, body) => post(`/v1/review/${verb}`, { ...body, who: preferences.get("who") || undefined });

/** The decisions of one page. It fires "change" after each, and after each undo. */
export class Decisions extends EventTarget {
  /** What can be undone, oldest first. Each has its `verb` and `rows`. */
  made = [];
  #words;
  #queue = Promise.resolve();

  constructor(words = { accept: "Accept", reject: "Reject" }) {
    super();
    this.#words = words;
  }

  /**
   * A row for a prediction, or for an answer, which has a `number`. Its `controls` go on the page. An `outcome`
   * has a `text`, a `tone`, and the number of a `decision` if that can be undone.
   */
  row(item, outcome = null) {
    const row = { item, controls: h("div", { class: "row decision" }), box: h("input", { type: "checkbox" }) };
    this.#show(row, outcome);
    return row;
  }

  decide(verb, rows) {
    return this.#inTurn(async () => {
      rows = rows.filter((row) => !row.outcome);
      if (!rows.length) return;
      const items = rows.map((row) => row.item);
      const { decisions } = await review(verb, "number" in items[0] ? { answers: items.map((item) => item.number) } : { facts: items.map(tripleOf) });
      const numbers = new Map(decisions.map((each) => [String(tripleOf(each)), each.number]));
      for (const row of rows) this.#show(row, { ...OUTCOMES[verb], decision: numbers.get(String(tripleOf(row.item))) });
      if (decisions.length) this.made.push({ verb, rows, numbers: decisions.map((each) => each.number) });
      this.dispatchEvent(new CustomEvent("change", { detail: rows }));
    });
  }

  /** Take back one row's decision, or else the last that was made here. */
  undo(row) {
    return this.#inTurn(async () => {
      const last = this.made.at(-1);
      if (row ? !row.outcome : !last) return;
      const numbers = row ? [row.outcome.decision] : last.numbers;
      await review("undo", { decisions: numbers });
      const rows = row ? [row] : last.rows;
      for (const each of rows) this.#show(each, null);
      for (const batch of this.made) {
        batch.numbers = batch.numbers.filter((number) => !numbers.includes(number));
        batch.rows = batch.rows.filter((each) => !rows.includes(each));
      }
      this.made = this.made.filter((batch) => batch.numbers.length);
      this.dispatchEvent(new CustomEvent("change", { detail: rows }));
    });
  }

  /** After a commit, which only a revert takes back. */
  forget() {
    this.made = [];
    this.dispatchEvent(new CustomEvent("change", { detail: [] }));
  }

  /** Keys can be pressed faster than the server answers. */
  #inTurn(work) {
    this.#queue = this.#queue.then(work, work);
    return this.#queue;
  }

  #show(row, outcome) {
    const button = (text, work, look = "") => h("button", { class: `small ${look}`, type: "button", onclick: action(work) }, text);
    const hadFocus = row.controls.contains(document.activeElement) || row.box === document.activeElement;
    row.outcome = outcome;
    Object.assign(row.box, { checked: false, disabled: Boolean(outcome) });
    fill(row.controls, outcome
      ? [h("span", { class: `badge ${outcome.tone}` }, outcome.text), outcome.decision !== undefined && button("Undo", () => this.undo(row), "quiet")]
      : Object.entries(this.#words).map(([verb, word]) => button(word, () => this.decide(verb, [row]))));
    if (hadFocus) $("button", row.controls)?.focus();
  }
}
