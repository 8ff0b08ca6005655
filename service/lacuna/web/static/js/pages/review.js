// The review: its tabs and filters, and the commit.

import { get, post } from "../lib/api.js";
import { $, fill, parameters, remember, url } from "../lib/dom.js";
import { count, nameOf, number } from "../lib/format.js";
import { action, latestOnly, toast } from "../lib/states.js";
import { choose, offer, offerPredicates, option } from "../parts/choices.js";
import { Decisions, offerUnsent } from "../parts/decisions.js";
import { prediction, predictions } from "../parts/prediction.js";
import { showAnswers, showConflicts } from "./review/answers.js";
import { showExport } from "./review/exporting.js";
import { showHistory } from "./review/history.js";
import { selection } from "./review/selection.js";
import { sessionName } from "./review/words.js";

const decisions = new Decisions();
const selectable = selection(decisions);
const filters = $("#filters").elements;
const readCounts = latestOnly(() => get("/v1/review/answers", { limit: 1 }).then((reply) => reply.counts, () => null));
const TABS = {
  answers(wanted) {
    showAnswers(wanted, selectable);
    showConflicts(wanted, decisions);
  },
  // What someone has said yes to is among the answers.
  predictions: ({ predicate, entity }) => predictions({ predicate, entity, limit: 25 }, $("#rows"), (item, labels) =>
    item.basis !== "answer" && selectable(item, labels, prediction(item, labels))),
  history: ({ session }) => showHistory(session, refresh),
  export: showExport,
};
const tab = Object.hasOwn(TABS, parameters().tab) ? parameters().tab : "answers";

for (const element of document.querySelectorAll("[data-on]")) element.hidden = !element.dataset.on.split(" ").includes(tab);
$(`[data-tab=${tab}]`).setAttribute("aria-current", "page");
for (const select of filters) choose(select, parameters()[select.name]);
if (!filters.entity.value) filters.entity.closest("label").hidden = true;

$("#filters").addEventListener("change", ({ target }) => {
  remember({ [target.name]: target.value });
  fill($("#rows")); // The old rows must not be decided in place of the new.
  show();
});
$("#commit").addEventListener("click", action(commit));
decisions.addEventListener("change", ({ detail: rows }) => {
  showStanding();
  if (!rows.some(outdatesList)) return;
  if ($("#rows").contains(document.activeElement)) $("#deciding").focus({ preventScroll: true });
  show();
});
refresh();
offerUnsent();
// A filter without its options is no fault worth showing: the list beside it says what went wrong.
Promise.allSettled([offerPredicates(filters.predicate), offerSessions(), nameEntity()]);

/** A conflict's sides are no rows of the list. Undoing changes what was set aside, and removes a reviewer's own answer. */
function outdatesList({ controls, item }) {
  return !controls.isConnected || item.state === "overruled" || (item.decision && item.decision.number === item.number);
}

function refresh() {
  showStanding();
  show();
}

function show() {
  const wanted = Object.fromEntries([...filters].filter((select) => select.value).map((select) => [select.name, select.value]));
  for (const link of document.querySelectorAll("[data-tab]")) link.href = url("/review", { tab: link.dataset.tab, ...wanted });
  TABS[tab](wanted);
}

async function showStanding() {
  const counts = await readCounts();
  if (!counts) return;
  const parts = [["staged", "waiting for a decision"], ["conflict", "in conflict"], ["accepted", "accepted and ready to commit"]]
    .filter(([state]) => counts[state])
    .map(([state, words]) => `${count(counts[state], "answer")} ${words}`);
  $("#standing").textContent = parts.length ? `${parts.join(", ")}.` : "Accept what is true, then commit it to the knowledge base.";
  Object.assign($("#commit"), { disabled: !counts.accepted, textContent: counts.accepted ? `Commit ${number(counts.accepted)} accepted` : "Commit" });
}

async function commit() {
  const { added, conflicts } = await decisions.commit();
  toast(`Committed: ${count(added, "fact")} added.${conflicts ? ` Held back by conflicts: ${count(conflicts, "answer")}.` : ""} History can revert this.`);
  $("[aria-current][data-tab]").focus();
  show();
}

async function offerSessions() {
  const { sessions } = await get("/v1/review/sessions", { limit: 1000 });
  offer(filters.session, sessions.map(({ session, people }) => option(session, `${sessionName(session)}, by ${people.join(", ")}`)));
  // An address may give the id alone.
  const given = filters.session.selectedOptions[0];
  const known = sessions.find(({ session }) => session.endsWith(` ${given.value}`));
  if (known) {
    given.remove();
    choose(filters.session, known.session);
  }
}

async function nameEntity() {
  const given = filters.entity.selectedOptions[0];
  if (given.value) given.text = nameOf(given.value, (await post("/v1/names", { terms: [given.value] })).names);
}
