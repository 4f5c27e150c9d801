/** The end of the tour's zoom: a strip of single frames about one boundary. The server has no part in it. */

import { boundaryLimits } from "../model/edits.js";
import { SECOND, clamp, lengthOf, spanAt } from "../model/spans.js";
import { Strip } from "./sheet.js";

/** @import { Editor } from "../editor.js" */

const EACH_SIDE = 6;

export class CloseUp extends Strip {
  /**
   * @param {Editor} editor @param {number} level @param {number} boundary
   * @param {number} [stride] in frames. At first the strip reaches a second each way.
   */
  constructor({ clock, lanes, taxonomy }, level, boundary, stride) {
    const period = lengthOf(clock.frameAt(boundary));
    const frames = stride ?? Math.ceil(SECOND / period / EACH_SIDE);
    const { earliest, latest } = boundaryLimits(lanes[level], boundary, clock);
    const times = Array.from({ length: 2 * EACH_SIDE }, (_, index) => {
      const time = boundary + (index - EACH_SIDE) * frames * period;
      return clock.frameAt(clamp(clock.nearestCut(time), earliest - 1, latest)).start;
    });
    const stills = [...new Set(times)].map((time) => ({
      time,
      label: spanAt(lanes[level], time < boundary ? boundary - 1 : boundary)?.label ?? null,
      confidence: 1,
      guesses: [],
      stretch: { start: times[0], end: clock.frameAt(times[times.length - 1]).end },
    }));
    super(taxonomy, level, stills);
    this.boundary = boundary;
    this.stride = frames;
    this.limits = { earliest, latest };
  }

  /** @override */
  get targets() {
    return [];
  }

  /** @override */
  get digits() {
    return [];
  }

  /** Where the boundary goes if the new label begins at this still. @param {number} index */
  cutAt(index) {
    if (index === this.changes[0]) return this.boundary;
    const time = this.stills[index]?.time ?? this.stills[0].stretch.end;
    return clamp(time, this.limits.earliest, this.limits.latest);
  }
}
