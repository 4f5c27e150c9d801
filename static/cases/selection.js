/** Which cases are ticked. It outlasts the list's redrawing, and keeps each case as it was when it was chosen. */

/** @typedef {{id: number, status: string, assignee: number | null}} Seen */

export class Selection {
  /** @type {Map<number, Seen>} */
  cases = new Map();
  /** The last one that was clicked, from which Shift ticks a range. */
  #anchor = "";

  /** @param {HTMLElement} list @param {() => void} changed */
  constructor(list, changed) {
    this.list = list;
    this.changed = changed;
    list.addEventListener("click", (event) => this.#clicked(event));
    new MutationObserver(() => this.show()).observe(list, { childList: true });
  }

  /** How many cases the filters find, on all pages. */
  get matching() {
    return Number(this.list.querySelector("[data-matching]")?.getAttribute("data-matching") ?? 0);
  }

  /** @param {Seen[]} cases */
  replace(cases) {
    this.cases = new Map(cases.map((each) => [each.id, each]));
    this.show();
  }

  show() {
    const boxes = this.#boxes();
    for (const box of boxes) box.checked = this.cases.has(Number(box.value));
    const page = this.list.querySelector("[data-select-page]");
    if (page instanceof HTMLInputElement) {
      page.checked = boxes.every((box) => box.checked);
      page.indeterminate = !page.checked && boxes.some((box) => box.checked);
    }
    this.changed();
  }

  #boxes() {
    return /** @type {HTMLInputElement[]} */ ([...this.list.querySelectorAll("input[data-status]")]);
  }

  /** @param {MouseEvent} event */
  #clicked({ target, shiftKey }) {
    if (!(target instanceof HTMLInputElement)) return;
    let boxes = this.#boxes();
    if (!target.hasAttribute("data-select-page")) {
      const here = boxes.indexOf(target);
      const anchor = shiftKey ? boxes.findIndex((box) => box.value === this.#anchor) : -1;
      boxes = anchor < 0 ? [target] : boxes.slice(Math.min(here, anchor), Math.max(here, anchor) + 1);
      this.#anchor = target.value;
    }
    for (const { value, dataset } of boxes) {
      const id = Number(value);
      if (target.checked)
        this.cases.set(id, { id, status: dataset.status ?? "", assignee: Number(dataset.assignee) || null });
      else this.cases.delete(id);
    }
    this.show();
  }
}
