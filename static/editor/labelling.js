/** The edits that a person asks for, applied to what is selected. */

import * as edits from "./model/edits.js";
import { clamp, clip, nearestEdge, totalLength } from "./model/spans.js";
import { pickLabel } from "./panels/picker.js";
import { Shortlist } from "./shortlist.js";
import { duration, pathText, timeRange } from "./ui/format.js";
import { flash } from "./ui/notices.js";

/** @import { Question } from "./panels/picker.js" */

export class Labelling {
  #editor;
  #guidance;
  #marking;
  #shortlist;

  /**
   * @param {import("./editor.js").Editor} editor @param {import("./sync/guidance.js").Guidance} guidance
   * @param {import("./marking.js").Marking} marking
   */
  constructor(editor, guidance, marking) {
    this.#editor = editor;
    this.#guidance = guidance;
    this.#marking = marking;
    this.#shortlist = new Shortlist(editor, guidance);
  }

  /** What the digit keys stand for. @param {Target} target */
  shortlist(target) {
    return this.#shortlist.choices(target);
  }

  /** @param {number} rank from 0 */
  takeSuggestion(rank) {
    const { target } = this.#editor.selection;
    return this.label(
      target,
      this.shortlist(target).then((choices) => choices[rank] ?? null),
    );
  }

  /** @param {EventType} type */
  markEvent(type) {
    this.#marking.press(type, this.#editor.selection.range);
  }

