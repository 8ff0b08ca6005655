// Loading, empty and failed: how every part of a page shows them.

import { Problem } from "./api.js";
import { $, fill, h } from "./dom.js";

const latest = new WeakMap();

/** Fill an element with what `render` resolves to. A later call for the same element wins. */
export async function load(element, render, waiting = "Loading…") {
  const turn = Symbol();
  latest.set(element, turn);
  element.setAttribute("aria-busy", "true");
  if (!element.firstElementChild) fill(element, h("p", { class: "loading" }, waiting));
  let content;
  try {
    content = await render();
  } catch (error) {
    content = failure(error, () => {
      rescueFocus(element);
      load(fill(element), render, waiting);
    });
  }
  if (latest.get(element) !== turn) return;
  fill(element, content).removeAttribute("aria-busy");
}

export function empty(text, ...actions) {
  return h("div", { class: "empty" }, h("p", {}, text), actions.length > 0 && h("div", { class: "row" }, actions));
}

export function failure(error, retry) {
  const again = retry && error.passing !== false && h("button", { class: "small", type: "button", onclick: retry }, "Try again");
  return h("div", { class: "notice bad row spread", role: "alert" }, h("p", { class: "grow" }, describe(error)), again);
}

/** A listener that runs `work` once at a time, and shows its failure. The control keeps the focus. */
export function action(work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const control = event.submitter ?? event.currentTarget;
    busy = true;
    control.setAttribute("aria-disabled", "true");
    try {
      await work(event);
    } catch (error) {
      toast(describe(error), "bad");
    } finally {
      busy = false;
      control.removeAttribute("aria-disabled");
    }
  };
}

export function toast(text, tone = "good") {
  const message = h("p", { class: `notice ${tone}`, onclick: () => message.remove() }, text);
  fill($("#toasts"), message);
  setTimeout(() => message.remove(), tone === "bad" ? 15_000 : 5_000);
}

/** A button that appends further pages. `more(cursor)` adds one, and resolves to the next cursor. */
export function showMore(cursor, more) {
  const onclick = action(async () => {
    cursor = await more(cursor);
    if (cursor) return;
    if (document.activeElement === button) rescueFocus(row.previousElementSibling?.lastElementChild ?? row.parentElement);
    row.remove();
  });
  const button = h("button", { type: "button", onclick }, "Show more");
  const row = h("div", { class: "row" }, button);
  return cursor && row;
}

/** Give an element the focus of a control that is about to go, so that the next Tab goes on from there. */
export function rescueFocus(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** A request of which only the latest call resolves, so that a slow reply never replaces a newer one. */
export function latestOnly(request) {
  let calls = 0;
  return (...values) => {
    const call = ++calls;
    return new Promise((resolve) => request(...values).then((reply) => call === calls && resolve(reply)));
  };
}

function describe(error) {
  if (error instanceof Problem) return error.message;
  console.error(error);
  return "This page has a fault. Load it again.";
}
