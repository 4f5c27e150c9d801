/**
 * Steps laid end to end on one clock. A step has clips for each screen, which start together, and lasts as long as
 * the longest screen's.
 */

import { frameIn } from "../../editor/model/clock.js";
import { Signal } from "../../editor/model/signal.js";
import { clamp, indexFrom, spanAt } from "../../editor/model/spans.js";
import { Clip } from "./clip.js";

/** @import { Footage } from "../../privacy/covered-video.js" */
/** @typedef {Span & { clip: Clip, element: HTMLElement }} Showing */
/** @typedef {Span & { element: HTMLElement, screens: Showing[][] }} Step */
/**
 * What one screen shows for a while: `footage`, or else a `notice`. It has neither while the server is being asked.
 * @typedef {Span & { clip?: Clip, footage?: Footage, notice?: string }} Reel
 */

export class Programme {
  /** The server has said what may be shown of a clip. */
  answered = new Signal();
  /** @type {Step[]} */
  steps = [];
  duration = 0;
  /** Kept, so that a new order need not wait for the server. @type {Map<string, Clip>} */
  #clips = new Map();

  /** @param {number} screenCount */
  constructor(screenCount) {
    this.screens = Array.from({ length: screenCount }, (_, index) => index);
  }

  /** @param {{ element: HTMLElement, clips: HTMLElement[] }[]} steps each clip with `data-case`, `data-start`, `data-end` and perhaps `data-screen` */
  arrange(steps) {
    this.duration = 0;
    this.steps = steps.map(({ element, clips }) => {
      const start = this.duration;
      const screens = this.screens.map((screen) => {
        const own = clips.filter(({ dataset }) => Number(dataset.screen ?? 0) === screen);
        return this.#inTurn(own, start);
      });
      this.duration = Math.max(...screens.map((showings) => showings.at(-1)?.end ?? start));
      return { element, screens, start, end: this.duration };
    });
  }

  /** @param {number} time */
  stepAt(time) {
    return this.steps[Math.min(indexFrom(this.steps, time), this.steps.length - 1)];
  }

  /** @param {number} screen @param {number} time @returns {Reel} */
  reelAt(screen, time) {
    const step = this.stepAt(time);
    const moment = clamp(time, 0, this.duration - 1);
    const showings = step.screens[screen];
    const showing = spanAt(showings, moment);
    if (!showing) {
      const notice = showings.length ? "This case has finished the step" : "Not in this case";
      return { start: showings.at(-1)?.end ?? step.start, end: step.end, notice };
    }
    const { clip } = showing;
    let { start } = showing;
    for (const piece of clip.pieces ?? []) {
      const end = Math.min(start + piece.end_us - piece.start_us, showing.end);
      if (moment < end)
        return { start, end, clip, ...(piece.url === null ? { notice: piece.reason } : { footage: piece }) };
      start = end;
    }
    return { start, end: showing.end, clip, notice: clip.pieces ? "No video" : undefined };
  }

  /** What every screen shows at a moment. @param {number} time */
  reelsAt(time) {
    return this.screens.map((screen) => this.reelAt(screen, time));
  }

  /** Of the first screen that has video, cut short where any screen changes. @param {number} time @returns {Span} */
  frameAt(time) {
    const moment = clamp(time, 0, this.duration - 1);
    const reels = this.reelsAt(moment);
    return shared([frameOf(reels.find(({ footage }) => footage) ?? reels[0], moment), ...reels]);
  }

  /** @param {HTMLElement[]} elements @param {number} end @returns {Showing[]} */
  #inTurn(elements, end) {
    return elements.map((element) => {
      const { dataset } = element;
      const key = [dataset.case, dataset.start, dataset.end].join();
      const clip = this.#clips.get(key) ?? new Clip(dataset, () => this.answered.emit());
      this.#clips.set(key, clip);
      return { clip, element, start: end, end: (end += clip.duration) };
    });
  }
}

/** Where the first frame of a reel's video would come. @param {Reel} reel */
export const originOf = ({ start, footage }) => start - (footage?.start_us ?? 0);

/** @param {Reel} reel @param {number} time */
export const frameOf = (reel, time) =>
  shared([frameIn({ start: originOf(reel), end: Infinity }, reel.footage?.frame_rate ?? null, time), reel]);

/** The time that they have in common. @param {Span[]} spans @returns {Span} */
export const shared = (spans) => ({
  start: Math.max(...spans.map(({ start }) => start)),
  end: Math.min(...spans.map(({ end }) => end)),
});
