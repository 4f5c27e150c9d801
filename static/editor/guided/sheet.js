/** One screen of stills, with the labels that the person has given them so far. */

import { SECOND } from "../model/spans.js";

/** @import { Taxonomy } from "../model/taxonomy.js" */

const DIGITS = 9;
/** A still of the tour is played with this much on each side. */
const LEAD = 3 * SECOND;

class Sheet {
  /** The still that the arrow keys or the pointer last reached. @type {number | null} */
  cursor = null;
  /** @type {(number | null)[][]} */
  #earlier = [];

  /** @param {Taxonomy} taxonomy @param {number} level @param {Still[]} stills */
  constructor(taxonomy, level, stills) {
    this.taxonomy = taxonomy;
    this.level = level;
    this.stills = stills;
    this.labels = stills.map(({ label }) => label);
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  undo() {
    this.labels = this.#earlier.pop() ?? this.labels;
  }

  reset() {
    while (this.canUndo) this.undo();
  }

  /** Labels that one digit stands for have the same key. @param {number | null} label */
  keyOf(label) {
    return label === null ? null : this.taxonomy.key(label, this.level);
  }

  /** @param {number} index */
  isRelabelled(index) {
    return this.labels[index] !== this.stills[index].label;
  }

  /** @param {(index: number) => boolean} counts @returns {Answer[]} */
  answers(counts) {
    return this.stills.flatMap(({ sample }, index) => {
      const label = this.labels[index];
      return sample && label !== null && counts(index) ? [{ ...sample, label, level: this.level }] : [];
    });
  }

  /** @protected @param {(label: number | null, index: number) => number | null} change */
  relabel(change) {
    const labels = this.labels.map(change);
    if (labels.every((label, index) => label === this.labels[index])) return;
    this.#earlier.push(this.labels);
    this.labels = labels;
  }

  /**
   * What the digits offer. If there are enough digits for every label, each keeps its own, which the hand soon learns.
   * @protected @param {number[]} guesses best first
   */
  offer(guesses) {
    const all = this.taxonomy.choices(this.level).map(({ label }) => label.id);
    const ranked = [...guesses, ...all];
    const keys = [...new Set(all.map((label) => this.keyOf(label)))];
    const offered = keys.length <= DIGITS ? keys : [...new Set(ranked.map((label) => this.keyOf(label)))];
    return offered.slice(0, DIGITS).flatMap((key) => ranked.find((label) => this.keyOf(label) === key) ?? []);
  }
}

/** Stills in playing order, between which the label changes. */
export class Strip extends Sheet {
  /** @param {Taxonomy} taxonomy @param {number} level @param {Still[]} stills */
  constructor(taxonomy, level, stills) {
    super(taxonomy, level, stills);
    this.cursor = this.changes[0] ?? 0;
  }

  /** The stills at which a new label begins. */
  get changes() {
    const keys = this.labels.map((label) => this.keyOf(label));
    return [...keys.keys()].filter((index) => index > 0 && keys[index] !== keys[index - 1]);
  }

  /** The stills that a label would be given to: from the cursor up to the next change. */
  get targets() {
    const { cursor } = this;
    if (cursor === null) return [];
    const end = this.changes.find((index) => index > cursor) ?? this.stills.length;
    return [...this.stills.keys()].slice(cursor, end);
  }

  get digits() {
    return this.offer(this.stills[this.cursor ?? 0]?.guesses ?? []);
  }

  /** @param {number} index @returns {number | undefined} */
  changeNear(index) {
    return this.changes.sort((a, b) => Math.abs(a - index) - Math.abs(b - index))[0];
  }

  /** Moves the nearest change. @param {number} first the first still of its new label, or one past the last */
  beginAt(first) {
    const change = this.changeNear(first);
    if (change === undefined) return;
    const [before, after] = this.labels.slice(change - 1);
    this.relabel((label, at) => (first <= at && at < change ? after : change <= at && at < first ? before : label));
  }

  /** @param {number} given */
  give(given) {
    const { targets } = this;
    this.relabel((label, index) => (targets.includes(index) ? given : label));
  }
}

/** Stills from all over the case that have one name on the last level. */
export class Page extends Sheet {
  /** @type {Set<number>} */
  selected = new Set();
  #anchor = 0;

  /** @param {Taxonomy} taxonomy @param {number} level @param {Still[]} stills @param {number[]} guesses */
  constructor(taxonomy, level, stills, guesses) {
    super(taxonomy, level, stills);
    this.digits = this.offer(guesses);
  }

  /** @override @param {number | null} label */
  keyOf(label) {
    return label === null ? null : this.taxonomy.name(label, this.level);
  }

  /** The stills that a label would be given to: the selected ones, or else the one at the cursor. */
  get targets() {
    return this.selected.size || this.cursor === null ? [...this.selected] : [this.cursor];
  }

  /** @param {number} index */
  toggle(index) {
    if (!this.selected.delete(index)) this.selected.add(index);
    this.#anchor = index;
  }

  /** Adds a run of stills to the selection. @param {number} to @param {number} from */
  selectRun(to, from = this.#anchor) {
    for (let index = Math.min(from, to); index <= Math.max(from, to); index++) this.selected.add(index);
  }

  /** Each still takes the name, under its own upper levels if it can. @param {number} given @param {boolean} [exactly] */
  give(given, exactly) {
    const { targets } = this;
    this.relabel((label, index) => (!targets.includes(index) ? label : exactly ? given : this.#namesake(given, index)));
    this.selected.clear();
  }

  /** @param {number} given @param {number} index */
  #namesake(given, index) {
    const { level, taxonomy } = this;
    const { label, guesses } = this.stills[index];
    const siblings =
      label !== null && level > 0 ? taxonomy.choicesUnder({ path: [], label: taxonomy.label(label) }, level) : [];
    const candidates = [...siblings.map((choice) => choice.label.id), ...guesses];
    return candidates.find((candidate) => this.keyOf(candidate) === this.keyOf(given)) ?? given;
  }
}

/** The screen that the server has chosen, if any. @param {import("../editor.js").Editor} editor @param {Advice} advice */
export function sheetOf({ clock, taxonomy }, { strip, page }) {
  /** @param {WireStill} still @returns {Still} */
  function placed({ part, start_us, end_us, stretch, ...rest }) {
    const sample = { part, start_us, end_us };
    const { start, end } = clock.place(sample);
    const around = { start: Math.max(0, start - LEAD), end: Math.min(end + LEAD, clock.duration) };
    return { ...rest, sample, time: Math.floor((start + end) / 2), stretch: stretch ? clock.place(stretch) : around };
  }

  if (strip) return new Strip(taxonomy, strip.level, strip.stills.map(placed));
  return page && new Page(taxonomy, page.level, page.tiles.map(placed), page.guesses);
}
