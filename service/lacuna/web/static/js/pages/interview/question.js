// The four kinds of question. `answer(fields, words)` takes the request's fields, and the answer in words.

import { $, fill, h } from "../../lib/dom.js";
import { nameOf, percent } from "../../lib/format.js";
import { keyed } from "../../lib/keys.js";
import { valueForm } from "./value.js";

export function questionView(question, labels, answer) {
  const view = { fact: yesOrNo, relation: yesOrNo, choice, value }[question.kind];
  return [h("h2", { id: "question" }, question.text), view(question, answer, labels)];
}

export const spoken = ({ text, options = [] }) => [text, ...options.map((option, n) => `${n + 1}: ${option.label}.`)].join(" ");

export function reasons({ kind, probability, why, because }) {
  const event = { choice: "one of these is right", value: "there is a value" }[kind] ?? "the answer is yes";
  const lines = new Set([why, ...because.map((reason) => reason.text)].filter(Boolean));
  return h("div", { class: "notice stack tight small" },
    h("strong", {}, `The chance that ${event} is ${percent(probability)}.`), [...lines].map((line) => h("p", {}, line)));
}

const reply = (keys, label, fields, answer) => keyed(keys, label, () => answer(fields, label));
const skip = (answer) => reply("s", "Skip", { answer: "skip" }, answer);
const none = ({ further }, fields, answer, keys = "n m") => reply(keys, further ? "No more values" : "No value at all", fields, answer);

function yesOrNo(question, answer) {
  return h("div", { class: "answers" },
    reply("y", "Yes", { answer: "yes" }, answer), reply("n", "No", { answer: "no" }, answer),
    question.kind === "fact" && none(question, { complete: true }, answer, "m"), skip(answer));
}

function value(question, answer, labels) {
  return [
    valueForm(question.input, labels, answer),
    h("div", { class: "answers" }, none(question, { answer: "no" }, answer), skip(answer)),
    h("small", { class: "keys-only" }, "Press ", h("kbd", {}, "Esc"), " to leave the field and use the keys."),
  ];
}

function choice(question, answer, labels) {
  const [options, buttons] = [h("div", { class: "options" }), h("div", { class: "answers" })];
  const hint = h("small", { role: "status" });
  const name = (option) => option.label || nameOf(option.object, labels);
  const numbered = (onclick, attributes) =>
    question.options.map((option, n) => keyed(String(n + 1), h("bdi", {}, name(option)), (event) => onclick(option, event), attributes));

  function one() {
    hint.textContent = "Picking one says that the others are wrong.";
    fill(options, numbered((option) => answer({ objects: [option.object] }, name(option))));
    fill(buttons, keyed("a", "Several", () => change(several)), reply("o", "Another value", { answer: "other" }, answer),
      none(question, { answer: "none" }, answer), skip(answer));
  }

  function several() {
    const picked = new Set();
    const toggle = (option, { currentTarget }) => (currentTarget.ariaPressed = String(!picked.delete(option) && Boolean(picked.add(option))));
    function submit() {
      const chosen = question.options.filter((option) => picked.has(option));
      const other = picked.has("other");
      if (!picked.size) hint.textContent = "Mark at least one, or go back.";
      else answer({ objects: chosen.map((option) => option.object), other }, [...chosen.map(name), ...(other ? ["another value"] : [])].join(", "));
    }
    hint.textContent = "Mark all that are right. The rest count as wrong.";
    fill(options, numbered(toggle, { "aria-pressed": "false" }),
      keyed("o", "Another value too", (event) => toggle("other", event), { "aria-pressed": "false" }));
    fill(buttons, keyed("enter", "Answer", submit, { class: "primary" }), keyed("escape", "Back", () => change(one)));
  }

  function change(mode) {
    mode();
    $("#stage").focus({ preventScroll: true });
  }

  one();
  return [h("div", { class: "stack tight" }, options, hint), buttons];
}
