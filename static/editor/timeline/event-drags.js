/** What dragging in a lane of events does. */

import { boundaryLimits, moveBoundary } from "../model/edits.js";
import { mark, move } from "../model/events.js";
import { withLayer } from "../model/layers.js";
import { clamp, lengthOf } from "../model/spans.js";
import { snapper } from "./drags.js";

/** @import { Editor } from "../editor.js" */
/** @import { Marking } from "../marking.js" */
/** @import { Drag } from "./drags.js" */

/**
 * @param {Editor} editor @param {Marking} marking @param {EventType} type
 * @param {{ x: number, boundary?: number, event?: Segment }} press where it began, and what was there
 * @param {boolean} isFree @returns {Drag}
 */
export function dragInEventLane(editor, marking, type, { x, boundary, event }, isFree) {
  const { clock, viewport } = editor;
  const snap = snapper(editor, editor.lanes, boundary ?? event?.start);

  if (boundary !== undefined) {
    const { earliest, latest } = boundaryLimits(editor.layer(type.id).segments, boundary, clock);
    return preview(editor, marking, type, `Resize ${type.name}`, (to, isFree) => {
      const time = clamp(snap(to, isFree), earliest, latest);
      return { time, change: (layer) => moveBoundary(layer, boundary, time) };
    });
  }
  if (event) {
    const grip = x - viewport.x(event.start);
    return preview(editor, marking, type, `Move ${type.name}`, (to, isFree) => {
      // Measured from the start where that is in view, so that it can snap.
      const wanted =
        to < grip ? clock.nearestCut(viewport.timeAt(to) - grip * viewport.timePerPixel) : snap(to - grip, isFree);
      const time = clamp(wanted, 0, clock.duration - lengthOf(event));
      return { time: to < grip ? viewport.timeAt(to) : time, change: (layer) => move(layer, event, time) };
    });
  }
  const anchor = snap(x, isFree);
  return preview(editor, marking, type, `Mark ${type.name}`, (to, isFree) => {
    const time = snap(to, isFree);
    const span = { start: Math.min(anchor, time), end: Math.max(anchor, time) };
    return { time, change: (layer) => mark(layer, span, type.id) };
  });
}

/**
 * Shows the edit during the drag, and makes it on release.
 * @param {Editor} editor @param {Marking} marking @param {EventType} type @param {string} name
 * @param {(x: number, isFree: boolean) => { time: number, change: (layer: Layer) => Layer }} plan with the moment to show
 * @returns {Drag}
 */
function preview(editor, marking, type, name, plan) {
  const { copy, dragged, player } = editor;
  let change = (/** @type {Layer} */ layer) => layer;
  player.pause();
  return {
    move(x, isFree) {
      const planned = plan(x, isFree);
      change = planned.change;
      dragged.value = withLayer(copy.timeline, type.id, change(editor.layer(type.id, copy.timeline)));
      player.seek(planned.time);
    },
    finish() {
      marking.edit(name, type.id, change);
      dragged.value = null;
      editor.selection.setLayer(type.id);
    },
    cancel: () => (dragged.value = null),
  };
}
