/** A scrolling list of equally tall rows that keeps only those in view in the page. */

import { el, update } from "./dom.js";
import { patch } from "./patch.js";

const SPARE_ROWS = 3;

/** @template T */
export class VirtualList {
  /** @type {T[]} */
  #items = [];
  /** @type {Map<unknown, HTMLElement>} */
  #rows = new Map();
  #content = el("div", { className: "virtual-rows" });
  #scroller;
  #rowHeight;
  #renderRow;
  #keyOf;
  // Remembered, because asking the scroller would force a layout in the middle of an edit.
  #top = 0;
  #height = 0;
  /** @type {number | null} a row to show once the list has a size */
  #wanted = null;

  /**
   * @param {HTMLElement} scroller @param {number} rowHeight @param {(item: T) => HTMLElement} renderRow
   * @param {(item: T) => unknown} keyOf a row is drawn again only when this changes
   */
  constructor(scroller, rowHeight, renderRow, keyOf = (item) => item) {
    this.#keyOf = keyOf;
    this.#scroller = scroller;
    this.#rowHeight = rowHeight;
    this.#renderRow = renderRow;
    scroller.append(this.#content);
    scroller.addEventListener("scroll", () => this.#measure());
    new ResizeObserver(() => this.#measure()).observe(scroller);
  }

  /** @param {T[]} items */
  show(items) {
    const buttons = () => [...this.#content.querySelectorAll("button")];
    const focused = buttons().findIndex((button) => button === document.activeElement);
    this.#items = items;
    this.#content.style.height = `${items.length * this.#rowHeight}px`;
    this.#fill();
    if (focused >= 0) (buttons()[focused] ?? this.#scroller).focus({ preventScroll: true });
  }

  /** Scrolls, if it must, to bring a row into view. @param {number} index */
  reveal(index) {
    this.#wanted = this.#height ? null : index;
    const top = index * this.#rowHeight;
    if (!this.#height || (top >= this.#top && top + this.#rowHeight <= this.#top + this.#height)) return;
    this.#scroller.scrollTop = top - this.#height / 3;
    this.#measure();
  }

  #measure() {
    this.#top = this.#scroller.scrollTop;
    this.#height = this.#scroller.clientHeight;
    this.#fill();
    if (this.#wanted !== null) this.reveal(this.#wanted);
  }

  #fill() {
    const first = Math.max(0, Math.floor(this.#top / this.#rowHeight) - SPARE_ROWS);
    const end = Math.min(this.#items.length, Math.ceil((this.#top + this.#height) / this.#rowHeight) + SPARE_ROWS);
    const visible = this.#items.slice(first, end).map((item) => ({ item, key: this.#keyOf(item) }));
    const kept = new Set(visible.map(({ key }) => this.#rows.get(key)));
    const spare = new Set([...this.#rows.values()].filter((row) => !kept.has(row)));
    const before = this.#rows;
    this.#rows = new Map();
    // In the visible order, which is then also the tab order.
    let occupant = /** @type {HTMLElement | null} */ (this.#content.firstElementChild);
    visible.forEach(({ item, key }, offset) => {
      let row = before.get(key) ?? this.#renderRow(item);
      const index = first + offset;
      update(row, { ariaPosInSet: String(index + 1), ariaSetSize: String(this.#items.length) });
      // A row that is translated moves without being laid out or painted again.
      update(row.style, { translate: `0px ${index * this.#rowHeight}px`, height: `${this.#rowHeight}px` });
      if (before.has(key)) while (occupant && spare.has(occupant)) occupant = nextTo(occupant);
      // A focused button must not come to stand for another item.
      else if (occupant && !occupant.contains(document.activeElement) && spare.delete(occupant))
        occupant = row = patch(occupant, row);
      if (occupant === row) occupant = nextTo(row);
      else this.#content.insertBefore(row, occupant);
      this.#rows.set(key, row);
    });
    for (const row of spare) row.remove();
  }
}

/** @param {HTMLElement} row */
const nextTo = (row) => /** @type {HTMLElement | null} */ (row.nextElementSibling);
