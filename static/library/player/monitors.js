/** Shows a programme on its screens, and keeps their videos in step. It is the player's `Display`. */

import { SECOND, clamp, lengthOf } from "../../editor/model/spans.js";
import { Monitor, keyOf } from "./monitor.js";
import { shared } from "./programme.js";

/** A video that is further ahead of the other than this, in waiting time, lets it catch up. */
const MOST_DRIFT = SECOND / 5;
/** Where no screen has a picture, playback hurries so as to take no longer than this. */
const LONGEST_NOTICE = 1.5 * SECOND;

export class Monitors {
  #programme;
  #monitors;
  /** Where the playhead was last seen. Null while nothing is shown. @type {number | null} */
  #time = null;

  /** @param {import("./programme.js").Programme} programme @param {Element[]} elements */
  constructor(programme, elements) {
    this.#programme = programme;
    this.#monitors = elements.map((element) => new Monitor(element));
    programme.answered.listen(() => {
      if (this.#time === null) return;
      const reels = programme.reelsAt(this.#time);
      const isShown = this.#monitors.every(
        ({ reel }, screen) => keyOf(reel) === keyOf(reels[screen]) && reel.end === reels[screen].end,
      );
      if (!isShown) this.show(this.#time);
    });
  }

  get reel() {
    return shared(this.#monitors.map(({ reel }) => reel));
  }

  get settled() {
    return this.#monitors.every(({ settled }) => settled);
  }

  /** That of the video which is furthest behind. */
  get shownTime() {
    const times = this.#monitors.flatMap(({ shownTime }) => shownTime ?? []);
    return times.length ? Math.min(...times, this.reel.end) : undefined;
  }

  /** @param {number} time @param {number} travel */
  travelled(time, travel) {
    if (this.#monitors.some(({ video }) => video)) return time + travel;
    const { reel } = this;
    const hurry = Math.max(1, lengthOf(reel) / LONGEST_NOTICE);
    return clamp(Math.round(time + travel * hurry), reel.start - 1, reel.end);
  }

  /** @param {number} time */
  show(time) {
    this.#time = time;
    this.#reelsAt(time).forEach((reel, screen) => this.#monitors[screen].show(reel, time));
  }

  /** @param {number} time */
  cue(time) {
    if (time < 0 || time >= this.#programme.duration) return;
    this.#reelsAt(time).forEach((reel, screen) => this.#monitors[screen].cue(reel, time));
  }

  /** @param {number} speed */
  play(speed) {
    const time = Math.min(this.shownTime ?? this.#time ?? 0, this.reel.end - 1);
    this.#time = Math.max(time, this.reel.start);
    for (const { reel } of this.#monitors) void reel.clip?.renew();
    // Buffered video would play on without the server, so it waits once an answer has expired.
    if (this.#monitors.some(({ reel }) => reel.clip?.pieces === null)) return this.show(this.#time);
    for (const monitor of this.#monitors) {
      if ((monitor.shownTime ?? time) - time > MOST_DRIFT * Math.max(1, speed)) monitor.pause();
      else monitor.video?.play(speed);
    }
  }

  forgetFailures() {
    for (const monitor of this.#monitors) {
      monitor.forgetFailures();
      monitor.reel.clip?.forgetFailure();
    }
  }

  clear() {
    this.#time = null;
    for (const monitor of this.#monitors) monitor.clear();
  }

  /** By an answer that is still good. @param {number} time */
  #reelsAt(time) {
    for (const { clip } of this.#programme.reelsAt(time)) void clip?.renew();
    return this.#programme.reelsAt(time);
  }
}
