/** Draws the ruler, the lanes and the marks that lie over them. */

import { inLayer } from "../model/layers.js";
import { SECOND, lengthOf, overlapping, subtract } from "../model/spans.js";
import { clockTime, timecode } from "../ui/format.js";
import { changedStretch } from "./changes.js";
import { paintBegun, paintEvents } from "./event-painter.js";
import { bottomOf, isActive } from "./rows.js";
import { Surface, THEME, inkOn } from "./surface.js";

/** @import { Row } from "./rows.js" */
/** @import { Band } from "./surface.js" */

const TICK_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200].map(
  (step) => step * SECOND,
);
const TICK_SPACING = 90;
const NARROWEST_FRAME = 6;
const NARROWEST_NAMED = 28;

export class Painter {
  #editor;
  #surface;
  #hatch;
  /** What the picture shows, if nothing else has changed since. @type {import("./changes.js").Drawn[][] | null} */
  #painted = null;

  /** @param {import("../editor.js").Editor} editor @param {HTMLCanvasElement} canvas */
  constructor(editor, canvas) {
    this.#editor = editor;
    this.#surface = new Surface(canvas);
    this.#hatch = hatchPattern(this.#surface.context);
  }

  /** For any change but one to the labels, the events, the checks or the selection. */
  forget() {
    this.#painted = null;
  }

  /** @param {Row[]} rows */
  paint(rows) {
    const { compared, lanes, selection, sight, viewport } = this.#editor;
    const surface = this.#surface;
    const height = bottomOf(rows);
    const { checked } = sight;
    const unchecked = subtract([viewport], overlapping(checked, viewport));
    surface.begin(viewport, viewport.width, height, this.#changes(rows));
    for (const row of rows) {
      if (row.kind === "ruler") this.#ruler(row);
      if (row.kind === "lane") this.#lane(row, lanes[row.index], row.index, unchecked);
      if (row.kind === "touched") surface.shade(THEME.good, checked, { top: row.top + 1, height: 3 });
      if (row.kind === "events") this.#events(row);
      if (row.kind === "compared" && compared)
        this.#comparedLane(row, compared.rows[row.index].timeline, inLayer(compared.disputed, selection.layer));
    }
    const body = { top: rows[0].height, height: height - rows[0].height };
    this.#frames(body);
    this.#parts(body);
    this.#range({ top: 0, height });
    const activeLane = rows.find((row) => isActive(row, selection));
    if (activeLane && !selection.range) this.#outline(selection.target, activeLane);
  }

  /** Since the last paint, or nothing if all must be drawn. @param {Row[]} rows */
  #changes(rows) {
    const { begun, compared, lanes, selection, sight } = this.#editor;
    const { inPoint, range, target } = selection;
    const layers = rows.filter(({ kind }) => kind === "events").map(({ index }) => this.#editor.layer(index));
    const before = this.#painted;
    this.#painted = [
      ...lanes,
      sight.checked,
      ...layers.flatMap(({ segments, touched }) => [segments, touched]),
      range ? [range] : inPoint === null ? [] : [{ start: inPoint, end: inPoint }],
      // The outline can move to another row and keep its span.
      range ? [] : [{ start: target.start, end: target.end, label: rows.findIndex((row) => isActive(row, selection)) }],
    ];
    return before && !compared && !begun.value.size ? changedStretch(before, this.#painted) : undefined;
  }

  /** @param {Row} row */
  #ruler(row) {
    const { commentMarks, player, viewport } = this.#editor;
    const surface = this.#surface;
    if (player.loop) surface.shade(`${THEME.accent}40`, [player.loop], row);
    const step = TICK_STEPS.find((length) => length / viewport.timePerPixel >= TICK_SPACING) ?? 4 * 3600 * SECOND;
    for (let time = Math.ceil(viewport.start / step) * step; time < viewport.end; time += step) {
      surface.box(THEME.line, surface.x(time), 1, { top: row.top + 6, height: row.height - 6 });
      surface.write(THEME.muted, step < SECOND ? timecode(time) : clockTime(time), surface.x(time) + 5, Infinity, row);
    }
    for (const mark of commentMarks.value) {
      if (mark.end < viewport.start || mark.start > viewport.end) continue;
      const left = surface.x(mark.start);
      surface.box(THEME.warn, left - 3, 7, { top: row.height - 7, height: 6 });
      surface.box(THEME.warn, left, surface.x(mark.end) - left, { top: row.height - 3, height: 2 });
    }
  }

  /** @param {Row} row @param {Labelled[]} spans @param {number} level @param {Span[]} unchecked */
  #lane(row, spans, level, unchecked) {
    const { taxonomy } = this.#editor;
    const surface = this.#surface;
    const band = { top: row.top + 2, height: row.height - 2 };
    surface.box(THEME.bg, 0, surface.width, band);
    surface.eachVisible(spans, ({ label }, left, width) => {
      surface.box(taxonomy.colour(label, level), left, width > 4 ? width - 1 : width, band);
    });
    surface.shade(this.#hatch, unchecked, band);
    surface.eachVisible(spans, ({ label }, left, width) => {
      if (level === taxonomy.finest && taxonomy.label(label).adverse_event)
        surface.box(THEME.bad, left, width, { ...band, height: 3 });
      if (width < NARROWEST_NAMED) return;
      const start = Math.max(left, 0) + 6;
      surface.write(
        inkOn(taxonomy.colour(label, level)),
        taxonomy.name(label, level),
        start,
        left + width - start - 3,
        band,
      );
    });
  }

