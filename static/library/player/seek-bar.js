/** A bar that shows the steps and the playhead, and seeks where it is pressed or dragged. Its keys are the player's. */

import { SECOND, clamp, lengthOf } from "../../editor/model/spans.js";
import { byId, el, fill, renderOn } from "../../editor/ui/dom.js";
import { clockTime } from "../../editor/ui/format.js";

/** @param {import("../../editor/player/player.js").Player} player @param {import("./programme.js").Programme} programme */
export function mountSeekBar(player, programme) {
  const bar = byId("seek-bar");
  const share = (/** @type {number} */ time) => `${(100 * time) / programme.duration}%`;

  /** @param {PointerEvent} event */
  function timeAt({ clientX }) {
    const { left, width } = bar.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1) * programme.duration;
  }
  bar.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    bar.setPointerCapture(event.pointerId);
    player.seek(timeAt(event));
  });
  bar.addEventListener("pointermove", (event) => {
    const time = timeAt(event);
    bar.title = `${clockTime(time)} · ${programme.stepAt(time).element.dataset.step}`;
    if (bar.hasPointerCapture(event.pointerId)) player.seek(time);
  });

  /** @param {import("./programme.js").Step} step */
  function stripe(step) {
    const { colour = "", leadInUs = 0 } = step.element.dataset;
    const element = el("span");
    element.style.width = share(lengthOf(step));
    element.style.setProperty("--colour", colour);
    element.style.setProperty("--lead-in", `${(100 * Number(leadInUs)) / lengthOf(step)}%`);
    return element;
  }

  /** @type {unknown} */
  let drawn;
  renderOn([player.changed], () => {
    if (drawn !== programme.steps) fill(bar, ...programme.steps.map(stripe));
    drawn = programme.steps;
    bar.style.setProperty("--played", share(player.time));
    bar.ariaValueMax = String(Math.floor(programme.duration / SECOND));
    bar.ariaValueNow = String(Math.floor(player.time / SECOND));
    bar.ariaValueText = `${clockTime(player.time)} of ${clockTime(programme.duration)}`;
  });
}
