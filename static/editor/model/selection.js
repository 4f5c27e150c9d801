/**
 * What the next edit applies to: a marked range if there is one, or else whatever is under the playhead in the active
 * lane.
 */

import { LABELS } from "./layers.js";
import { Signal } from "./signal.js";
import { indexFrom, spanAt, stretchAt } from "./spans.js";

export class Selection {
  changed = new Signal();
  /** @type {Span | null} */
  range = null;
  /** Outlives the range, so that one can travel by any means before marking the end. @type {number | null} */
  inPoint = null;
  /** The active lane's, while that is a lane of events. @type {EventType | null} */
  type = null;
  #editor;

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.level = editor.taxonomy.finest;
    this.target = this.#locate();
    editor.player.changed.listen(() => this.#follow());
    editor.copy.changed.listen(() => this.#follow());
    editor.detected.listen(() => this.#follow());
  }

  /** The key of the active lane's layer. */
  get layer() {
    return this.type?.id ?? LABELS;
  }

  /** The active lane's spans. @returns {Labelled[]} */
  get lane() {
    return this.type ? this.#editor.layer(this.type.id).segments : this.#editor.lanes[this.level];
  }

  /** Makes a type's lane the active one, or else the lane of labels that last was. @param {number} key */
  setLayer(key) {
    this.type = this.#editor.eventTypes.byId.get(key) ?? null;
    this.#update();
  }

  /** @param {number} level */
  setLevel(level) {
    this.level = level;
    this.setLayer(LABELS);
  }

  /** @param {Span | null} range */
  setRange(range) {
    this.range = range;
    this.#update();
  }

  /** Until an end is marked, the range runs to the next boundary. @param {number} time */
  markIn(time) {
    this.inPoint = time;
    this.setRange({
      start: time,
      end: this.range && this.range.end > time ? this.range.end : this.stretchAt(time).end,
    });
  }

  /** @param {number} time */
  markOut(time) {
    const start = [this.inPoint, this.range?.start, this.stretchAt(time - 1).start].find((at) => (at ?? time) < time);
    if (typeof start === "number") this.setRange({ start, end: time });
  }

  clear() {
    this.inPoint = null;
    this.setRange(null);
  }

  /** From one boundary of the active lane to the next. A point counts as one boundary. @param {number} time @returns {Span} */
  stretchAt(time) {
    const { lane } = this;
    const { duration } = this.#editor.clock;
    if (this.type?.kind !== "point") return stretchAt(lane, time, duration);
    const next = indexFrom(lane, time + 1);
    return { start: lane[next - 1]?.start ?? 0, end: lane[next]?.start ?? duration };
  }

  /** @returns {Target} */
  #locate() {
    const { lanes, player, taxonomy } = this.#editor;
    const event = this.type && this.#editor.eventAt(this.type, player.time);
    const { start, end } = this.range ?? event ?? stretchAt(this.lane, player.time, this.#editor.clock.duration);
    const span = spanAt(this.range && !this.type ? lanes[taxonomy.finest] : this.lane, start);
    const label = span && span.end >= end ? span.label : null;
    const kind = this.range ? "range" : span ? "span" : "gap";
    // A range or a gap has no lower levels to keep, so it takes a whole path.
    return { start, end, kind, label, layer: this.layer, level: kind === "span" ? this.level : taxonomy.finest };
  }

  #follow() {
    if (JSON.stringify(this.#locate()) !== JSON.stringify(this.target)) this.#update();
  }

  #update() {
    this.target = this.#locate();
    this.changed.emit();
  }
}
