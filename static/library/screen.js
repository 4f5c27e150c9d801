/** Plays stretches of cases in a `.screen`. The server says which pieces may be shown, and nothing else is. */

import { SECOND } from "../editor/model/spans.js";
import { VideoPart } from "../editor/player/video-part.js";
import { el } from "../editor/ui/dom.js";
import { Covers } from "../privacy/covers.js";
import { api } from "../web/api.js";

/** @typedef {{ start_us: number, end_us: number, url: string | null, reason: string | null, covers: Cover[] }} Piece */
/** @typedef {import("../editor/player/reels.js").Reel} Reel */
/** @typedef {import("../privacy/covers.js").Cover} Cover */

/** A timer, since a hidden tab gets no animation frames while its video plays on. */
const TICK_MS = 20;
const LONGEST_NOTICE_MS = 1500;

export class Screen {
  paused = false;
  #notice = el("p", { hidden: true });
  #covers = new Covers();
  /** @type {VideoPart | null} */
  #videoPart = null;

  /** @param {Element} element */
  constructor(element) {
    element.append(this.#covers.element, this.#notice);
  }

  /** Ends when they have played, or when `signal` aborts. @param {HTMLElement[]} clips each with `data-case`, `data-start` and `data-end` @param {AbortSignal} signal */
  async play(clips, signal) {
    if (!clips.length) this.#say("Not in this case");
    try {
      for (const { dataset } of clips) {
        const url = `/api/cases/${dataset.case}/playlist/?start=${dataset.start}&end=${dataset.end}`;
        /** @type {{ pieces: Piece[] }} */
        const { pieces } = await api("GET", url, undefined, { signal });
        for (const piece of pieces)
          await (piece.url ? this.#show(piece, piece.url, signal) : this.#skip(piece, signal));
      }
    } catch (error) {
      if (!signal.aborted) this.#say(/** @type {Error} */ (error).message);
    }
  }

  /** Back to the still picture. */
  clear() {
    this.#videoPart?.release();
    this.#videoPart = null;
    this.#covers.clear();
    this.#notice.hidden = true;
  }

  /** @param {Piece} piece @param {string} url @param {AbortSignal} signal */
  async #show(piece, url, signal) {
    const videoPart = new VideoPart(/** @type {Reel} */ ({ url, isPiece: false }), () => {});
    videoPart.open();
    this.#covers.element.before(videoPart.video);
    videoPart.seek(piece.start_us);
    try {
      // A video begins at its first frame, which may be out of body, so it stays out of sight until it has sought.
      await until(() => videoPart.settled || videoPart.failed, signal);
      this.clear();
      this.#videoPart = videoPart;
      videoPart.video.classList.add("on-show");
      await until(() => {
        if (videoPart.failed) throw new Error("The video could not be played.");
        this.#covers.draw(videoPart.video, piece.covers, videoPart.position);
        if (videoPart.video.ended || videoPart.position >= piece.end_us) return true;
        if (this.paused) videoPart.video.pause();
        else videoPart.play(1);
        return false;
      }, signal);
    } finally {
      if (videoPart === this.#videoPart) videoPart.video.pause();
      else videoPart.release();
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
