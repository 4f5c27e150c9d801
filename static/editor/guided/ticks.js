/** Marks under the ruler: where the stills on the board come from, or else where the picture changes. */

import { Surface, THEME } from "../timeline/surface.js";
import { byId, el, renderOn } from "../ui/dom.js";

/** @param {import("../editor.js").Editor} editor @param {import("./round.js").Round} round */
export function mountTicks({ proposed, viewport }, round) {
  const canvas = el("canvas", { id: "ticks" });
  const surface = new Surface(canvas);
  byId("playhead").before(canvas);
  renderOn([round.changed, proposed, viewport.changed], () => {
    const height = canvas.clientHeight;
    const sheet = round.isOpen ? round.sheet : null;
    surface.begin(viewport, viewport.width, height);
    /** @param {string} colour @param {number} time @param {number} width */
    const tick = (colour, time, width) => surface.box(colour, surface.x(time) - width / 2, width, { top: 0, height });
    if (!sheet)
      return surface.eachVisible(proposed.value, (_, left) =>
        surface.box(THEME.muted, left, 1, { top: height / 2, height }),
      );
    for (const { time } of sheet.stills) tick(THEME.accent, time, 2);
    const pointed = sheet.stills[sheet.cursor ?? -1];
    if (pointed) tick(THEME.text, pointed.time, 4);
  });
}
