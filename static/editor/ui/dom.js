/** Small helpers for building and updating the page. Text always goes in as text. */

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Partial<HTMLElementTagNameMap[K]>} [properties] @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {Child} content @param {() => unknown} onclick @param {Partial<HTMLButtonElement>} [properties] */
export const button = (content, onclick, properties = {}) =>
  el("button", { type: "button", onclick, ...properties }, content);

/** @param {string} colour */
export function swatch(colour) {
  const element = el("span", { className: "swatch" });
  element.style.background = colour;
  return element;
}

/**
 * An element that the template is known to hold.
 * @template {HTMLElement} [T=HTMLElement] @param {string} id @param {new () => T} [type] @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`The page has no #${id} of the right kind.`);
  return /** @type {T} */ (element);
}

/**
 * Leaves the page alone when the text is the same, which spares a layout.
 * @param {Element} element @param {string} text
 */
export function setText(element, text) {
  const { firstChild, lastChild } = element;
  if (element.textContent === text) return;
  if (text && firstChild instanceof Text && firstChild === lastChild) firstChild.data = text;
  else element.textContent = text;
}

/** The same for a property. @template {object} T @param {T} target @param {Partial<T>} properties */
export function update(target, properties) {
  for (const name in properties)
    if (target[name] !== properties[name]) Object.assign(target, { [name]: properties[name] });
}

const LATE_MS = 400;
/** @type {WeakMap<Element, number>} */
const lateTimers = new WeakMap();

/**
 * An element that stays busy becomes `.late`. A delayed transition would cost each frame in which a wait begins.
 * @param {Element} element @param {boolean} isBusy
 */
export function setBusy(element, isBusy) {
  if (element.ariaBusy === String(isBusy)) return;
  element.ariaBusy = String(isBusy);
  clearTimeout(lateTimers.get(element));
  if (isBusy)
    lateTimers.set(
      element,
      setTimeout(() => element.classList.add("late"), LATE_MS),
    );
  else element.classList.remove("late");
}

/** Resolves once the next frame has been painted. @returns {Promise<void>} */
export const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

/**
 * Runs `render` before the next paint, and once before each paint that follows any of the signals.
 * @param {import("../model/signal.js").Signal[]} signals @param {() => void} render
 * @returns {() => void} asks for one more run
 */
export function renderOn(signals, render) {
  let requested = false;
  function request() {
    if (requested) return;
    requested = true;
    requestAnimationFrame(() => {
      requested = false;
      render();
    });
  }
  for (const signal of signals) signal.listen(request);
  request();
  return request;
}
