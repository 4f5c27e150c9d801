/** Shows any moment of a case as it would leave, and turns a drag on that picture into a rectangle for the form. */

import { SECOND } from "../editor/model/spans.js";
import { byId } from "../editor/ui/dom.js";
import { clockTime } from "../editor/ui/format.js";

const EDGES = ["left", "top", "right", "bottom"];

const panel = byId("privacy", HTMLElement);
const picture = /** @type {HTMLImageElement} */ (panel.querySelector(".still img"));
const slider = /** @type {HTMLInputElement} */ (panel.querySelector(".moment input"));
const form = panel.querySelector("form[data-rectangle]");

slider.addEventListener("input", showTime);
slider.addEventListener("change", showPicture);
panel.addEventListener("click", (event) => {
  const moment = event.target instanceof HTMLElement && event.target.dataset.moment;
  if (!moment) return;
  event.preventDefault();
  slider.value = moment;
  showTime();
  showPicture();
});
// The findings are replaced when a rectangle is added or removed, or the screening ends.
new MutationObserver(showPicture).observe(byId("privacy-findings"), { childList: true });
if (form instanceof HTMLFormElement) mountDrawing(form);

function showTime() {
  /** @type {Element} */ (slider.nextElementSibling).textContent = clockTime(slider.valueAsNumber);
}

function showPicture() {
  const query = new URLSearchParams({ large: "1", t: `${slider.valueAsNumber / SECOND}`, at: `${Date.now()}` });
  picture.src = new URL(`?${query}`, picture.src).href;
}

/** @param {HTMLFormElement} form */
function mountDrawing(form) {
  const still = /** @type {HTMLElement} */ (picture.parentElement);
  const draft = /** @type {Element} */ (still.querySelector(".draft"));
  const fields = EDGES.map((name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name)));
  /** @type {number[] | null} */
  let corner = null;

  function outline() {
    const [left, top, right, bottom] = fields.map((field) => field.valueAsNumber);
    const isWhole = left < right && top < bottom;
    draft.setAttribute("d", isWhole ? `M${left} ${top}H${right}V${bottom}H${left}z` : "");
  }

  still.addEventListener("pointerdown", (event) => {
    still.setPointerCapture(event.pointerId);
    corner = placeOf(event);
  });
  still.addEventListener("pointermove", (event) => {
    if (!corner) return;
    const [[x0, y0], [x1, y1]] = [corner, placeOf(event)];
    const edges = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    fields.forEach((field, index) => (field.value = edges[index].toFixed(3)));
    outline();
  });
  still.addEventListener("lostpointercapture", () => (corner = null));
  form.addEventListener("input", outline);
  form.addEventListener("reset", () => draft.setAttribute("d", ""));
}

/** In fractions of the picture. @param {PointerEvent} event */
function placeOf({ clientX, clientY }) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((place) => Math.min(1, Math.max(0, place)));
}