  /** @param {Row} row */
  #events(row) {
    const { begun, compared, eventTypes, player } = this.#editor;
    const type = eventTypes.byId.get(row.index);
    if (!type) return;
    paintEvents(this.#surface, row, type, this.#editor.layer(type.id));
    this.#surface.shade(THEME.bad, inLayer(compared?.disputed ?? [], type.id), { top: row.top, height: 2 });
    const from = begun.value.get(type);
    if (from === undefined) return;
    paintBegun(this.#surface, row, type, { start: Math.min(from, player.time), end: Math.max(from, player.time) });
  }

  /**
   * Where the timelines agree is dimmed, so that the eye goes to the rest.
   * @param {Row} row @param {Timeline} timeline @param {Span[]} disputed
   */
  #comparedLane(row, timeline, disputed) {
    const { selection, taxonomy, viewport } = this.#editor;
    const level = this.#editor.conflict.value ? taxonomy.finest : selection.level;
    if (selection.type) paintEvents(this.#surface, row, selection.type, this.#editor.layer(selection.layer, timeline));
    else this.#lane(row, taxonomy.lanes(timeline.segments)[level], level, []);
    if (this.#editor.compared === this.#editor.sketch.value) return;
    const agreed = selection.type?.kind === "point" ? [] : subtract([viewport], overlapping(disputed, viewport));
    this.#surface.shade(`${THEME.panel}b8`, agreed, row);
    if (row.index === 0) this.#surface.shade(THEME.bad, disputed, { top: row.top - 1, height: 3 });
  }

  /** @param {Band} band */
  #frames(band) {
    const { clock, viewport } = this.#editor;
    const narrowest = NARROWEST_FRAME * viewport.timePerPixel;
    for (const part of overlapping(clock.parts, viewport)) {
      if (lengthOf(clock.frameAt(part.start)) < narrowest) continue;
      const end = Math.min(part.end, viewport.end);
      for (let time = Math.max(part.start, Math.ceil(viewport.start)); time < end; time = clock.nextCut(time, 1)) {
        this.#surface.box(THEME.muted, this.#surface.x(clock.frameAt(time).start), 1, { top: band.top - 4, height: 4 });
      }
    }
  }

  /** @param {Band} band */
  #parts(band) {
    const surface = this.#surface;
    for (const part of overlapping(this.#editor.clock.parts, surface.view).filter(({ index }) => index > 0)) {
      const x = surface.x(part.start);
      surface.box(`${THEME.text}59`, x, 1, band);
      surface.context.fillStyle = THEME.text;
      surface.context.fill(new Path2D(`M${x - 3.5} ${band.top - 5}h8l-4 5z`));
    }
  }

  /** @param {Band} band */
  #range(band) {
    const { inPoint, range } = this.#editor.selection;
    const surface = this.#surface;
    if (range) surface.shade(`${THEME.text}38`, [range], band);
    const edges = range ? [range.start, range.end] : inPoint === null ? [] : [inPoint];
    for (const time of edges) surface.box(THEME.accent, surface.x(time) - 1, 2, band);
  }

  /** @param {Span} span @param {Row} row */
  #outline(span, row) {
    const { context } = this.#surface;
    // A point has no width of its own to go round.
    const room = lengthOf(span) === 1 ? row.height / 2 : 0;
    const left = this.#surface.x(span.start) - room;
    const width = Math.max(1, this.#surface.x(span.end) + room - left - 1);
    // The line that says what has been checked is left in view.
    const [top, height] = row.kind === "events" ? [row.top + 1, row.height - 6] : [row.top + 2, row.height - 2];
    for (const [strokeStyle, lineWidth] of [
      [THEME.bg, 4],
      ["#ffffff", 2],
    ]) {
      Object.assign(context, { strokeStyle, lineWidth }).strokeRect(left, top, width, height);
    }
  }
}

/**
 * Marks what no person has checked by texture, which does not depend on colour vision.
 * @param {CanvasRenderingContext2D} context
 */
function hatchPattern(context) {
  const tile = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(8, 8).getContext("2d"));
  tile.fillStyle = `${THEME.bg}1a`;
  tile.fillRect(0, 0, 8, 8);
  tile.strokeStyle = `${THEME.bg}30`;
  tile.lineWidth = 2;
  tile.stroke(new Path2D("M-2 2L2 -2M-2 10L10 -2M6 10L10 6"));
  return /** @type {CanvasPattern} */ (context.createPattern(tile.canvas, "repeat"));
}
