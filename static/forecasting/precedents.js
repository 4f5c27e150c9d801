/** Real clips of a step, from other cases. */

import { SECOND } from "../editor/model/spans.js";
import { el } from "../editor/ui/dom.js";
import { clockTime, pathText } from "../editor/ui/format.js";
import { Screen } from "../library/screen.js";

/** @param {PrecedentClip} clip @param {AbortSignal} closed */
export const clipView = (clip, closed) =>
  el(
    "figure",
    {},
    clip.has_video && player(clip, closed),
    el(
      "figcaption",
      {},
      el("a", { href: clip.page_url }, `${clip.case} at ${clockTime(clip.second * SECOND)}`),
      el("small", {}, `after ${pathText(clip.after.names)}`),
    ),
  );

/** It plays the clip alone, as other pages do, so nothing hidden can be reached. @param {PrecedentClip} clip @param {AbortSignal} closed */
function player({ case: name, case_id, second, start, end }, closed) {
  const still = el("img", { src: `/api/cases/${case_id}/still/?t=${second}`, alt: "" });
  const element = el("button", { type: "button", className: "screen", title: `Play the clip of ${name}` }, still);
  Object.assign(element.dataset, { case: case_id, start, end });
  const screen = new Screen(element);
  let playing = new AbortController();
  element.addEventListener("click", () => {
    playing.abort();
    playing = new AbortController();
    screen.play([element], playing.signal);
  });
  closed.addEventListener("abort", () => {
    playing.abort();
    screen.clear();
  });
  return element;
}
