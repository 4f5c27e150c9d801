/** Reads the mouse, pen, wheel and fingers on the timeline. */

import { clamp, lengthOf, nearestEdge, overlapping, spanAt, stretchAt } from "../model/spans.js";
import { byId } from "../ui/dom.js";
import { duration, pathText, timeRange } from "../ui/format.js";
import { dragBoundary, drawRange, pan, scrub } from "./drags.js";
import { dragInEventLane } from "./event-drags.js";
import { isActive } from "./rows.js";

/** @import { Editor } from "../editor.js" */
/** @import { Drag } from "./drags.js" */
/** @import { Row } from "./rows.js" */

/** In pixels: how near a boundary counts as on it, and how far a press may wander and still be a click. */
const MOUSE = { reach: 5, slop: 3 };
const FINGER = { reach: 16, slop: 8 };
const WHEEL_PIXELS_TO_DOUBLE = 200;
const PIXELS_PER_WHEEL_LINE = 30;

/** @param {Span} span */
const extent = (span) => `${timeRange(span)} · ${duration(lengthOf(span))}`;

/**
 * @param {Editor} editor @param {import("../model/signal.js").Observable<Row[]>} rows
 * @param {import("../marking.js").Marking} marking @param {() => void} pickLabel
 */
export function mountGestures(editor, rows, marking, pickLabel) {
  const { clock, eventTypes, player, selection, taxonomy, viewport } = editor;
  const tracks = byId("tracks");
  /** @type {Map<number, number>} the position of each pointer that is down */
  const pointers = new Map();
  /** @type {{ x: number, row?: Row, boundary?: number, event?: Segment, drag?: Drag } | null} */
  let press = null;

  /** @param {MouseEvent} event */
  function locate(event) {
    const box = tracks.getBoundingClientRect();
    const y = event.clientY - box.top;
    return { x: event.clientX - box.left, row: rows.value.find((row) => y < row.top + row.height) };
  }

  /** @param {PointerEvent} event */
  const isFinger = (event) => event.pointerType === "touch";

  /** @param {Row} [row] */
  const typeOf = (row) => (row?.kind === "events" ? eventTypes.byId.get(row.index) : undefined);

  /** An event too narrow to hit, such as a point, can be taken from beside it. @param {PointerEvent} pointer */
  function eventUnder(pointer) {
    const { x, row } = locate(pointer);
    if (row?.kind !== "events") return undefined;
    const { segments } = editor.layer(row.index);
    const { reach } = isFinger(pointer) ? FINGER : MOUSE;
    const near = overlapping(segments, { start: viewport.timeAt(x - reach), end: viewport.timeAt(x + reach) + 1 });
    const narrow = near.filter((event) => lengthOf(event) < 2 * reach * viewport.timePerPixel);
    const distance = (/** @type {Span} */ { start }) => Math.abs(viewport.x(start) - x);
    return spanAt(segments, viewport.timeAt(x)) ?? narrow.sort((a, b) => distance(a) - distance(b))[0];
  }

  /** @param {PointerEvent} event */
  function boundaryUnder(event) {
    const { x, row } = locate(event);
    if (!row || (row.kind !== "lane" && typeOf(row)?.kind !== "range") || !editor.isEditable) return undefined;
    const lane = row.kind === "lane" ? editor.lanes[row.index] : editor.layer(row.index).segments;
    const time = viewport.timeAt(x);
    const { reach } = isFinger(event) ? FINGER : MOUSE;
    // The ends of the selected span can always be taken. A finger can take no others, or it could never pan.
    const selected = selection.target.kind === "span" && isActive(row, selection) ? [selection.target] : [];
    const room = lengthOf(stretchAt(lane, time, clock.duration)) / viewport.timePerPixel;
    const candidates = isFinger(event) || room < 2 * reach ? selected : lane;
    const boundary = nearestEdge(candidates, time);
    return boundary !== undefined && Math.abs(viewport.x(boundary) - x) <= reach ? boundary : undefined;
  }

  /** @param {PointerEvent} event @param {NonNullable<typeof press>} press */
  function startDrag(event, press) {
    const { x, row, boundary } = press;
    const type = typeOf(row);
    if (type && editor.isEditable) {
      const isSelected = selection.type === type && press.event?.start === selection.target.start;
      if (isFinger(event) && boundary === undefined && !(isSelected && type.kind === "point")) return pan(editor, x);
      selection.setLayer(type.id);
      if (type.kind === "point" && !press.event) return drawRange(editor, x, event.altKey, () => {});
      selection.setRange(null);
      return dragInEventLane(editor, marking, type, press, event.altKey);
    }
    if (row?.kind !== "lane") return isFinger(event) ? pan(editor, x) : scrub(editor);
    if (boundary === undefined) return isFinger(event) ? pan(editor, x) : drawRange(editor, x, event.altKey, pickLabel);
    selection.setLevel(row.index);
    return dragBoundary(editor, row.index, boundary);
  }

  /** @param {NonNullable<typeof press>} press */
  function click({ x, row, event }) {
    const time = event ? clamp(viewport.timeAt(x), event.start, event.end - 1) : viewport.timeAt(x);
    if (row?.kind !== "lane" && row?.kind !== "events") return player.seekFrame(time);
    selection.setRange(null);
    if (row.kind === "lane") selection.setLevel(row.index);
    else selection.setLayer(row.index);
    // The frame may begin before the span that was clicked does.
    player.seek(Math.max(clock.frameAt(time).start, selection.stretchAt(time).start));
  }

  /** @param {PointerEvent} event */
  function pinch(event) {
    const measure = () => {
      const [a, b] = pointers.values();
      return { middle: (a + b) / 2, spread: Math.max(FINGER.reach, Math.abs(a - b)) };
    };
    const before = measure();
    pointers.set(event.pointerId, locate(event).x);
    const after = measure();
    viewport.zoom(after.spread / before.spread, viewport.timeAt(before.middle));
    viewport.pan(before.middle - after.middle);
  }

  /** @param {PointerEvent} event */
  function hover(event) {
    const { x, row } = locate(event);
    const span = row?.kind === "lane" && spanAt(editor.lanes[row.index], viewport.timeAt(x));
    const [type, marked] = [typeOf(row), eventUnder(event)];
    tracks.style.cursor = boundaryUnder(event) !== undefined ? "col-resize" : marked ? "grab" : "";
    if (span) tracks.title = `${pathText(taxonomy.path(span.label, row.index))}\n${extent(span)}`;
    else if (type && marked) tracks.title = `${type.name}\n${extent(marked)}`;
    else tracks.title = "";
  }

  function abandon() {
    press?.drag?.cancel?.();
    press = null;
  }

  tracks.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const { x, row } = locate(event);
    tracks.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, x);
    if (pointers.size > 1) return abandon();
    press = {
      x,
      row,
      boundary: boundaryUnder(event),
      event: eventUnder(event),
      drag: row?.kind === "ruler" ? scrub(editor) : undefined,
    };
    press.drag?.move(x, false);
  });

  tracks.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return hover(event);
    if (pointers.size > 1) return pinch(event);
    const { x } = locate(event);
    pointers.set(event.pointerId, x);
    if (press && Math.abs(x - press.x) > (isFinger(event) ? FINGER : MOUSE).slop)
      press.drag ??= startDrag(event, press);
    press?.drag?.move(x, event.altKey);
  });

  tracks.addEventListener("pointerup", (event) => {
    pointers.delete(event.pointerId);
    if (press?.drag) press.drag.finish?.();
    else if (press) click(press);
    press = null;
  });

  tracks.addEventListener("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    abandon();
  });

  tracks.addEventListener("keydown", (event) => event.key === "Escape" && abandon());
  tracks.addEventListener("dblclick", (event) => {
    const { row } = locate(event);
    const type = typeOf(row);
    if (editor.isEditable && row?.kind === "lane") pickLabel();
    if (editor.isEditable && type?.kind === "point") marking.markPoint(type, player.cut);
  });

  tracks.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE;
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
        return viewport.pan((event.deltaX || event.deltaY) * unit);
      // A pinch on a touchpad arrives as a wheel with Ctrl, in much smaller steps.
      const pixels = event.deltaY * unit * (event.ctrlKey ? 3 : 1);
      viewport.zoom(2 ** (-pixels / WHEEL_PIXELS_TO_DOUBLE), viewport.timeAt(locate(event).x));
    },
    { passive: false },
  );
}
