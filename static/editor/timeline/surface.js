/** A canvas with the drawing that the lanes and the overview share. Coordinates are CSS pixels. */

import { clamp, lengthOf, overlapping } from "../model/spans.js";
import { shorten } from "../ui/format.js";

/** @typedef {{ top: number, height: number }} Band */

const style = getComputedStyle(document.documentElement);
const variable = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);

/** The stylesheet's colours, so that the canvas matches the page. */
export const THEME = Object.fromEntries(
  ["bg", "panel", "raised", "line", "text", "muted", "accent", "good", "warn", "bad"].map((name) => [
    name,
    variable(name),
  ]),
);

/** Black or white, whichever reads better on a "#rrggbb" colour. @param {string} colour */
export function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => (parseInt(colour.slice(at, at + 2), 16) / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 ? "#06090d" : "#ffffff";
}

/** How far an outline or a point's mark reaches beyond its span, in pixels. */
const OVERHANG = 24;
const FONT = "12px system-ui, sans-serif";

export class Surface {
  width = 1;
  /** @type {Span} */
  view = { start: 0, end: 1 };
  /** What is being drawn of the view. @type {Span} */
  drawn = this.view;
  /** @type {Map<string, number>} */
  #textWidths = new Map();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * Clears it for a new picture of `view`. If only a stretch has changed, the rest is kept and cannot be drawn on.
   * @param {Span} view @param {number} width @param {number} height @param {Span} [changed]
   */
  begin(view, width, height, changed = view) {
    const { context } = this;
    const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    const isResized = context.canvas.width !== size.width || context.canvas.height !== size.height;
    if (isResized) Object.assign(context.canvas, size);
    this.view = view;
    this.width = width;
    const stretch = isResized ? view : changed;
    const [start, end] = [stretch.start, stretch.end].map((time) => clamp(time, view.start, view.end));
    // What lies beside the cleared columns may reach into them.
    const reach = (2 * OVERHANG * lengthOf(view)) / width;
    this.drawn = { start: Math.max(view.start, start - reach), end: Math.min(view.end, end + reach) };
    const [left, right] = [this.x(start) - OVERHANG, this.x(end) + OVERHANG].map((x) =>
      Math.round(x * devicePixelRatio),
    );
    const columns = new Path2D();
    columns.rect(left, 0, right - left, size.height);
    context.restore();
    // Only once a resize has reset it, because setting a font makes the browser work out the page's styles.
    if (context.textBaseline !== "middle") Object.assign(context, { font: FONT, textBaseline: "middle" });
    context.save();
    context.clip(columns);
    context.clearRect(0, 0, size.width, size.height);
    context.scale(devicePixelRatio, devicePixelRatio);
  }

  /** A whole pixel, kept just outside the canvas when it lies far beyond it. @param {number} time */
  x(time) {
    const x = Math.round(((time - this.view.start) / lengthOf(this.view)) * this.width);
    return Math.max(-4, Math.min(this.width + 4, x));
  }

  /** @param {string | CanvasPattern} fill @param {number} left @param {number} width @param {Band} band */
  box(fill, left, width, band) {
    this.context.fillStyle = fill;
    this.context.fillRect(left, band.top, width, band.height);
  }

  /**
   * Visits the spans in view with their columns. Each gets at least one pixel unless that pixel is taken, so the work
   * is bounded by the width, however many spans there are.
   * @template {Span} T @param {T[]} spans @param {(span: T, left: number, width: number) => void} visit
   */
  eachVisible(spans, visit) {
    let taken = -Infinity;
    for (const span of overlapping(spans, this.drawn)) {
      const start = this.x(span.start);
      const end = this.x(span.end);
      if (start < taken && end <= taken) continue;
      const left = Math.max(start, taken);
      taken = Math.max(end, left + 1);
      visit(span, left, taken - left);
    }
  }

  /** @param {string | CanvasPattern} fill @param {Span[]} spans @param {Band} band */
  shade(fill, spans, band) {
    this.eachVisible(spans, (_, left, width) => this.box(fill, left, width, band));
  }

  /**
   * Writes as much of `text` as fits.
   * @param {string} fill @param {string} text @param {number} left @param {number} room @param {Band} band
   */
  write(fill, text, left, room, band) {
    const width = this.#textWidths.get(text) ?? this.context.measureText(text).width;
    if (room < Infinity) this.#textWidths.set(text, width);
    const letters = Math.floor((text.length * room) / width) - 1;
    if (width > room && letters < 4) return;
    this.context.fillStyle = fill;
    this.context.fillText(width > room ? shorten(text, letters) : text, left, band.top + band.height / 2 + 0.5);
  }
}
