// The API's routes, from its OpenAPI description.

import { download, get } from "../lib/api.js";
import { $, debounce, h, parameters, remember } from "../lib/dom.js";
import { action, empty, load } from "../lib/states.js";
import { route } from "./reference/route.js";

const filter = $("#filter");
const nothing = empty("No route matches. Try fewer words.");

filter.value = parameters().filter ?? "";
filter.addEventListener("input", debounce(() => {
  remember({ filter: filter.value });
  narrow($("#routes"));
}));
$("#save").addEventListener("click", action(() => download("/openapi.json")));

load($("#routes"), async () => {
  const spec = await get("/openapi.json");
  const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })));
  operations.sort((a, b) => a.path.localeCompare(b.path));
  const byTag = Map.groupBy(operations, ({ tags }) => tags[0]);
  const sections = spec.tags.map(({ name }) => [name, byTag.get(name)]).filter(([, own]) => own).map(([tag, own]) =>
    h("section", { class: "card stack" }, h("h2", {}, tag), h("ul", { class: "list" }, own.map((operation) => {
      const words = [tag, operation.method, operation.path, operation.summary, operation.description].join(" ").toLowerCase();
      return h("li", { "data-words": words }, route(operation, spec));
    }))));
  return narrow(h("div", { class: "stack" }, sections, nothing));
});

function narrow(within) {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const row of within.querySelectorAll("[data-words]")) row.hidden = !words.every((word) => row.dataset.words.includes(word));
  for (const section of within.querySelectorAll("section")) section.hidden = !$("[data-words]:not([hidden])", section);
  nothing.hidden = Boolean($("section:not([hidden])", within));
  return within;
}
