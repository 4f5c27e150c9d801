/** Keeps the parts of a page that are marked `data-live` up to date: quickly while a job runs, else slowly. */

const BUSY_MS = 1000;
const IDLE_MS = 10000;

/** What the server last sent for each region, so that an unchanged one is left alone. @type {Map<string, string>} */
const known = new Map();
let timer = 0;
let pointerDown = false;

const regions = () => document.querySelectorAll("[data-live]");

export function keepLive() {
  for (const region of regions()) known.set(region.id, region.innerHTML);
  // A button that is replaced between press and release is never clicked.
  addEventListener("pointerdown", () => (pointerDown = true));
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (pointerDown = false));
  if (known.size) schedule();
}

/** @param {{force?: boolean}} options `force` also replaces a region that someone is typing in. */
export async function refresh({ force = false } = {}) {
  const address = location.href;
  const response = await fetch(address).catch(() => null);
  // A page that refuses its address says why.
  const html = response?.ok || response?.status === 400 ? await response.text() : "";
  const page = new DOMParser().parseFromString(address === location.href ? html : "", "text/html");
  for (const region of regions()) {
    const fresh = page.getElementById(region.id);
    const inUse = pointerDown || region.ariaBusy === "true" || region.querySelector(":is(input, select):focus");
    if (fresh && (force || (!inUse && fresh.innerHTML !== known.get(region.id)))) replace(region, fresh);
  }
  schedule();
}

/** @param {Element} region @param {Element} fresh */
function replace(region, fresh) {
  const controls = () => /** @type {HTMLElement[]} */ ([...region.querySelectorAll("a, button, input, select")]);
  const focused = controls().findIndex((control) => control === document.activeElement);
  const id = controls()[focused]?.id ?? "";
  known.set(region.id, fresh.innerHTML);
  region.replaceChildren(...fresh.childNodes);
  (document.getElementById(id) ?? controls()[focused])?.focus({ preventScroll: true });
}

function schedule() {
  clearTimeout(timer);
  const delay = document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS;
  timer = window.setTimeout(() => (document.hidden ? schedule() : refresh()), delay);
}
