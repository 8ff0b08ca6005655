// One entity: what is recorded of it, and what is likely missing.

import { get } from "../lib/api.js";
import { $, fill, h, parameters, url } from "../lib/dom.js";
import { count, nameOf, term } from "../lib/format.js";
import { empty, load, showMore } from "../lib/states.js";
import { Decisions } from "../parts/decisions.js";
import { prediction, predictions } from "../parts/prediction.js";
import { recorded } from "./entity/facts.js";

const SHOWN_CLASSES = 12;
const SHOWN_GAPS = 4;
const { id } = parameters();

if (id) load($("#facts"), show);
else location.replace("/entities");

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
  // The notice is a reminder, and the page is whole without it.
  const reply = await get("/v1/review/answers", { entity, limit: 1 }).catch(() => null);
  if (!reply) return null;
  fill($("#waiting"), `${count(reply.total, "answer")} about this entity ${reply.total === 1 ? "is" : "are"} not committed yet. `,
    h("a", { href: url("/review", { tab: "answers", state: "open", entity }) }, "Review and commit")).hidden = !reply.total;
  return reply;
}

async function gaps(entity) {
  const list = h("ul", { class: "list" });
  async function extend(cursor) {
    const reply = await get("/v1/gaps", { entity, cursor, limit: SHOWN_GAPS });
    list.append(...reply.gaps.map((each) => gap(each, reply.labels)));
    return reply.next_cursor;
  }
  const cursor = await extend().catch((error) => {
    $("#gaps-card").hidden = false;
    throw error;
  });
  $("#gaps-card").hidden = !list.firstElementChild;
  return [list, showMore(cursor, extend)];
}

function gap({ entity, predicate, language, object, reason }, labels) {
  const name = nameOf(predicate, labels);
  return h("li", { class: "row" },
    h("div", { class: "grow term" },
      h("p", {}, h("bdi", {}, name), language && ` in “${language}”`, object && [" ", term(object, labels)]),
      h("p", { class: "muted small" }, reason.text)),
    h("a", { class: "button small", href: url("/interview", { entity, predicate, object }), "aria-label": `Fill in ${name}` }, "Fill in"));
}
