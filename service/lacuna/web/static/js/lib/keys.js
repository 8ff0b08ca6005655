// One key for one button. Only a deliberate press counts: not a held key, a shortcut, or typing in a field.

import { $, h } from "./dom.js";

/** A button that shows its key. `keys` are in lower case; of several, separated by blanks, the first is shown. */
export function keyed(keys, label, onclick, attributes = {}) {
  const [shown] = keys.split(" ");
  const name = { enter: "Enter", escape: "Esc" }[shown] ?? shown.toUpperCase();
  return h("button", { type: "button", "data-keys": keys, "aria-keyshortcuts": shown, onclick, ...attributes },
    h("kbd", { "aria-hidden": "true" }, name), h("span", {}, label));
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  const key = keyOf(event);
  if (key === "enter" && event.repeat) return event.preventDefault(); // It would press a button again and again.
  if (event.repeat || (event.shiftKey && !/^\d$/.test(key))) return; // Some layouts need Shift for digits.
  if (key === "enter" && event.target.matches("a, button, summary")) return;
  const typing = event.target.matches("input, textarea, select");
  if (typing && key !== "escape") return;
  const buttons = [...document.querySelectorAll("[data-keys]")];
  const button = buttons.find((each) => each.dataset.keys.split(" ").includes(key) && each.offsetParent);
  if (button) {
    event.preventDefault();
    button.click();
  } else if (typing) event.target.closest("[tabindex]").focus();
});

/** On a keyboard of another script, a key counts as the Latin one in its place. */
function keyOf({ key = "", code }) {
  return (/^[ -~]*$/.test(key) ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
}
