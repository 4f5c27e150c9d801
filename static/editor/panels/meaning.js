/** What the label that is pointed at in the picker means: its definition, its rules and its example. */

import { Screen } from "../../library/screen.js";
import { api } from "../../web/api.js";
import { SECOND } from "../model/spans.js";
import { button, byId, el, fill } from "../ui/dom.js";
import { pathText } from "../ui/format.js";

/** @typedef {{ case: number, start_us: number, end_us: number }} Example */
/** @typedef {{ path: string[], meaning: string, starts: string, ends: string, example: Example | null }} Definition */

/** A label that is only passed over loads no picture. */
const DWELL_MS = 200;

/** The texts as last fetched, so that the picker opens at its full size. @type {Definition[]} */
let known = [];

export class Meaning {
  #panel = byId("picker-meaning");
  /** @type {string[]} */
  #path = [];
  #visit = new AbortController();
  #isOpen = true;

  /** Examples are fetched afresh, because a case may have been deleted or given to blind readers. */
  constructor() {
    known = known.map((each) => ({ ...each, example: null }));
    this.#render();
    api("GET", this.#panel.dataset.url ?? "").then(
      (fresh) => {
        known = fresh;
        if (this.#isOpen) this.#render();
      },
      () => {}, // labels can be chosen offline too
    );
  }

  /** @param {string[]} path */
  show(path) {
    if (pathText(path) === pathText(this.#path)) return;
    this.#path = path;
    this.#render();
  }

  close() {
    this.#isOpen = false;
    this.#visit.abort();
    fill(this.#panel);
  }

  /** Its own definition, or else that of its task or phase. */
  #render() {
    this.#visit.abort();
    this.#visit = new AbortController();
    this.#panel.hidden = known.length === 0;
    const found = known.filter(({ path }) => path.every((name, level) => name === this.#path[level])).at(-1);
    if (!found) return fill(this.#panel, this.#path.length > 0 && el("p", { className: "muted" }, "No definition."));
    fill(
      this.#panel,
      el("strong", {}, pathText(found.path)),
      found.meaning && el("p", {}, found.meaning),
      found.starts && el("p", {}, el("b", {}, "Starts: "), found.starts),
      found.ends && el("p", {}, el("b", {}, "Ends: "), found.ends),
      found.example && player(found.example, this.#visit.signal),
    );
  }
}

/** @param {Example} example @param {AbortSignal} signal */
function player({ case: id, start_us, end_us }, signal) {
  const [start, end] = [start_us / SECOND, end_us / SECOND];
  const still = el("img", { alt: "" });
  const element = button(still, play, { className: "screen", ariaLabel: "Play the example" });
  const screen = new Screen(element);
  let playing = new AbortController();

  function stop() {
    playing.abort();
    screen.clear();
  }
  function play() {
    stop();
    playing = new AbortController();
    byId("picker-query").focus();
    return screen.play([element], playing.signal);
  }

  Object.assign(element.dataset, { case: id, start, end });
  setTimeout(() => signal.aborted || (still.src = `/api/cases/${id}/still/?t=${(start + end) / 2}`), DWELL_MS);
  signal.addEventListener("abort", stop);
  return element;
}
