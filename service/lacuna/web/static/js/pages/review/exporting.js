// Downloading answered facts, after seeing what the format cannot hold.

import { download, get, post } from "../../lib/api.js";
import { $, h, parameters, remember, url } from "../../lib/dom.js";
import { count, fact, number } from "../../lib/format.js";
import { action, empty, load } from "../../lib/states.js";

const SHOWN = 50;
const form = $("#export");

export function showExport({ session, predicate, entity }) {
  const { facts, format } = form.elements;
  for (const select of [facts, format]) {
    select.value = parameters()[select.name];
    if (!select.value) select.selectedIndex = 0;
  }
  const request = () => ({ session, predicate, entity, state: facts.value, format: format.value });
  form.onchange = ({ target }) => {
    remember({ [target.name]: target.value });
    load($("#report"), () => report(request()));
  };
  form.onsubmit = action(() => download(url("/v1/review/export", request())));
  return load($("#report"), () => report(request()));
}

async function report(request) {
  const { facts, left_out: leftOut } = await get("/v1/review/export/report", request);
  if (!facts && !leftOut.length) return empty("There are no such facts to export. Accept some answers or predictions first.");
  const holds = `The file will hold ${count(facts, "fact")}, counting those that a twin predicate repeats.`;
  if (!leftOut.length) return h("p", {}, `${holds} Nothing is left out.`);
  const shown = leftOut.slice(0, SHOWN);
  const { names } = await post("/v1/names", { terms: shown.flatMap((each) => each.fact) });
  return [
    h("p", { class: "notice warn" }, facts ? `${holds} This format cannot hold ${number(leftOut.length)} more.` : "This format can hold none of these facts.", " CSV and TSV hold them all."),
    h("ul", { class: "list" },
      shown.map((each) => h("li", {}, h("p", {}, fact(each.fact, names)), h("p", { class: "muted small term" }, each.reason))),
      leftOut.length > SHOWN && h("li", { class: "muted" }, `and ${number(leftOut.length - SHOWN)} more`)),
  ];
}