  /** @param {Target} target */
  pick(target = this.#editor.selection.target) {
    return this.label(target, this.#offer(target));
  }

  /** Something new begins at the playhead, and lasts until the next boundary. */
  beginHere() {
    const { player, selection } = this.#editor;
    selection.clear();
    selection.markIn(player.cut);
    return this.#give(selection.target, this.#offer(selection.target)).finally(() => selection.clear());
  }

  /**
   * Gives the target a label, and then has its look-alikes follow.
   * @param {Target} target @param {Choice | Promise<Choice | null>} chosen null if the person gave up
   */
  async label(target, chosen) {
    const { copy, sight } = this.#editor;
    // First, so that no look-alike is sought in what the person has just watched.
    sight.record();
    const before = copy.timeline;
    await this.#give(target, chosen);
    if (copy.timeline !== before) this.#guidance.spread(target);
  }

  /**
   * Of labels, it checks only what the person has seen. While the case is under review, agreeing with them is no edit,
   * or it would reopen the case.
   */
  confirm() {
    const { isUnderReview, selection, sight } = this.#editor;
    const { target, type } = selection;
    const pieces = type ? [target] : sight.seenOf(target);
    if (isUnderReview && !type) for (const piece of pieces) sight.accept(piece);
    else this.#finish("Confirm", target, (layer) => pieces.reduce(edits.confirm, layer));
    const left = type ? 0 : totalLength(clip(sight.unchecked, target));
    if (left) flash(`${duration(left)} of that stays unchecked, because you have not seen it. W plays it quickly.`);
  }

  /** Says that the active lane of events is complete: there is nothing in the case but what it shows. */
  confirmLane() {
    const { clock, selection } = this.#editor;
    this.#edit("Confirm the lane", (layer) => edits.confirm(layer, { start: 0, end: clock.duration }));
    selection.clear();
  }

  /** Clears the range or, without one, the events that were begun and not ended. */
  clear() {
    const { selection } = this.#editor;
    if (selection.range || selection.inPoint !== null) selection.clear();
    else this.#marking.abandon();
  }

  erase() {
    const { target } = this.#editor.selection;
    this.#finish("Delete", target, (layer) => edits.erase(layer, target));
  }

  split() {
    this.#edit("Split", (layer) => edits.split(layer, this.#editor.player.cut));
  }

  /** @param {-1 | 1} side */
  mergeInto(side) {
    this.#edit("Merge", (layer) => edits.mergeInto(layer, this.#editor.player.time, side));
  }

  /** Brings one end of what is under the playhead to the playhead. @param {"start" | "end"} edge */
  trim(edge) {
    const { clock, player, selection } = this.#editor;
    const endsASegment = edge === "end" ? selection.target.kind === "span" : selection.target.kind === "gap";
    const time = endsASegment ? clock.endingAt(player.cut) : player.cut;
    this.#edit("Move a boundary", (layer) => edits.moveBoundary(layer, selection.target[edge], time));
  }

  /** Moves the nearest boundary by a frame, and shows the first frame after it. @param {-1 | 1} direction */
  nudge(direction) {
    const { clock, player, selection } = this.#editor;
    const { lane, type } = selection;
    if (type?.kind === "point") return this.#marking.nudgePoint(type, direction);
    const boundary = nearestEdge(lane, player.time);
    if (boundary === undefined) return;
    const { earliest, latest } = edits.boundaryLimits(lane, boundary, clock);
    const moved = clamp(clock.nextCut(boundary, direction), earliest, latest);
    this.#edit("Nudge a boundary", (layer) => edits.moveBoundary(layer, boundary, moved));
    player.pause();
    player.seek(moved);
  }

  /** @param {"undo" | "redo"} way */
  travel(way) {
    const name = this.#editor.copy[way]();
    if (name) flash(`${way === "undo" ? "Undone" : "Redone"}: ${name.toLowerCase()}.`);
  }

  /** @param {Target} target */
  #offer(target) {
    const { level, label: present } = target;
    return this.#ask(target, {
      title: `${this.#editor.taxonomy.levels[level]} for ${timeRange(target)}`,
      level,
      present,
    });
  }

  /** @param {Target} target @param {Choice | Promise<Choice | null>} chosen */
  #give(target, chosen) {
    return this.#editor.whileChoosing(async () => {
      const choice = await chosen;
      if (!choice) return;
      if (target.level === this.#editor.taxonomy.finest) this.#shortlist.remember(choice.label.id);
      if (target.kind === "span") await this.#relabel(target, choice);
      else this.#finish("Label", target, (layer) => edits.draw(layer, target, choice.label.id));
    });
  }

  /** Playback waits while the picker is open. @param {Target} target @param {Question} question */
  async #ask(target, question) {
    const { player, taxonomy } = this.#editor;
    const { direction } = player;
    player.pause();
    const choice = await pickLabel(taxonomy, question, this.#shortlist.suggestions(target));
    if (direction) player.play(direction);
    return choice;
  }

  /** Asks for the lower levels that cannot be kept. @param {Target} target @param {Choice} choice */
  async #relabel(target, choice) {
    const { copy, taxonomy } = this.#editor;
    const labels = [...new Set(clip(copy.timeline.segments, target).map(({ label }) => label))];
    const moves = await taxonomy.moveUnder(labels, choice, target.level, (parent, level, rest) => {
      const names = [...new Set(rest.map((label) => taxonomy.name(label, level)))].join(", ");
      const title = `${taxonomy.levels[level]} in ${pathText(parent.path)}, in place of ${names}`;
      return this.#ask(target, { title, level, present: null, parent });
    });
    if (!moves) return;
    const edit = target.level === taxonomy.finest ? edits.relabel : edits.regroup;
    this.#finish("Label", target, (layer) => edit(layer, target, (label) => moves.get(label) ?? label));
  }

  /** @param {string} name @param {(layer: Layer) => Layer} change to the active lane's layer */
  #edit(name, change) {
    this.#marking.edit(name, this.#editor.selection.layer, change);
  }

  /**
   * A marked range is used up by the edit that it was marked for.
   * @param {string} name @param {Target} target @param {(layer: Layer) => Layer} change
   */
  #finish(name, target, change) {
    if (this.#marking.edit(name, target.layer, change) && target.kind === "range") this.#editor.selection.clear();
  }
}
