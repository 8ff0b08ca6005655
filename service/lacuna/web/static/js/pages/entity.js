// One entity: what is recorded of it, and what is likely missing.

import { get } from "../lib/api.js";
import { $, fill, h, parameters, url } from "../lib/dom.js";
import { count, nameOf, sentence, term } from "../lib/format.js";
import { empty, latestOnly, load } from "../lib/states.js";
import { Decisions, offerUnsent } from "../parts/decisions.js";
import { lacked } from "../parts/lacks.js";
import { paged } from "../parts/listing.js";
import { prediction, predictions } from "../parts/prediction.js";
import { recorded } from "./entity/facts.js";

const SHOWN_CLASSES = 12;
const SHOWN_GAPS = 4;
const { id } = parameters();
// The notice is a reminder, and the page is whole without it.
const readWaiting = latestOnly((entity) => get("/v1/review/answers", { entity, limit: 1 }).catch(() => null));

if (id) load($("#facts"), show);
else location.replace("/entities");
offerUnsent();

async function show() {
  const reply = await get("/v1/entity", { entity: id }).catch((error) => {
    if (error.field !== "entity") throw error;
  });
  if (!reply) return unknown();
  const { entity, name, classes, labels } = reply;
  entitle(name, entity);
  fill($("#identity"), count(reply.facts, "fact"), entity !== name && h("span", { class: "wide-only" }, " · ", h("bdi", {}, entity)));
  fill($("#classes"), classes.slice(0, SHOWN_CLASSES).map((each) =>
    h("a", { class: "chip", href: url("/entities", { class: each }) }, nameOf(each, labels))));

  const decisions = new Decisions({ accept: "Yes", reject: "No" });
  decisions.addEventListener("change", () => showWaiting(entity));
  predictions({ entity, limit: 8 }, $("#predictions"), (item, names) =>
    item.basis !== "answer" && [prediction(item, names, entity), decisions.row(item).controls]);
  load($("#gaps"), () => gaps(entity));
  showWaiting(entity);
  return recorded(reply);
}

function entitle(name, entity) {
  document.title = `${name} · Lacuna`;
  fill($("#name"), h("bdi", {}, name));
  Object.assign($("#interview"), { href: url("/interview", { entity }), hidden: false });
}

/** An entity that an interview introduced has answers before it has facts. */
async function unknown() {
  $("#missing").hidden = true;
  const answers = await showWaiting(id);
  if (!answers?.total) {
    $("#name").textContent = "No such entity";
    $("#facts-heading").hidden = true;
    return empty(`The knowledge base has no entity “${id}”, or has several of that name.`, h("a", { class: "button", href: url("/entities", { text: id }) }, "Search for it"));
  }
  entitle(nameOf(id, answers.labels), id);
  return empty("Nothing yet. This entity is new, and enters the knowledge base when its answers are committed.");
}

async function showWaiting(entity) {
  const reply = await readWaiting(entity);
  if (!reply) return null;
  fill($("#waiting"), `${count(reply.total, "answer")} about this entity ${reply.total === 1 ? "is" : "are"} not committed yet. `,
    h("a", { href: url("/review", { tab: "answers", state: "open", entity }) }, "Review and commit")).hidden = !reply.total;
  return reply;
}

async function gaps(entity) {
  const read = (cursor) => get("/v1/gaps", { entity, cursor, limit: SHOWN_GAPS });
  const first = await read().catch((error) => {
    $("#gaps-card").hidden = false;
    throw error;
  });
  $("#gaps-card").hidden = !first.total;
  return paged(first, read, (page) => page.gaps.map((each) => gap(each, page.labels)));
}

function gap({ entity, predicate, language, object, reason }, labels) {
  const name = nameOf(predicate, labels);
  return h("li", { class: "row" },
    h("div", { class: "grow term" },
      h("p", {}, lacked({ predicate, language }, labels), object && [" ", term(object, labels)]),
      h("p", { class: "muted small" }, sentence(reason.text, labels))),
    h("a", { class: "button small", href: url("/interview", { entity, predicate, object }), "aria-label": `Answer: ${name}` }, "Answer"));
}
