/** Plays stretches of cases in a `.screen`. The server says which pieces may be shown, and nothing else is. */

import { SECOND } from "../editor/model/spans.js";
import { Reel } from "../editor/player/reel.js";
import { el } from "../editor/ui/dom.js";
import { api } from "../web/api.js";

/** @typedef {{ start_us: number, end_us: number, url: string | null, reason: string | null }} Piece */

/** A timer, since a hidden tab gets no animation frames while its video plays on. */
const TICK_MS = 20;
const LONGEST_NOTICE_MS = 1500;

export class Screen {
  paused = false;
  #notice = el("p", { hidden: true });
  /** @type {Reel | null} */
  #reel = null;

  /** @param {Element} element */
  constructor(element) {
    element.append(this.#notice);
  }

  /** Ends when they have played, or when `signal` aborts. @param {HTMLElement[]} clips each with `data-case`, `data-start` and `data-end` @param {AbortSignal} signal */
  async play(clips, signal) {
    if (!clips.length) this.#say("Not in this case");
    try {
      for (const { dataset } of clips) {
        const url = `/api/cases/${dataset.case}/playlist/?start=${dataset.start}&end=${dataset.end}`;
        /** @type {{ pieces: Piece[] }} */
        const { pieces } = await api("GET", url, undefined, { signal });
        for (const piece of pieces) await (piece.url ? this.#show(piece, piece.url, signal) : this.#skip(piece, signal));
      }
    } catch (error) {
      if (!signal.aborted) this.#say(/** @type {Error} */ (error).message);
    }
  }

  /** Back to the still picture. */
  clear() {
    this.#reel?.release();
    this.#reel = null;
    this.#notice.hidden = true;
  }

  /** @param {Piece} piece @param {string} url @param {AbortSignal} signal */
  async #show(piece, url, signal) {
    const reel = new Reel(url, () => {});
    this.#notice.before(reel.video);
    reel.seek(piece.start_us);
    try {
      // A video begins at its first frame, which may be out of body, so it stays out of sight until it has sought.
      await until(() => reel.settled || reel.failed, signal);
      this.clear();
      this.#reel = reel;
      reel.video.classList.add("on-show");
      await until(() => {
        if (reel.failed) throw new Error("The video could not be played.");
        if (reel.video.ended || reel.position >= piece.end_us) return true;
        if (this.paused) reel.video.pause();
        else reel.play(1);
        return false;
      }, signal);
    } finally {
      if (reel === this.#reel) reel.video.pause();
      else reel.release();
    }
  }

  /** @param {Piece} piece @param {AbortSignal} signal */
  async #skip(piece, signal) {
    this.#say(piece.reason ?? "");
    const end = performance.now() + Math.min(((piece.end_us - piece.start_us) / SECOND) * 1000, LONGEST_NOTICE_MS);
    await until(() => !this.paused && performance.now() >= end, signal);
  }

  /** @param {string} text */
  #say(text) {
    Object.assign(this.#notice, { textContent: text, hidden: false });
  }
}

/** @param {() => boolean} condition @param {AbortSignal} signal */
async function until(condition, signal) {
  signal.throwIfAborted();
  while (!condition()) {
    await new Promise((resolve) => setTimeout(resolve, TICK_MS));
    signal.throwIfAborted();
  }
}
