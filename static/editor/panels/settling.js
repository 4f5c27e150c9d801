/** The surgeon's way through the differences between two blind readings. */

import { disagreements, pair } from "../model/diff.js";
import { take } from "../model/edits.js";
import { playable } from "../model/events.js";
import { placesIn } from "../model/layers.js";
import { halve, laterSide, unsettled } from "../model/settling.js";
import { Observable } from "../model/signal.js";
import { contains, nextAfter } from "../model/spans.js";
import { flash } from "../ui/notices.js";

/** @import { Difference } from "../model/settling.js" */
/** @typedef {0 | 1 | "halfway"} Verdict for the first reading, the second, or between them */

const VERBS = { 0: "Take A", 1: "Take B", halfway: "Halfway" };

export class Settling {
  /** Whether the two readings are on show, so that it is plain what the keys do. */
  isShown = new Observable(false);
  /** @type {Timeline[]} */
  #readings = [];
  /** @type {Difference[]} */
  #differences = [];
  #editor;
  #marking;

  /** @param {import("../editor.js").Editor} editor @param {import("../marking.js").Marking} marking */
  constructor(editor, marking) {
    this.#editor = editor;
    this.#marking = marking;
  }

  /** The readings' revisions, once both are in. */
  get revisions() {
    return this.#editor.review.value.readings.flatMap(({ revision }) => revision ?? []);
  }

  get isDue() {
    const { status, can } = this.#editor.review.value;
    return status === "to_settle" && can.edit;
  }

  get remaining() {
    return unsettled(this.#differences, this.#editor.copy.timeline);
  }

  async load() {
    if (this.#readings.length || !this.isDue) return;
    this.#readings = await Promise.all(this.revisions.map((id) => this.#editor.fetchTimeline(id)));
    this.#differences = placesIn(this.#readings, (_, key) => {
      const [a, b] = this.#sides(key);
      return disagreements(pair(a, b));
    });
  }

  /** @param {Difference} difference @returns {Verdict[]} */
  verdictsOn(difference) {
    return laterSide(difference, this.#sides(difference.layer)) === undefined ? [0, 1] : [0, 1, "halfway"];
  }

  /** Then it goes on to the next. @param {Difference[]} differences @param {Verdict} verdict */
  decide(differences, verdict) {
    for (const key of new Set(differences.map(({ layer }) => layer))) {
      const sides = this.#sides(key);
      /** @param {Layer} layer @param {Difference} each */
      const settle = (layer, each) =>
        verdict === "halfway"
          ? halve(layer, each, sides)
          : take(layer, sides[verdict], { start: each.start, end: each.end });
      const own = differences.filter(({ layer }) => layer === key);
      if (!this.#marking.edit(VERBS[verdict], key, (layer) => own.reduce(settle, layer))) return;
    }
    this.visitNext(differences.length === 1 ? differences[0].start - 1 : -1);
  }

  /** @param {number} after */
  visitNext(after) {
    const { clock, viewport } = this.#editor;
    const next = nextAfter(this.remaining, after, 1);
    if (!next) return flash("Every difference is settled.", "success");
    this.#editor.visit(next);
    const { start, end } = playable(next, clock.duration);
    viewport.frame({ start: Math.max(0, 3 * start - 2 * end), end: Math.min(clock.duration, 3 * end - 2 * start) });
  }

  /** @returns {import("../ui/controls.js").Command[]} */
  commands() {
    const { player, selection } = this.#editor;
    const enabled = () => this.isShown.value && this.#editor.isEditable;
    /** @param {Verdict} verdict */
    const here = (verdict) => () => {
      const found = this.remaining.find((each) => each.layer === selection.layer && contains(each, player.time));
      if (!found) this.visitNext(player.time);
      else if (this.verdictsOn(found).includes(verdict)) this.decide([found], verdict);
      else flash("The readers differ here about more than where a boundary lies.");
    };
    /** @param {Verdict} verdict */
    const all = (verdict) => () => this.decide(this.remaining, verdict);
    return [
      { id: "take-a", title: "Take reading A here, and move on", keys: ["("], enabled, run: here(0) },
      { id: "take-b", title: "Take reading B here, and move on", keys: [")"], enabled, run: here(1) },
      { id: "halve", title: "Put this boundary halfway, and move on", keys: ["/"], enabled, run: here("halfway") },
      { id: "all-a", title: "Take reading A for all that is left", keys: [], enabled, run: all(0) },
      { id: "all-b", title: "Take reading B for all that is left", keys: [], enabled, run: all(1) },
      { id: "halve-all", title: "Put every disputed boundary halfway", keys: [], enabled, run: all("halfway") },
    ];
  }

  /** @param {number} key */
  #sides(key) {
    return this.#readings.map((reading) => this.#editor.layer(key, reading).segments);
  }
}
