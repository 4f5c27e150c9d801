/** The timeline being edited, with undo and redo. */

import { disagreements, pair } from "./diff.js";
import { inLayer, mergeLayers, placesIn } from "./layers.js";
import { editedByPerson, findConflicts } from "./merge.js";
import { Signal } from "./signal.js";
import { subtract, union } from "./spans.js";

/**
 * `spared` is where other people have worked since the step was made. `follow` is told when the step is done or undone,
 * for what it changes outside the timeline.
 * @typedef {{ name: string, before: Timeline, after: Timeline, spared: Place[], follow?: (isDone: boolean) => void }} Step
 */

export class WorkingCopy {
  changed = new Signal();
  /** Set while a conflict awaits a decision, which must be made about a timeline that holds still. */
  locked = false;
  /** @type {Step[]} */
  #done = [];
  /** @type {Step[]} */
  #undone = [];

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
  }

  get canUndo() {
    return !this.locked && this.#done.length > 0;
  }

  get canRedo() {
    return !this.locked && this.#undone.length > 0;
  }

  get wasEdited() {
    return this.#done.length + this.#undone.length > 0;
  }

  /** @param {string} name @param {Timeline} after @param {Step["follow"]} [follow] @returns {boolean} whether it made a step */
  apply(name, after, follow) {
    if (this.locked || after === this.timeline) return false;
    this.#done.push({ name, before: this.timeline, after, spared: [], follow });
    this.#undone = [];
    follow?.(true);
    this.#show(after);
    return true;
  }

  /** Folds a follow-up into the step that led to the present timeline. @param {Timeline} after */
  amend(after) {
    const step = this.#done.at(-1);
    if (this.locked || step?.after !== this.timeline) return;
    step.after = after;
    this.#show(after);
  }

  /**
   * Takes in someone else's work, which undo and redo will leave alone.
   * @param {Timeline} base what they began from @param {Timeline} theirs
   * @param {Timeline} merged theirs with ours in it
   */
  adopt(base, theirs, merged = theirs) {
    const theirWork = placesIn([base, theirs, merged], ([original, their, result]) =>
      subtract(editedByPerson(original, their), disagreements(pair(their.segments, result.segments))),
    );
    for (const step of [...this.#done, ...this.#undone]) step.spared = [...step.spared, ...theirWork];
    this.#show(merged);
  }

  /** @returns {string | undefined} the step's name */
  undo() {
    const step = this.canUndo ? this.#done.pop() : undefined;
    if (!step) return;
    this.#undone.push(step);
    step.follow?.(false);
    this.#replay(step.after, step.before, step.spared);
    return step.name;
  }

  /** @returns {string | undefined} the step's name */
  redo() {
    const step = this.canRedo ? this.#undone.pop() : undefined;
    if (!step) return;
    this.#done.push(step);
    step.follow?.(true);
    this.#replay(step.before, step.after, step.spared);
    return step.name;
  }

  /**
   * Makes the change `from` -> `to` in the present timeline.
   * @param {Timeline} from @param {Timeline} to @param {Place[]} spared
   */
  #replay(from, to, spared) {
    const present = this.timeline;
    if (present === from) return this.#show(to);
    const kept = placesIn([from, to, present], ([original, wanted, now], key) =>
      union([...inLayer(spared, key), ...findConflicts(original, wanted, now)]),
    );
    this.#show(
      mergeLayers(
        from,
        to,
        present,
        kept.map((span) => ({ ...span, winner: present })),
      ),
    );
  }

  /** @param {Timeline} timeline */
  #show(timeline) {
    this.timeline = timeline;
    this.changed.emit();
  }
}
