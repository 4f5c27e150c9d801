/** What dragging on the timeline does. Positions are pixels from its left edge. */

import { boundaryLimits, moveBoundary } from "../model/edits.js";
import { LABELS, withLayer } from "../model/layers.js";
import { clamp, lengthOf, nearestEdge } from "../model/spans.js";

/** @import { Editor } from "../editor.js" */
/** @typedef {{ move: (x: number, isFree: boolean) => void, finish?: () => void, cancel?: () => void }} Drag */

const SNAP_PIXELS = 8;

/** @param {Editor} editor @returns {Drag} */
export function scrub({ player, viewport }) {
  return { move: (x) => player.seekFrame(Math.min(viewport.timeAt(x), viewport.end - 1)) };
}

/** @param {Editor} editor @param {number} from @returns {Drag} */
export function pan({ viewport }, from) {
  const { start } = viewport;
  return { move: (x) => viewport.show(start + (from - x) * viewport.timePerPixel) };
}

/**
 * The picture follows the boundary, showing the first frame after it.
 * @param {Editor} editor @param {number} level @param {number} boundary @returns {Drag}
 */
export function dragBoundary(editor, level, boundary) {
  const { clock, copy, player, sight, dragged } = editor;
  player.pause();
  const { earliest, latest } = boundaryLimits(editor.lanes[level], boundary, clock);
  // Its own lane is left out, or the boundary would stick to the place that it is leaving.
  const snap = snapper(editor, editor.lanes.slice(level + 1), boundary);
  let destination = boundary;
  const moved = () => moveBoundary(copy.timeline, boundary, destination);
  return {
    move(x, isFree) {
      destination = clamp(snap(x, isFree), earliest, latest);
      dragged.value = withLayer(copy.timeline, LABELS, moved());
      player.seek(destination);
    },
    finish() {
      copy.apply("Move a boundary", withLayer(copy.timeline, LABELS, sight.vet(copy.timeline, moved())));
      dragged.value = null;
    },
    cancel: () => (dragged.value = null),
  };
}

/** @param {Editor} editor @param {number} from @param {boolean} isFree @param {() => void} onDrawn @returns {Drag} */
export function drawRange(editor, from, isFree, onDrawn) {
  const { player, selection } = editor;
  player.pause();
  const snap = snapper(editor, editor.lanes);
  const anchor = snap(from, isFree);
  return {
    move(x, isFree) {
      const time = snap(x, isFree);
      const range = { start: Math.min(anchor, time), end: Math.max(anchor, time) };
      selection.setRange(lengthOf(range) ? range : null);
      player.seek(time);
    },
    finish: () => selection.range && editor.isEditable && onDrawn(),
    cancel: () => selection.setRange(null),
  };
}

/**
 * Turns a position into a time: a nearby landmark if there is one, or else the nearest cut between frames.
 * @param {Editor} editor @param {Span[][]} lanes whose boundaries attract @param {number} [except] a time that does not
 */
export function snapper({ clock, compared, player, proposed, selection, snapping, viewport }, lanes, except) {
  const lists = [
    ...lanes,
    clock.parts,
    proposed.value.map(({ start }) => ({ start, end: start })),
    selection.range ? [selection.range] : [],
    ...(compared?.rows.map((row) => row.timeline.segments) ?? []),
  ];
  const playhead = player.time;
  return (/** @type {number} */ x, /** @type {boolean} */ isFree) => {
    const time = viewport.timeAt(x);
    const distance = (/** @type {number} */ landmark) => Math.abs(landmark - time);
    const landmarks = [playhead, ...lists.flatMap((list) => nearestEdge(list, time) ?? [])]
      .filter((landmark) => landmark !== except && distance(landmark) <= SNAP_PIXELS * viewport.timePerPixel)
      .sort((a, b) => distance(a) - distance(b));
    return snapping.value && !isFree && landmarks.length ? landmarks[0] : clock.nearestCut(time);
  };
}
