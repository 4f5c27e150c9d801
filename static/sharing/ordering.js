/** Moves a clip by its handle, with a mouse, a finger or the keys. A move names the neighbour, not a position. */

import { clamp } from "../editor/model/spans.js";
import { byId } from "../editor/ui/dom.js";
import { api } from "../web/api.js";
import { say } from "../web/forms.js";
import { refresh } from "../web/live.js";

/** @type {Record<string, number>} */
const KEY_STEPS = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity };
/** A clip that is held this near the edge of what can be seen of the list scrolls the page. */
const EDGE_PX = 48;
const SCROLL_PX = 10;

const rowsOf = (/** @type {HTMLElement} */ list) => [...list.querySelectorAll("li")];

/** @param {HTMLElement} list */
export function watchOrder(list) {
  let queue = Promise.resolve();
  const heldRow = (/** @type {Event} */ { target }) =>
    target instanceof Element ? target.closest(".handle")?.closest("li") : null;

  /** The list shows a move at once, and is the server's again when the last has been sent. @param {HTMLElement} row @param {number} from */
  function send(row, from) {
    const rows = rowsOf(list);
    const to = rows.findIndex((each) => each === row);
    if (to === from) return;
    list.ariaBusy = "true";
    const sent = (queue = queue.then(async () => {
      try {
        await api("PATCH", row.dataset.address ?? "", { after: rows[to - 1]?.dataset.id ?? null });
        byId("moved").textContent = `Moved to place ${to + 1} of ${rows.length}.`;
      } catch (error) {
        put(list, row, from);
        say(list.parentElement ?? list, /** @type {Error} */ (error).message, "error");
      }
      if (queue !== sent) return;
      list.ariaBusy = "false";
      void refresh();
    }));
  }

  list.addEventListener("keydown", (event) => {
    const row = heldRow(event);
    if (!row || !(event.key in KEY_STEPS)) return;
    event.preventDefault();
    const from = rowsOf(list).indexOf(row);
    put(list, row, from + KEY_STEPS[event.key]);
    row.scrollIntoView({ block: "nearest" });
    send(row, from);
  });

  list.addEventListener("pointerdown", async (event) => {
    const row = heldRow(event);
    if (!row || event.button || !event.isPrimary) return;
    const from = rowsOf(list).indexOf(row);
    if (await drag(list, row, event)) send(row, from);
    else put(list, row, from);
  });
}

/** Moves the others past it, so that it keeps the focus and the pointer. @param {HTMLElement} list @param {HTMLElement} row @param {number} place */
function put(list, row, place) {
  const rows = rowsOf(list);
  const [from, to] = [rows.findIndex((each) => each === row), clamp(place, 0, rows.length - 1)];
  if (from < 0) return;
  if (to < from) row.after(...rows.slice(to, from));
  if (to > from) row.before(...rows.slice(from + 1, to + 1));
}

/**
 * Keeps the row under the pointer.
 * @param {HTMLElement} list @param {HTMLElement} row @param {PointerEvent} press
 * @returns {Promise<boolean>} whether it was dropped, and not given up
 */
async function drag(list, row, press) {
  const ended = new AbortController();
  const listening = { signal: ended.signal };
  let y = press.clientY;

  function follow() {
    const middles = rowsOf(list).flatMap((other) => {
      const { top, height } = other.getBoundingClientRect();
      return other === row ? [] : top + height / 2;
    });
    put(list, row, middles.filter((middle) => middle < y).length);
  }
  function scroll() {
    if (ended.signal.aborted) return;
    requestAnimationFrame(scroll);
    const { top, bottom } = list.getBoundingClientRect();
    const covered = parseFloat(getComputedStyle(row).scrollMarginTop);
    if (y < press.clientY && y < covered + EDGE_PX && top < covered) scrollBy(0, -SCROLL_PX);
    else if (y > press.clientY && y > innerHeight - EDGE_PX && bottom > innerHeight) scrollBy(0, SCROLL_PX);
    else return;
    follow();
  }

  row.classList.add("dragged");
  row.querySelector(".handle")?.setPointerCapture(press.pointerId);
  scroll();
  const isDropped = await new Promise((resolve) => {
    row.addEventListener(
      "pointermove",
      (event) => {
        y = event.clientY;
        follow();
      },
      listening,
    );
    addEventListener("pointerup", () => resolve(true), listening);
    addEventListener("pointercancel", () => resolve(false), listening);
    addEventListener("keydown", ({ key }) => key === "Escape" && resolve(false), listening);
  });
  ended.abort();
  row.classList.remove("dragged");
  return isDropped;
}
