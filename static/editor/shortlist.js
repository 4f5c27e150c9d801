/** The labels that the digit keys and the top of the picker offer. */

import { likelyLabels } from "./model/likely.js";
import { replace, spanAt } from "./model/spans.js";

/** Below anything that the model has a real opinion of. */
const FALLBACK_WEIGHT = 1e-4;
/** Fainter guesses are mostly the same action under every other phase, and would take all the keys. */
const FAINTEST_GUESS = 0.02;

export class Shortlist {
  #editor;
  #guidance;
  /** The latest first. @type {number[]} */
  #chosen = [];
  /** What the model has said of each stretch, for when it cannot be asked. @type {(Span & { guesses: Suggestion[] })[]} */
  #heard = [];
  /** A digit must take what the list shows, so a target is ranked once. @type {WeakMap<Target, Promise<Suggestion[]>>} */
  #ranked = new WeakMap();

  /** @param {import("./editor.js").Editor} editor @param {import("./sync/guidance.js").Guidance} guidance */
  constructor(editor, guidance) {
    this.#editor = editor;
    this.#guidance = guidance;
    editor.refreshed.listen(() => (this.#ranked = new WeakMap()));
  }

  /** One for each digit. @param {Target} target */
  async choices(target) {
    return this.#editor.taxonomy.choices(target.level, await this.suggestions(target)).slice(0, 9);
  }

  /** The model's guesses, and then the likely labels. The probabilities serve only to order them. @param {Target} target */
  suggestions(target) {
    const ranked = this.#ranked.get(target) ?? this.#rank(target);
    this.#ranked.set(target, ranked);
    return ranked;
  }

  /** @param {number} label */
  remember(label) {
    this.#chosen = [...new Set([label, ...this.#chosen])];
  }

  /** @param {Span} target */
  async #rank({ start, end }) {
    const { copy, usualOrder } = this.#editor;
    const [fresh, usual] = await Promise.all([this.#guidance.suggestions({ start, end }), usualOrder]);
    if (fresh.length) this.#heard = replace(this.#heard, { start, end }, [{ start, end, guesses: fresh }]);
    const guesses = spanAt(this.#heard, start)?.guesses.filter((each) => each.probability >= FAINTEST_GUESS) ?? [];
    const likely = likelyLabels({ start, end }, copy.timeline.segments, usual, this.#chosen);
    return [...guesses, ...likely.map((label, rank) => ({ label, probability: FALLBACK_WEIGHT / 2 ** rank }))];
  }
}
