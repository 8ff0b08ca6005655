// What every page has: the colours, and the dialog of preferences.

import { preferences } from "./lib/preferences.js";

const FIELDS = ["who", "language", "theme"];
const dialog = document.querySelector("#preferences");
const form = dialog.querySelector("form");
const signOut = document.querySelector("#sign-out");

document.documentElement.dataset.theme = preferences.get("theme");

document.querySelector("#open-preferences").addEventListener("click", () => {
  for (const name of FIELDS) form.elements[name].value = preferences.get(name);
  signOut.hidden = !preferences.get("token");
  dialog.showModal();
});

form.addEventListener("submit", ({ submitter }) => {
  if (submitter.value !== "save") return;
  for (const name of FIELDS) preferences.set(name, form.elements[name].value.trim());
  location.reload();
});

signOut.addEventListener("click", () => {
  preferences.set("token", "");
  location.reload();
});
