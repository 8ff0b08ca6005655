// Rule files, in and out.

import { call, download } from "../../lib/api.js";
import { $, fill, h, url } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { action, load } from "../../lib/states.js";
import { warnings } from "../../parts/estimate.js";

export function offerImport(onDone) {
  $("#import").addEventListener("click", () => $("#file").click());
  $("#file").addEventListener("change", ({ target }) => {
    const [file] = target.files;
    target.value = ""; // So that the same file can be chosen again, once it is mended.
    if (file) load(fill($("#outcome")), () => importFile(file, onDone), `Reading ${file.name}…`);
  });
}

/** `filters()` gives the selection to export. */
export function offerExport(filters) {
  $("#export").addEventListener("submit", action(async ({ target }) => {
    const headers = await download(url("/v1/rules/export", { ...filters(), format: target.elements.format.value }));
    const leftOut = Number(headers.get("Lacuna-Left-Out"));
    // A browser joins the headers with commas. Those within a warning are percent-encoded.
    const notes = headers.get("Lacuna-Warning")?.split(", ").map(decodeURIComponent) ?? [];
    fill($("#outcome"), warnings([leftOut && `The file lacks ${count(leftOut, "rule")}. The text format holds them all.`, ...notes].filter(Boolean)));
  }));
}

async function importFile(file, onDone) {
  let reply;
  try {
    reply = await call("POST", "/v1/rules/import", file);
  } catch (error) {
    if (error.passing !== false) throw error;
    return h("div", { class: "stack tight", role: "alert" },
      h("p", { class: "notice bad" }, `Nothing was imported. ${file.name}${error.line ? `, line ${error.line}` : ""}: ${error.message}`),
      error.excerpt && h("pre", {}, error.excerpt));
  }
  onDone();
  const skipped = reply.skipped_empty > 0 && ` Skipped ${count(reply.skipped_empty, "rule")} without conditions.`;
  return [
    h("p", { class: "notice good" }, `Read ${count(reply.ids.length, "rule")} from ${file.name}, and stored ${count(reply.added, "new one")}.`, skipped),
    warnings(reply.warnings),
  ];
}
