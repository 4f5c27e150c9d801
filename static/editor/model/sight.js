/** What counts as checked: labels that a person has seen, and not merely given or left alone. */

import { disagreements, pair } from "./diff.js";
import { confirm } from "./edits.js";
import { LABELS, withLayer } from "./layers.js";
import { Signal, memoizeLast } from "./signal.js";
import { SECOND, clip, covers, intersect, overlapping, subtract, union } from "./spans.js";

/** One picture speaks for about this much on each side of it. */
export const GLANCE = 5 * SECOND;
const STEP = "Watching";

export class Sight {
  /** `checked` may be different. */
  changed = new Signal();
  /**
   * Seen without objection, and not yet in the timeline. It stays here while the case is under review, because looking
   * must not reopen it.
   * @type {Span[]}
   */
  accepted = [];
  /** Wherever the playhead has been. @type {Span[]} */
  #glimpsed = [];
  /** What this person has labelled ahead of seeing it. @type {Span[]} */
  #owed = [];
  /** @type {Timeline | null} */
  #lastRecorded = null;
  #editor;
  /** A gap that a person has made is touched, which keeps the model out of it, but it holds nothing to check. */
  #checkedIn = memoizeLast((/** @type {Layer} */ { segments, touched }) => union(intersect(segments, touched)));

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    const { copy, player, review } = (this.#editor = editor);
    let { segments } = copy.timeline;
    player.changed.listen(() => this.#glimpse(player.time));
    review.listen(() => this.changed.emit());
    copy.changed.listen(() => {
      // It was accepted with the labels that it had then.
      if (this.accepted.length)
        this.accepted = subtract(this.accepted, disagreements(pair(segments, copy.timeline.segments)));
      ({ segments } = copy.timeline);
      this.changed.emit();
    });
  }

  /** An approval covers the whole case. @returns {Span[]} */
  get checked() {
    const { clock, copy, review } = this.#editor;
    if (review.value.status === "approved") return [{ start: 0, end: clock.duration }];
    const recorded = this.#checkedIn(copy.timeline);
    return this.accepted.length ? union([...recorded, ...this.accepted]) : recorded;
  }

  /** The labelled time that is not checked. */
  get unchecked() {
    return subtract(this.#editor.copy.timeline.segments, this.checked);
  }

  /** The pieces of a stretch that the playhead has come near. @param {Span} span */
  seenOf(span) {
    return clip(this.#glimpsed, span);
  }

  /** A gap is left out, or the model could never fill it. @param {Span} span */
  accept(span) {
    this.accepted = union([...this.accepted, ...intersect(this.#editor.copy.timeline.segments, [span])]);
    this.changed.emit();
  }

  /** Puts what was accepted into the timeline. All the watching between two edits is one step of undo. */
  record() {
    const { copy, isEditable, isMidGesture, isUnderReview } = this.#editor;
    if (isUnderReview || isMidGesture || !isEditable) return;
    const before = copy.timeline;
    const after = withLayer(before, LABELS, this.accepted.reduce(confirm, before));
    this.accepted = [];
    if (after === before) return;
    if (before === this.#lastRecorded) copy.amend(after);
    if (copy.timeline !== after) copy.apply(STEP, after);
    this.#lastRecorded = after;
  }

  /**
   * An edit checks only what the person has seen of it. The rest becomes their own label, without a confidence, which
   * no model overwrites, and a later edit checks as much of it as they have seen by then.
   * @param {Layer} before @param {Layer} edited @returns {Layer}
   */
  vet(before, edited) {
    if (edited.segments === before.segments) return edited;
    const claimed = intersect(edited.segments, subtract(edited.touched, this.#checkedIn(before)));
    const unseen = subtract(claimed, this.#glimpsed);
    const segments = edited.segments.map((segment) =>
      segment.confidence !== null && overlapping(unseen, segment).length ? { ...segment, confidence: null } : segment,
    );
    const own = segments.filter(({ confidence }) => confidence === null);
    const seenSince = intersect(intersect(own, this.#owed), this.#glimpsed);
    this.#owed = union([...this.#owed, ...unseen]);
    return { segments, touched: union([...subtract(edited.touched, unseen), ...seenSince]) };
  }

  /** In whole seconds, so that playback adds to the list only once for each. @param {number} time */
  #glimpse(time) {
    const second = time - (time % SECOND);
    const span = { start: second - GLANCE, end: second + GLANCE };
    if (!covers(this.#glimpsed, span)) this.#glimpsed = union([...this.#glimpsed, span]);
  }
}
