/** Moves a label among its siblings, by its buttons or by dragging. A move names the neighbour, not a position. */

import { byId } from "../editor/ui/dom.js";
import { api } from "../web/api.js";
import { say } from "../web/forms.js";
import { refresh } from "../web/live.js";

/** @typedef {{ path: string, beside: string, side: string }} Move */

const region = byId("labels");
const rows = () => [...region.querySelectorAll("tr")].filter((row) => row.dataset.name);
const rowNamed = (/** @type {string} */ name) => rows().find((row) => row.dataset.name === name);
const nameAt = (/** @type {Event} */ { target }) =>
  (target instanceof Element && target.closest("tr")?.dataset.name) || "";

/** Its own name among them. @param {string} name */
function siblings(name) {
  const parent = rowNamed(name)?.dataset.parent;
  return rows().flatMap(({ dataset }) => (dataset.parent === parent && dataset.name) || []);
}

export function watchOrder() {
  // Each of several quick presses starts from the order that the one before has left.
  let queue = Promise.resolve();
  let dragged = "";

  region.addEventListener("click", (event) => {
    const side = event.target instanceof HTMLElement && event.target.dataset.side;
    if (!side) return;
    const path = nameAt(event);
    queue = queue.then(async () => {
      const names = siblings(path);
      const beside = names[names.indexOf(path) + (side === "after" ? 1 : -1)];
      if (beside) await move({ path, beside, side });
      [...(rowNamed(path)?.querySelectorAll("button") ?? [])].find((each) => each.dataset.side === side)?.focus();
    });
  });

  region.addEventListener("dragstart", (event) => {
    dragged = nameAt(event);
    event.dataTransfer?.setData("application/x-label", dragged);
  });
  region.addEventListener("dragover", (event) => {
    const planned = moveTo(dragged, nameAt(event));
    mark(planned);
    if (planned) event.preventDefault();
  });
  region.addEventListener("drop", (event) => {
    const planned = moveTo(dragged, nameAt(event));
    event.preventDefault();
    if (planned) queue = queue.then(() => move(planned));
  });
  region.addEventListener("dragend", () => {
    dragged = "";
    mark(null);
  });
}

/** Past the sibling that is, or holds, the row under the pointer. @param {string} path @param {string} over @returns {Move | null} */
function moveTo(path, over) {
  const names = siblings(path);
  const at = names.findIndex((name) => isWithin(over, name));
  if (at < 0 || names[at] === path) return null;
  return { path, beside: names[at], side: at > names.indexOf(path) ? "after" : "before" };
}

/** @param {string} name @param {string} parent */
const isWithin = (name, parent) => `${name}.`.startsWith(`${parent}.`);

/** Draws a line where it would land. @param {Move | null} planned */
function mark(planned) {
  region.querySelector("[data-drop]")?.removeAttribute("data-drop");
  if (!planned) return;
  const block = rows().filter(({ dataset }) => isWithin(dataset.name ?? "", planned.beside));
  block.at(planned.side === "after" ? -1 : 0)?.setAttribute("data-drop", planned.side);
}

/** @param {Move} planned */
async function move(planned) {
  try {
    await api("POST", region.dataset.move ?? "", planned);
    byId("moved").textContent = `${planned.path} is now ${planned.side} ${planned.beside}.`;
  } catch (error) {
    say(region, /** @type {Error} */ (error).message, "error");
  }
  await refresh({ force: true });
}
