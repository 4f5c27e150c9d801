/** How the parts of the editor hear of each other's changes. */

export class Signal {
  /** @type {(() => void)[]} */
  #listeners = [];
  /** @type {(() => void)[]} */
  #waiting = [];

  /** @param {() => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  /** @returns {Promise<void>} resolved when it is next emitted */
  next() {
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  emit() {
    for (const listener of [...this.#listeners, ...this.#waiting.splice(0)]) listener();
  }
}

/** A value that signals when it is replaced. @template T */
export class Observable extends Signal {
  #value;

  /** @param {T} value */
  constructor(value) {
    super();
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    if (value === this.#value) return;
    this.#value = value;
    this.emit();
  }
}

/** Computes again only when the argument is a different object. @template A, R @param {(argument: A) => R} compute */
export function memoizeLast(compute) {
  /** @type {{ argument: A, result: R } | undefined} */
  let last;
  return (/** @type {A} */ argument) => {
    if (!last || last.argument !== argument) last = { argument, result: compute(argument) };
    return last.result;
  };
}
