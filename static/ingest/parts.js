/** Lists of parts whose rows move up and down. */
import { api } from "../web/api.js";
import { say } from "../web/forms.js";
import { refresh } from "../web/live.js";

export function watchParts() {
  document.addEventListener("click", (event) => {
    const button = /** @type {HTMLElement} */ (event.target);
    if (button.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
    if (button.dataset.move) move(button);
  });
}

/** @param {HTMLElement} list */
export function orderOf(list) {
  return [...list.querySelectorAll("tr")].map((row) => row.dataset.part ?? "");
}

/** A stored case's order is saved at once. A dry run hears of it as a change. @param {HTMLElement} button */
async function move(button) {
  const row = /** @type {HTMLElement} */ (button.closest("tr"));
  const list = /** @type {HTMLElement} */ (row.parentElement);
  // The neighbour moves, so that the button keeps the focus.
  if (button.dataset.move === "up") row.after(row.previousElementSibling ?? "");
  else row.before(row.nextElementSibling ?? "");
  list.dispatchEvent(new Event("input", { bubbles: true }));
  if (!list.dataset.order) return;
  await api("PUT", list.dataset.order, { parts: orderOf(list) }).catch((error) => say(list, error.message, "error"));
  await refresh({ force: true });
}
