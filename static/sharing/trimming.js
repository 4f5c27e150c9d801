/** Trims a clip in place, so that what is played, collected or cut is always what the fields say. */

import { refresh } from "../web/live.js";

export function watchTrimming() {
  const form = document.querySelector("[data-trim]");
  if (!(form instanceof HTMLFormElement)) return;
  const [start, end] = form.querySelectorAll("input");
  form.addEventListener("input", () => {
    end.setCustomValidity(end.valueAsNumber <= start.valueAsNumber ? "A clip must end after it starts." : "");
    [start, end].forEach(passOn);
  });
  form.addEventListener("change", () => form.checkValidity() && show(start.value, end.value));
  form.addEventListener("submit", (event) => event.preventDefault());
}

/** To the player and the other forms. @param {HTMLInputElement} field */
function passOn({ name, value }) {
  document.querySelector("[data-step] span")?.setAttribute(`data-${name}`, value);
  for (const copy of document.querySelectorAll(`[type="hidden"][name="${name}"]`)) copy.setAttribute("value", value);
}

/** In the address, the still picture, the title and the times. @param {string} start @param {string} end */
function show(start, end) {
  history.replaceState(null, "", `?${new URLSearchParams({ start, end })}`);
  const still = document.querySelector(".screen img");
  if (still instanceof HTMLImageElement) still.src = new URL(`?${new URLSearchParams({ t: start })}`, still.src).href;
  refresh();
}
