// The list of gaps, each of which opens as a question.

import { download, get } from "../lib/api.js";
import { $, h, url } from "../lib/dom.js";
import { count, nameOf, sentence, term } from "../lib/format.js";
import { action, empty, load } from "../lib/states.js";
import { lacked } from "../parts/lacks.js";
import { filtered, paged } from "../parts/listing.js";
import { suggestClasses, suggestPredicates } from "../parts/terms.js";

filtered($("#filters"), (filters) => load($("#gaps"), () => listGaps(filters), "Looking for gaps…"), {
  class: suggestClasses,
  predicate: suggestPredicates,
});

async function listGaps(filters) {
  const read = (cursor) => get("/v1/gaps", { ...filters, cursor, limit: 25 });
  const first = await read();
  if (!first.total) return noGaps(filters);
  const onclick = action(() => download(url("/v1/gaps/export", filters)));
  return [
    h("div", { class: "row spread" }, h("h2", {}, count(first.total, "gap")), h("button", { class: "small", type: "button", onclick }, "Export as CSV")),
    paged(first, read, ({ gaps, labels }) => gaps.map((gap) => row(gap, labels))),
  ];
}

function row(gap, labels) {
  const { entity, open_with } = gap.interview.request;
  const about = `Answer: ${nameOf(gap.entity, labels)}, ${nameOf(gap.predicate, labels)}`;
  return h("li", { class: "row" },
    h("div", { class: "grow" },
      h("p", {}, term(gap.entity, labels), " lacks ", lacked(gap, labels), gap.object && [" ", term(gap.object, labels)]),
      h("small", { class: "term" }, sentence(gap.reason.text, labels))),
    h("a", { class: "button small", href: url("/interview", { entity, ...open_with }), "aria-label": about }, "Answer"));
}

function noGaps(filters) {
  if (Object.values(filters).some(Boolean)) return empty("No gap passes these filters.", h("a", { class: "button", href: "/gaps" }, "Clear the filters"));
  return empty("Nothing is missing that 90% of similar entities have.",
    h("a", { class: "button", href: url("/gaps", { min_share: 0.5 }) }, "Show less certain gaps"),
    h("a", { class: "button", href: "/import" }, "Import facts"));
}
