/** One `.screen`: the reel on show, those that wait on each side of it, and a notice where there is no picture. */

import { wellInside } from "../../editor/player/video-part.js";
import { el, setBusy, setText } from "../../editor/ui/dom.js";
import { CoveredVideo } from "../../privacy/covered-video.js";
import { frameOf, originOf } from "./programme.js";

/** @import { Reel } from "./programme.js" */

const MOST_VIDEOS = 3;
/** @type {Reel} */
const NOTHING = { start: 0, end: 0 };

/** The same for reels that show the same. @param {Reel} reel */
export const keyOf = ({ footage, notice }) => JSON.stringify([footage, notice]);

export class Monitor {
  reel = NOTHING;
  #element;
  #key = "";
  #notice = el("p", { hidden: true });
  /** Least recently used first. @type {Map<string, CoveredVideo>} */
  #videos = new Map();

  /** @param {Element} element */
  constructor(element) {
    this.#element = element;
    element.append(this.#notice);
  }

  /** The one on show, if it works. */
  get video() {
    const video = this.#videos.get(this.#key);
    return video?.failed ? undefined : video;
  }

  get settled() {
    return Boolean(this.reel.footage ?? this.reel.notice) && (this.video?.settled ?? true);
  }

  /** On the programme's clock. */
  get shownTime() {
    const { reel, video } = this;
    return video && (video.video.ended ? reel.end : Math.min(originOf(reel) + video.position, reel.end));
  }

  /** @param {Reel} reel @param {number} time */
  show(reel, time) {
    this.pause();
    [this.reel, this.#key] = [reel, keyOf(reel)];
    this.#load(reel, time);
    this.#render();
  }

  /** @param {Reel} reel @param {number} time */
  cue(reel, time) {
    if (keyOf(reel) !== this.#key) this.#load(reel, time);
  }

  pause() {
    this.video?.video.pause();
  }

  forgetFailures() {
    this.#release((video) => video.failed);
  }

  /** Back to whatever the screen holds beneath. */
  clear() {
    this.#release(() => true);
    this.show(NOTHING, 0);
  }

  /** @param {Reel} reel @param {number} time */
  #load(reel, time) {
    if (!reel.footage) return;
    const key = keyOf(reel);
    const video = this.#videos.get(key) ?? new CoveredVideo(reel.footage, () => this.#render());
    this.#videos.delete(key);
    this.#videos.set(key, video);
    if (!video.canvas.isConnected) this.#notice.before(video.video, video.canvas);
    video.seek(wellInside(frameOf(reel, time), time) - originOf(reel));
    const isSpare = (/** @type {CoveredVideo} */ other) =>
      other !== video && other !== this.video && !other.canvas.classList.contains("on-show");
    this.#release((other) => this.#videos.size > MOST_VIDEOS && isSpare(other));
  }

  /** @param {(video: CoveredVideo) => boolean} isChosen */
  #release(isChosen) {
    for (const [key, video] of this.#videos) {
      if (!isChosen(video)) continue;
      video.release();
      this.#videos.delete(key);
    }
  }

  #render() {
    const { reel, video } = this;
    const notice = reel.footage && !video ? "The video could not be played." : reel.notice;
    const isReady = video ? video.settled && video.isPainted : notice !== undefined;
    const isWaiting = !isReady && reel !== NOTHING;
    setBusy(this.#element, isWaiting);
    // The last picture or notice stays until the new one is there, so that a join does not flash.
    if (isWaiting) return;
    this.#notice.hidden = !notice;
    setText(this.#notice, notice ?? "");
    for (const other of this.#videos.values()) other.canvas.classList.toggle("on-show", other === video);
  }
}
