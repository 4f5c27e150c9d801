/** The valid label paths: the lanes that they imply, and the choices that they allow at each level. */

import { SECOND } from "./spans.js";

/** Labels dragged by mouse leave slivers between them, which should not break a phase into pieces. */
const BRIDGED_GAP = 2 * SECOND;

export class Taxonomy {
  #labels;
  /** @type {Map<number, string>[]} for each level, every label's path down to that level */
  #keys;

  /** @param {Label[]} labels @param {string[]} levels */
  constructor(labels, levels) {
    this.levels = levels;
    this.finest = levels.length - 1;
    this.#labels = new Map(labels.map((label) => [label.id, label]));
    this.#keys = levels.map(
      (_, level) => new Map(labels.map(({ id, path }) => [id, JSON.stringify(path.slice(0, level + 1))])),
    );
  }

  /** @param {number} id */
  has(id) {
    return this.#labels.has(id);
  }

  /** @param {number} id */
  label(id) {
    const label = this.#labels.get(id);
    if (!label) throw new Error("The project's labels have changed. Reload the page.");
    return label;
  }

  /** Equal for labels whose paths agree down to `level`. @param {number} id @param {number} level */
  key(id, level) {
    return this.#keys[level].get(id);
  }

  /** @param {number} id @param {number} level */
  path(id, level = this.finest) {
    return this.label(id).path.slice(0, level + 1);
  }

  /** A short path lends its last name to the levels below it. @param {number} id @param {number} level */
  name(id, level = this.finest) {
    const { path } = this.label(id);
    return path[Math.min(level, path.length - 1)];
  }

  /** @param {number} id @param {number} level */
  colour(id, level = this.finest) {
    const { colours } = this.label(id);
    return colours[Math.min(level, colours.length - 1)];
  }

  /** One list of spans for each level. Each span carries the label of its first segment. @param {Segment[]} segments */
  lanes(segments) {
    return this.levels.map((_, level) => (level === this.finest ? segments : this.#runs(segments, level)));
  }

  /**
   * Every valid path down to `level`: the suggested ones first, most likely first, then the rest in the project's
   * order.
   * @param {number} level @param {Suggestion[]} suggestions best first @returns {Choice[]}
   */
  choices(level, suggestions = []) {
    /** @type {Map<unknown, Choice>} */
    const choices = new Map();
    for (const label of this.#labels.values()) {
      const key = this.key(label.id, level);
      if (!choices.has(key)) choices.set(key, { path: this.path(label.id, level), label });
    }
    for (const { label, probability } of suggestions) {
      const choice = choices.get(this.key(label, level));
      if (choice) choice.probability = (choice.probability ?? 0) + probability;
    }
    return [...choices.values()].sort((a, b) => (b.probability ?? -1) - (a.probability ?? -1));
  }

  /**
   * The choices at `level` that lie under a choice at the level above.
   * @param {Choice} parent @param {number} level @param {Suggestion[]} [suggestions]
   */
  choicesUnder(parent, level, suggestions) {
    const key = this.key(parent.label.id, level - 1);
    return this.choices(level, suggestions).filter(({ label }) => this.key(label.id, level - 1) === key);
  }

  /**
   * What each of these labels becomes under `choice`. At each lower level a label keeps its name if that is valid there,
   * or takes the only one that is. Nothing is guessed: `ask` chooses once for all the rest.
   * @param {number[]} ids @param {Choice} choice @param {number} level the level that `choice` was made at
   * @param {(parent: Choice, level: number, ids: number[]) => Promise<Choice | null>} ask
   * @returns {Promise<Map<number, number> | null>} null if a question went unanswered
   */
  async moveUnder(ids, choice, level, ask) {
    if (level === this.finest) return new Map(ids.map((id) => [id, choice.label.id]));
    const below = level + 1;
    const options = this.choicesUnder(choice, below);
    const kept = (/** @type {number} */ id) => options.find(({ path }) => path[below] === this.path(id)[below]);
    const rest = ids.filter((id) => !kept(id));
    const answer = rest.length && options.length > 1 ? await ask(choice, below, rest) : options[0];
    if (!answer) return null;

    const moves = new Map();
    for (const option of options) {
      const key = this.key(option.label.id, below);
      const bound = ids.filter((id) => this.key((kept(id) ?? answer).label.id, below) === key);
      const moved = await this.moveUnder(bound, option, below, ask);
      if (!moved) return null;
      for (const [from, to] of moved) moves.set(from, to);
    }
    return moves;
  }

  /** @param {Segment[]} segments @param {number} level */
  #runs(segments, level) {
    /** @type {Labelled[]} */
    const runs = [];
    const keys = this.#keys[level];
    let last, lastKey;
    for (const { start, end, label } of segments) {
      const key = keys.get(label);
      if (last && key === lastKey && start - last.end < BRIDGED_GAP) last.end = end;
      else runs.push((last = { start, end, label }));
      lastKey = key;
    }
    return runs;
  }
}

/**
 * The choices that contain every word of `query`, the closest match first; among equals, the likelier, and then those
 * under the same phase and task as the present label.
 * @param {Choice[]} choices @param {string} query @param {string[]} present the path that is being replaced
 */
export function search(choices, query, present = []) {
  const typed = query.trim().replace(/\s*[.›]\s*/g, ".");
  if (!typed) return choices;
  const percent = (/** @type {Choice} */ { probability = 0 }) => Math.round(probability * 100);
  const kinship = (/** @type {Choice} */ { path }) =>
    [...path, null].findIndex((name, level) => name !== present[level]);
  return choices
    .filter(({ path }) => wordsOf(typed).every((word) => fold(path.join(" ")).includes(word)))
    .sort(
      (a, b) => distance(a.path, typed) - distance(b.path, typed) || percent(b) - percent(a) || kinship(b) - kinship(a),
    );
}

/** The first of these ever looser ways in which `typed` matches. @param {string[]} path @param {string} typed */
function distance(path, typed) {
  const text = path.join(".");
  const words = wordsOf(text);
  return [
    text === typed,
    words.join() === wordsOf(typed).join(),
    fold(`.${text}`).endsWith(fold(`.${typed}`)),
    fold(path[path.length - 1]).startsWith(fold(typed)),
    wordsOf(typed).every((start) => words.some((word) => word.startsWith(start))),
    true,
  ].indexOf(true);
}

const wordsOf = (/** @type {string} */ text) => fold(text).split(/[\s.]+/);

/** Without case or accents. @param {string} text */
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
