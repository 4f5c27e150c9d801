/** The project's event types, and conversion of their layers to and from the API's lists. */

import { pointAt, unite } from "./events.js";
import { layerOf, withLayer } from "./layers.js";
import { lengthOf, union } from "./spans.js";

export class EventTypes {
  #clock;

  /** @param {EventType[]} types @param {import("./clock.js").Clock} clock */
  constructor(types, clock) {
    this.#clock = clock;
    this.all = types;
    this.byId = new Map(types.map((type) => [type.id, type]));
    this.outOfBody = types.find((type) => type.out_of_body);
  }

  /** @param {Timeline} timeline @returns {WireTimeline} */
  toWire(timeline) {
    const clock = this.#clock;
    const events = this.all.flatMap(({ id: type, kind }) =>
      layerOf(timeline, type).segments.flatMap((event) =>
        clock
          .cutAtJoins(event)
          .map((piece) => ({
            ...piece,
            end_us: kind === "point" ? piece.start_us : piece.end_us,
            type,
            confidence: event.confidence,
          })),
      ),
    );
    const event_checks = this.all.flatMap(({ id: type }) =>
      clock.cutAll(layerOf(timeline, type).touched).map((piece) => ({ ...piece, type })),
    );
    return { ...clock.toWire(timeline), events, event_checks };
  }

  /** Leaves out the events of types that the project does not have. @param {WireTimeline} wire @returns {Timeline} */
  fromWire(wire) {
    const { events = [], event_checks = [] } = wire;
    return this.all.reduce((timeline, type) => {
      const checks = event_checks.filter((check) => check.type === type.id).map((check) => this.#clock.place(check));
      return withLayer(timeline, type.id, { segments: this.place(events, type), touched: union(checks) });
    }, this.#clock.fromWire(wire));
  }

  /** Those of one type, in case time. @param {PartEvent[]} events @param {EventType} type @returns {Segment[]} */
  place(events, { id: label, kind }) {
    const clock = this.#clock;
    const pieces = events
      .filter(({ type, part }) => type === label && clock.byId.has(part))
      .map((piece) => ({
        ...(kind === "point" ? this.#point(piece) : clock.place(piece)),
        label,
        confidence: piece.confidence,
      }))
      .filter((piece) => lengthOf(piece) > 0)
      .sort((a, b) => a.start - b.start);
    /** @type {Segment[]} */
    const placed = [];
    for (const piece of pieces) {
      const last = placed.at(-1);
      const isOnJoin = kind === "range" && clock.partAt(piece.start).start === piece.start;
      if (last && (last.end > piece.start || (isOnJoin && last.end === piece.start)))
        placed.splice(-1, 1, unite([last, piece]));
      else placed.push(piece);
    }
    return placed;
  }

  /** A point at the very end of a part stays in that part. @param {PartEvent} piece */
  #point(piece) {
    const last = this.#clock.place({ ...piece, end_us: Infinity }).end - 1;
    return pointAt(Math.min(this.#clock.place(piece).start, last));
  }
}
