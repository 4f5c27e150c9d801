/** The "Out of body" layer: what people have said where they checked, and what the detector found elsewhere. */

import { unite } from "./events.js";
import { intersect, subtract, union } from "./spans.js";

/** The layer as it is shown and edited. @param {Layer} own @param {Segment[]} detected @returns {Layer} */
export function withDetected(own, detected) {
  const unchecked = subtract(detected, union([...own.touched, ...own.segments]));
  if (!unchecked.length) return own;
  /** @type {Segment[]} */
  const segments = [];
  const pieces = [...own.segments, ...intersect(detected, unchecked)];
  for (const piece of pieces.sort((a, b) => a.start - b.start)) {
    const last = segments.at(-1);
    if (last?.end === piece.start) segments.splice(-1, 1, unite([last, piece]));
    else segments.push(piece);
  }
  return { segments, touched: own.touched };
}

/**
 * What to store after an edit to the layer as shown. The detector's findings stay its own, and a person vouches that
 * the scope is inside the body only where they have watched.
 * @param {Layer} own @param {Layer} edited @param {Segment[]} detected @param {Span[]} watched
 * @returns {{ layer: Layer, unwatched: Span[], uncovers: boolean }} `unwatched` is what the edit vouched for in vain.
 *   `uncovers` says that the detector found some of that, so that the edit cannot be made at all.
 */
export function correct(own, edited, detected, watched) {
  const unwatched = subtract(subtract(vouchedFor(edited), vouchedFor(own)), watched);
  const segments = intersect(edited.segments, union([...edited.touched, ...own.segments])).map((event) => ({
    ...event,
    confidence: null,
  }));
  const layer = { segments, touched: subtract(edited.touched, unwatched) };
  return {
    layer: JSON.stringify(layer) === JSON.stringify(own) ? own : layer,
    unwatched,
    uncovers: intersect(unwatched, detected).length > 0,
  };
}

/** Where a person says that the scope is inside the body. @param {Layer} layer */
const vouchedFor = ({ segments, touched }) => subtract(touched, segments);
