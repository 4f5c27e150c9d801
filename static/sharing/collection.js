/** Changing a collection on its page, while it plays. */

import { byId } from "../editor/ui/dom.js";
import { watchOrder } from "./ordering.js";

export function watchCollection() {
  const dialog = document.getElementById("clip-dialog");
  if (!(dialog instanceof HTMLDialogElement)) return;
  const list = byId("clips");
  watchOrder(list);
  list.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.matches("[data-change]")) open(dialog, target);
  });
  // Its forms are reset once they have succeeded.
  dialog.addEventListener("reset", () => dialog.close());
}

/** @param {HTMLDialogElement} dialog @param {HTMLElement} button whose data holds each field's value */
function open(dialog, button) {
  dialog.querySelector("[data-reply]")?.remove();
  for (const form of dialog.querySelectorAll("[data-api]")) {
    form.setAttribute("action", button.closest("li")?.dataset.address ?? "");
  }
  for (const field of dialog.querySelectorAll("input")) {
    field.value = field.dataset.was = button.dataset[field.name] ?? "";
    if (field.name === "title")
      field.placeholder = field.value ? "The clip's main label" : (button.dataset.label ?? "");
  }
  dialog.showModal();
}
