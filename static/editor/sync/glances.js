/**
 * A person's answers about upper levels. They check nothing, so no revision holds them. The browser does, so that the
 * same question is not asked twice.
 */

import { spanAt } from "../model/spans.js";
import { withStorage } from "./drafts.js";

export class Glances {
  #editor;
  #key;
  /** @type {Answer[]} */
  #present;
  /** Undo and redo bring back the glances that went with a timeline. @type {WeakMap<Timeline, Answer[]>} */
  #byTimeline = new WeakMap();

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    const { copy, workspace } = editor;
    this.#editor = editor;
    this.#key = `scopeline:glances:${workspace.me.id}:${workspace.case.id}:${workspace.review.replacements}`;
    this.#present = withStorage([], () => JSON.parse(localStorage.getItem(this.#key) ?? "[]"));
    this.attach(copy.timeline, this.#present);
    copy.changed.listen(() => this.#follow(copy.timeline));
  }

  /** Those that no later edit, by anyone, has contradicted. */
  get valid() {
    const { clock, copy, taxonomy } = this.#editor;
    return this.#present.filter(({ label, level, ...sample }) => {
      const { start, end } = clock.place(sample);
      const segment = start < end && level <= taxonomy.finest && spanAt(copy.timeline.segments, (start + end) / 2);
      return segment && taxonomy.key(segment.label, level) === taxonomy.key(label, level);
    });
  }

  /** @param {Timeline} timeline @param {Answer[]} glances */
  attach(timeline, glances) {
    this.#byTimeline.set(timeline, glances);
  }

  /** @param {Timeline} timeline */
  #follow(timeline) {
    const glances = this.#byTimeline.get(timeline) ?? this.#present;
    this.attach(timeline, glances);
    if (glances === this.#present) return;
    this.#present = glances;
    withStorage(undefined, () => localStorage.setItem(this.#key, JSON.stringify(glances)));
  }
}
