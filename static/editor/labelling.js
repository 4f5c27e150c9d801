/** The edits that a person asks for, applied to what is selected. */

import * as edits from "./model/edits.js";
import { clamp, clip, nearestEdge } from "./model/spans.js";
import { pickLabel } from "./panels/picker.js";
import { pathText, timeRange } from "./ui/format.js";
import { flash } from "./ui/notices.js";

/** @import { Question } from "./panels/picker.js" */

export class Labelling {
  #editor;
  #guidance;

  /** @param {import("./editor.js").Editor} editor @param {import("./sync/guidance.js").Guidance} guidance */
  constructor(editor, guidance) {
    this.#editor = editor;
    this.#guidance = guidance;
  }

  /** What the digit keys stand for: the model's guesses, or else the project's first labels. @param {Target} target */
  async shortlist(target) {
    const suggestions = await this.#guidance.suggestions(target);
    if (this.#guidance.isAvailable && !suggestions.length) return [];
    const choices = this.#editor.taxonomy.choices(target.level, suggestions);
    return choices.filter(({ probability }) => probability !== undefined || !suggestions.length).slice(0, 9);
  }

  /** @param {number} rank from 0 */
  takeSuggestion(rank) {
    const { target } = this.#editor.selection;
    return this.label(
      target,
      this.shortlist(target).then((choices) => choices[rank] ?? null),
    );
  }

  /** @param {Target} target */
  pick(target = this.#editor.selection.target) {
    const { level, label: present } = target;
    const title = `${this.#editor.taxonomy.levels[level]} for ${timeRange(target)}`;
    return this.label(target, this.#ask(target, { title, level, present }));
  }

  /** Something new begins at the playhead, and lasts until the next boundary. */
  beginHere() {
    const { player, selection } = this.#editor;
    selection.clear();
    selection.markIn(player.cut);
    return this.pick().finally(() => selection.clear());
  }

  /** @param {Target} target @param {Choice | Promise<Choice | null>} chosen null if the person gave up */
  label(target, chosen) {
    return this.#editor.whileChoosing(async () => {
      const choice = await chosen;
      if (!choice) return;
      if (this.#guidance.isAsking(target)) await this.#guidance.answer(choice.label.id);
      else if (target.kind === "span") await this.#relabel(target, choice);
      else this.#finish("Label", edits.draw(this.#editor.copy.timeline, target, choice.label.id), target);
    });
  }

  confirm() {
    const { copy, selection } = this.#editor;
    if (this.#guidance.isAsking(selection.target)) return this.#guidance.answer(null);
    this.#finish("Confirm", edits.confirm(copy.timeline, selection.target), selection.target);
  }

  erase() {
    const { copy, selection } = this.#editor;
    this.#finish("Delete", edits.erase(copy.timeline, selection.target), selection.target);
  }

  split() {
    const { copy, player } = this.#editor;
    copy.apply("Split", edits.split(copy.timeline, player.cut));
  }

  /** @param {-1 | 1} side */
  mergeInto(side) {
    const { copy, player } = this.#editor;
    copy.apply("Merge", edits.mergeInto(copy.timeline, player.time, side));
  }

  /** Brings one end of what is under the playhead to the playhead. @param {"start" | "end"} edge */
  trim(edge) {
    const { clock, copy, player, selection } = this.#editor;
    const endsASegment = edge === "end" ? selection.target.kind === "span" : selection.target.kind === "gap";
    const time = endsASegment ? clock.endingAt(player.cut) : player.cut;
    copy.apply("Move a boundary", edits.moveBoundary(copy.timeline, selection.target[edge], time));
  }

  /** Moves the nearest boundary by a frame, and shows the first frame after it. @param {-1 | 1} direction */
  nudge(direction) {
    const { clock, copy, lanes, player, selection } = this.#editor;
    const lane = lanes[selection.level];
    const boundary = nearestEdge(lane, player.time);
    if (boundary === undefined) return;
    const { earliest, latest } = edits.boundaryLimits(lane, boundary, clock);
    const moved = clamp(clock.nextCut(boundary, direction), earliest, latest);
    copy.apply("Nudge a boundary", edits.moveBoundary(copy.timeline, boundary, moved));
    player.pause();
    player.seek(moved);
  }

  /** @param {"undo" | "redo"} way */
  travel(way) {
    const name = this.#editor.copy[way]();
    if (!name) return;
    this.#guidance.follow(name);
    flash(`${way === "undo" ? "Undone" : "Redone"}: ${name.toLowerCase()}.`);
  }

  /** Playback waits while the picker is open. @param {Target} target @param {Question} question */
  async #ask(target, question) {
    const { player, taxonomy } = this.#editor;
    const { direction } = player;
    player.pause();
    const choice = await pickLabel(taxonomy, question, this.#guidance.suggestions(target));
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
    copy.apply(
      "Label",
      edit(copy.timeline, target, (label) => moves.get(label) ?? label),
    );
  }

  /**
   * A marked range is used up by the edit that it was marked for.
   * @param {string} name @param {Timeline} timeline @param {Target} target
   */
  #finish(name, timeline, target) {
    this.#editor.copy.apply(name, timeline);
    if (target.kind === "range") this.#editor.selection.clear();
  }
}
