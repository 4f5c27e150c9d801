/** Draws the lanes of events. */

import { overlapping } from "../model/spans.js";
import { percent } from "../ui/format.js";
import { THEME, inkOn } from "./surface.js";

/** @import { Band, Surface } from "./surface.js" */

const NARROWEST = 3;
const NARROWEST_NAMED = 34;

/**
 * A person's events are solid, and suggestions are hollow. A green line runs where someone has looked.
 * @param {Surface} surface @param {Band} row @param {EventType} type @param {Layer} layer
 */
export function paintEvents(surface, row, type, { segments, touched }) {
  const band = { top: row.top + 2, height: row.height - 5 };
  surface.box(THEME.bg, 0, surface.width, { top: row.top + 1, height: row.height - 1 });
  surface.shade(THEME.good, touched, { top: row.top + row.height - 2, height: 2 });
  if (type.kind === "point") {
    for (const point of overlapping(segments, surface.view)) shape(surface, type, point, diamond(surface, point, band));
    return;
  }
  surface.eachVisible(segments, (event, left, width) => {
    shape(surface, type, event, bar(surface, event, band));
    if (width < NARROWEST_NAMED) return;
    const start = Math.max(left, 0) + 5;
    const ink = event.confidence === null ? inkOn(type.colour) : THEME.text;
    const text = event.confidence === null ? type.name : type.out_of_body ? "Detected" : percent(event.confidence);
    surface.write(ink, text, start, left + width - start - 2, band);
  });
}

/** An event that has been begun, and not yet ended. @param {Surface} surface @param {Band} row @param {EventType} type @param {Span} span */
export function paintBegun(surface, row, type, span) {
  const { context } = surface;
  context.setLineDash([4, 3]);
  shape(surface, type, { confidence: 0 }, bar(surface, span, { top: row.top + 2, height: row.height - 5 }));
  context.setLineDash([]);
}

/** @param {Surface} surface @param {EventType} type @param {{ confidence: number | null }} event @param {Path2D} path */
function shape({ context }, { colour }, { confidence }, path) {
  const isOwn = confidence === null;
  Object.assign(context, { fillStyle: isOwn ? colour : `${colour}40`, strokeStyle: isOwn ? THEME.bg : colour });
  context.lineWidth = 1;
  context.fill(path);
  context.stroke(path);
}

/** @param {Surface} surface @param {Span} span @param {Band} band */
function bar(surface, { start, end }, { top, height }) {
  const left = surface.x(start);
  return new Path2D(
    `M${left - 0.5} ${top + 0.5}h${Math.max(NARROWEST, surface.x(end) - left)}v${height - 1}H${left - 0.5}z`,
  );
}

/** @param {Surface} surface @param {Span} point @param {Band} band */
function diamond(surface, { start }, { top, height }) {
  const half = height / 2;
  return new Path2D(`M${surface.x(start) + 0.5} ${top}l${half} ${half}l${-half} ${half}l${-half} ${-half}z`);
}
