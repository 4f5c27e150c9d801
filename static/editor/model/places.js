/** When the finish line says in how many places the timeline is probably wrong. */

/** More than this is no list to work through, and the time says all that there is to say. */
const MOST_NAMED = 12;

/** An answer in the middle of a doubtful stretch leaves two. That is progress, so it must not read as a setback. */
export class PlaceCount {
  #last = { count: Infinity, wrong: Infinity };

  /** @param {number} count @param {number} wrong the estimated time @returns {number} 0 if it is better left out */
  toShow(count, wrong) {
    if (count > MOST_NAMED || (count > this.#last.count && wrong <= this.#last.wrong)) return 0;
    this.#last = { count: count || Infinity, wrong };
    return count;
  }
}
