/** The whole case in one strip, with a window on the stretch that the lanes show. */

import { contains, lengthOf, union } from "../model/spans.js";
import { byId, renderOn } from "../ui/dom.js";
import { changedStretch } from "./changes.js";
import { Surface, THEME } from "./surface.js";

const HEIGHT = 18;

/** @param {import("../editor.js").Editor} editor */
export function mountOverview(editor) {
  const { clock, player, sight, taxonomy, viewport } = editor;
  const [strip, pane, playhead] = ["overview", "overview-window", "overview-playhead"].map((id) => byId(id));
  const surface = new Surface(byId("overview-lanes", HTMLCanvasElement));
  const share = (/** @type {number} */ time) => `${(100 * time) / clock.duration}%`;

  /** @type {Span[][] | undefined} */
  let painted;
  const repaint = renderOn([sight.changed, editor.comparison, editor.conflict], () => {
    const [[lane], { checked }, disputed] = [editor.lanes, sight, union(editor.compared?.disputed ?? [])];
    const changed = painted && changedStretch(painted, [lane, checked, disputed]);
    painted = [lane, checked, disputed];
    surface.begin({ start: 0, end: clock.duration }, viewport.width, HEIGHT, changed);
    surface.eachVisible(lane, ({ label }, left, width) => {
      surface.box(taxonomy.colour(label, 0), left, width, { top: 4, height: HEIGHT - 8 });
    });
    surface.shade(THEME.good, checked, { top: HEIGHT - 3, height: 2 });
    surface.shade(THEME.bad, disputed, { top: 0, height: 3 });
  });
  renderOn([viewport.changed], () => {
    Object.assign(pane.style, { left: share(viewport.start), width: share(lengthOf(viewport)) });
    if (surface.width !== viewport.width) repaint();
  });
  renderOn([player.changed, viewport.changed], () => {
    playhead.style.translate = `${Math.round((player.time / clock.duration) * viewport.width)}px`;
  });

  /** How far into the window it is held. */
  let grip = 0;
  /** @param {PointerEvent} event */
  const timeOf = (event) => ((event.clientX - strip.getBoundingClientRect().left) / viewport.width) * clock.duration;
  strip.addEventListener("pointerdown", (event) => {
    strip.setPointerCapture(event.pointerId);
    grip = contains(viewport, timeOf(event)) ? timeOf(event) - viewport.start : lengthOf(viewport) / 2;
    viewport.show(timeOf(event) - grip);
  });
  strip.addEventListener("pointermove", (event) => {
    if (strip.hasPointerCapture(event.pointerId)) viewport.show(timeOf(event) - grip);
  });
}
