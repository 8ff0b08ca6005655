// Where to start answering: entities to interview, predicates to audit, and what there is to resume.

import { get } from "../lib/api.js";
import { suggestEntities } from "../lib/combobox.js";
import { $, debounce, h, parameters, remember, url } from "../lib/dom.js";
import { count, nameOf, number, time } from "../lib/format.js";
import { unsent } from "../lib/outbox.js";
import { empty, load } from "../lib/states.js";
import { mayLack } from "../parts/lacks.js";
import { paged } from "../parts/listing.js";

const PAGE = 6;
const field = $("#search input");
let searched = {};

field.value = parameters().text ?? "";
field.addEventListener("input", debounce(search));
$("#search").addEventListener("submit", async (event) => {
  event.preventDefault();
  await search();
  $("#hits a")?.focus();
});
search();

list("queue", "/v1/queue", "entities", queued,
  () => empty("No entity stands out. Search for one above, or import more facts.", link("Import", "/import")));
list("advice", "/v1/audits/advice", "advice", advised,
  () => empty("An audit checks rules, and there are none yet. Mine some first.", link("Go to the rules", "/rules")));
list("interviews", "/v1/interviews", "interviews", interviewed);
list("audits", "/v1/audits", "audits", audited);

/** The same text is not searched twice, which would take the focus from a hit. */
function search() {
  const text = field.value.trim();
  remember({ text });
  if (text !== searched.text) searched = { text, shown: load($("#hits"), () => (text ? hits(text) : null), "Searching…") };
  return searched.shown;
}

async function hits(text) {
  return h("ul", { class: "list" },
    (await suggestEntities(text)).map(({ term, name, detail }) => row(name, detail, "Interview", url("/interview", { entity: term }))),
    row(text, "A new entity, which the knowledge base lacks", "Add", url("/interview", { entity: text, new: "1" })));
}

/** A paged list in the element `id`. One without a `nothing` to show has a card that stays hidden when empty. */
function list(id, path, member, item, nothing) {
  const card = $(`#${id}-card`);
  load($(`#${id}`), async () => {
    const read = (cursor) => get(path, { limit: PAGE, cursor });
    const first = await read();
    return first[member].length ? paged(first, read, (page) => page[member].map((each) => item(each, page.labels))) : nothing?.();
  }).then(() => card?.toggleAttribute("hidden", !$(`#${id}`).firstChild));
}

function queued({ entity, lacks }, labels) {
  return row(nameOf(entity, labels), mayLack(lacks, labels), "Interview", url("/interview", { entity }));
}

function advised({ predicate, rules, doubt, audit }, labels) {
  const detail = `${count(rules, "rule")}, uncertain by ${count(Math.round(100 * doubt), "percentage point")}`;
  return row(nameOf(predicate, labels), detail, audit ? "Resume" : "Audit", url("/audit", audit ? { id: audit } : { predicate }));
}

function interviewed(interview, labels) {
  const { found, filled, uncommitted } = interview.progress;
  const detail = [`${count(found + filled, "fact")} found · ${interview.who} · `, time(interview.updated)];
  return row(nameOf(interview.entity, labels), detail, "Resume", url("/interview", { id: interview.id }), badges(interview, uncommitted));
}

function audited(audit, labels) {
  const { drawn, open, uncommitted } = audit.tally;
  const detail = [`${number(drawn - open)} of ${number(drawn)} done · `, time(audit.started)];
  return row(nameOf(audit.predicate, labels), detail, open ? "Resume" : "Open", url("/audit", { id: audit.id }), badges(audit, uncommitted));
}

function badges(session, uncommitted) {
  return [
    uncommitted > 0 && [" ", h("span", { class: "badge accent" }, `${number(uncommitted)} to commit`)],
    unsent(session).length > 0 && [" ", h("span", { class: "badge warn" }, "Resume to send an answer")],
  ];
}

function row(name, detail, verb, href, marks) {
  return h("li", {}, h("div", {}, h("strong", {}, h("bdi", {}, name)), marks, h("small", {}, detail)), link(verb, href, `${verb} ${name}`));
}

function link(text, href, label) {
  return h("a", { class: "button small", href, "aria-label": label }, text);
}
