/** The edits that a person asks for in the lanes of events. */

import * as events from "./model/events.js";
import { layerOf, withLayer } from "./model/layers.js";
import { correct } from "./model/out-of-body.js";
import { lengthOf, subtract } from "./model/spans.js";
import { FASTEST_WATCHING } from "./model/watched.js";
import { button } from "./ui/dom.js";
import { timeRange, timecode } from "./ui/format.js";
import { dismiss, flash, notify } from "./ui/notices.js";

export class Marking {
  #editor;

  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    editor.begun.listen(() => this.#remind());
    addEventListener("beforeunload", (event) => editor.begun.value.size && event.preventDefault());
  }

  /**
   * What a type's key does. It marks a point at the playhead, or else the marked range. Without one, the first press
   * begins an event and the second ends it, so that several can be marked while the video plays.
   * @param {EventType} type @param {Span | null} range
   */
  press(type, range) {
    const { begun, clock, player, selection } = this.#editor;
    if (type.kind === "point") return this.markPoint(type, player.cut);
    if (range) return this.mark(type, range) && selection.clear();
    const others = new Map(begun.value);
    const from = others.get(type);
    if (from === undefined) return void (begun.value = others.set(type, player.cut));
    others.delete(type);
    begun.value = others;
    const span = { start: Math.min(from, player.cut), end: clock.endingAt(Math.max(from, player.cut)) };
    if (lengthOf(span)) this.mark(type, span);
    else flash(`No ${type.name} was marked, because the playhead had not moved.`);
  }

  /** @param {EventType} type @param {Span} span */
  mark({ id, name }, span) {
    return this.edit(`Mark ${name}`, id, (layer) => events.mark(layer, span, id));
  }

  /** A frame holds one point of a type, so a second press confirms it. @param {EventType} type @param {number} time */
  markPoint(type, time) {
    this.mark(type, this.#editor.eventAt(type, time) ?? events.pointAt(time));
  }

  /** Moves the point under the playhead by a frame. @param {EventType} type @param {-1 | 1} direction */
  nudgePoint(type, direction) {
    const { clock, player } = this.#editor;
    const point = this.#editor.eventAt(type, player.time);
    if (!point) return;
    const { start } = clock.frameAt(clock.nextCut(point.start, direction));
    this.edit(`Move ${type.name}`, type.id, (layer) => events.move(layer, point, start));
    player.pause();
    player.seek(start);
  }

  /** Forgets the events that were begun and not ended. */
  abandon() {
    this.#editor.begun.value = new Map();
  }

  /**
   * Changes any one layer, as one step of undo.
   * @param {string} name @param {number} key @param {(layer: Layer) => Layer} change is given the layer as it is shown
   * @returns {boolean} false if it was refused
   */
  edit(name, key, change) {
    const { copy, eventTypes, sight } = this.#editor;
    const shown = this.#editor.layer(key, copy.timeline);
    const edited = change(shown);
    if (edited === shown) return true;
    const settled = eventTypes.byId.has(key) ? events.settle(edited) : sight.vet(shown, edited);
    const layer = key === eventTypes.outOfBody?.id ? this.#vouched(layerOf(copy.timeline, key), settled) : settled;
    if (layer) copy.apply(name, withLayer(copy.timeline, key, layer));
    return layer !== null;
  }

  /** @param {Layer} own @param {Layer} edited @returns {Layer | null} as much of the edit as watching allows */
  #vouched(own, edited) {
    const { detected, player } = this.#editor;
    const { layer, unwatched, uncovers } = correct(own, edited, detected.value, player.watched.spans);
    dismiss("unwatched");
    if (!unwatched.length) return layer;
    if (layer !== own && !uncovers) {
      if (subtract(unwatched, own.segments).length) flash("It counts as inside the body only where you have watched.");
      return layer;
    }
    const stretch = { start: unwatched[0].start, end: unwatched[unwatched.length - 1].end };
    const play = () => {
      dismiss("unwatched");
      player.speed = Math.min(player.speed, FASTEST_WATCHING);
      player.setLoop(stretch);
    };
    notify(
      "unwatched",
      `Only someone who has watched ${timeRange(stretch)} can say that it is inside the body. ` +
        `Play it at up to ${FASTEST_WATCHING}×, then try again.`,
      { tone: "warning", action: button("Play it", play) },
    );
    return null;
  }

  #remind() {
    const lines = [...this.#editor.begun.value].map(
      ([type, time]) => `${type.name} began at ${timecode(time)}. Press ${type.key || "Enter"} where it ends.`,
    );
    if (lines.length) notify("begun", lines.join(" "), { action: button("Cancel", () => this.abandon()) });
    else dismiss("begun");
  }
}
