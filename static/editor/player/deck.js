/** The picture: a few stacked videos, of which one is on show while the next waits at its first frame. */

import { byId, painted, setBusy, setText } from "../ui/dom.js";
import { reelAt } from "./reels.js";
import { VideoPart, wellInside } from "./video-part.js";

/** @import { Reel } from "./reels.js" */

/** The reel on show and one on each side. A fixed number keeps memory the same for a case of any length. */
const MOST_REELS = 3;
/** The server finishes a piece that nobody waits for any more, so scrubbing must not ask for all that it passes. */
const MOST_CONVERSIONS = 2;

const NO_PICTURE = {
  missing: "This part has no video. Its labels can still be played and edited.",
  preparing: "This part's video is being prepared.",
  ready: "The video could not be loaded. Play or seek to try again.",
};

export class Deck {
  /** The one under the playhead. */
  reel;
  #stage = byId("picture");
  #message = byId("no-picture");
  /** By address, least recently used first. @type {Map<Reel["url"], VideoPart>} */
  #videoParts = new Map();
  #clock;
  /** What a seek waits for. @type {Promise<void> | undefined} */
  #hold;

  /** @param {import("../model/clock.js").Clock} clock */
  constructor(clock) {
    this.#clock = clock;
    this.reel = reelAt(clock, 0);
  }

  /** The video under the playhead, if there is one that works. */
  get videoPart() {
    const videoPart = this.#videoParts.get(this.reel.url);
    return videoPart?.failed ? undefined : videoPart;
  }

  get settled() {
    return this.videoPart?.settled ?? true;
  }

  /** The video's own clock, but never past the frame that is on screen. */
  get shownTime() {
    const { videoPart } = this;
    if (!videoPart) return undefined;
    const { start, end } = this.reel;
    if (videoPart.video.ended || start + videoPart.position >= end) return end;
    const frame = this.#clock.frameAt(this.#clock.nearestCut(start + videoPart.presented));
    return Math.min(start + videoPart.position, frame.end - 1);
  }

  /** @param {number} time @param {number} travel */
  travelled(time, travel) {
    return time + travel;
  }

  /** @param {number} speed */
  play(speed) {
    this.videoPart?.play(speed);
  }

  /** Pauses on the frame at `time`. @param {number} time */
  show(time) {
    this.videoPart?.video.pause();
    this.reel = reelAt(this.#clock, time);
    this.#release((videoPart) => !videoPart.isOpen);
    this.#load(this.reel, time);
    this.#render();
  }

  /** Readies the frame at `time` out of sight, if it lies in another reel. @param {number} time */
  cue(time) {
    const reel = reelAt(this.#clock, time);
    const videoPart = reel.url !== this.reel.url && this.#load(reel, time);
    // Other reels fetch only what a seek needs, but this one must be able to play at once.
    if (videoPart && videoPart.video.preload !== "auto") videoPart.video.preload = "auto";
  }

  /** Decoding takes every core, so a seek that comes with an edit waits until the edit has been painted. */
  holdUntilPainted() {
    this.#hold ??= painted().then(() => (this.#hold = undefined));
  }

  /** Lets videos that failed be loaded afresh. */
  forgetFailures() {
    this.#release((videoPart) => videoPart.failed);
  }

  /** @param {Reel} reel @param {number} time */
  #load(reel, time) {
    if (!reel.url) return;
    const videoPart = this.#videoParts.get(reel.url) ?? new VideoPart(reel, () => this.#changed());
    this.#videoParts.delete(reel.url);
    this.#videoParts.set(reel.url, videoPart);
    if (!videoPart.video.isConnected) this.#stage.prepend(videoPart.video);
    videoPart.seek(wellInside(this.#clock.frameAt(time), time) - reel.start, this.#hold);
    this.#openWhatIsDue();
    this.#release((other) => this.#videoParts.size > MOST_REELS && other !== videoPart && this.#isSpare(other));
    return videoPart;
  }

  /** A piece that is only cued waits until the server has nothing else to do for this page. */
  #openWhatIsDue() {
    const all = [...this.#videoParts.values()];
    for (const videoPart of [this.videoPart, ...all]) {
      if (!videoPart || videoPart.isOpen) continue;
      const most = videoPart === this.videoPart ? MOST_CONVERSIONS : 1;
      if (!videoPart.reel.isPiece || all.filter((each) => each.isConverting).length < most) videoPart.open();
    }
  }

  /** @param {VideoPart} videoPart */
  #isSpare({ isConverting, reel, video }) {
    return reel.url !== this.reel.url && !isConverting && !video.classList.contains("on-show");
  }

  /** @param {(videoPart: VideoPart) => boolean} isChosen */
  #release(isChosen) {
    for (const [url, videoPart] of this.#videoParts) {
      if (!isChosen(videoPart)) continue;
      videoPart.release();
      this.#videoParts.delete(url);
    }
  }

  #changed() {
    this.#openWhatIsDue();
    this.#render();
  }

  #render() {
    const { videoPart } = this;
    const { part, url } = this.reel;
    const isWaiting = videoPart !== undefined && !videoPart.settled;
    setBusy(this.#stage, isWaiting);
    this.#message.toggleAttribute("hidden", videoPart !== undefined);
    setText(this.#message, videoPart ? "" : part.video_fault || NO_PICTURE[url ? "ready" : part.video_state]);
    // The last picture stays until the new one is there, so that a join does not flash black.
    if (!isWaiting)
      for (const other of this.#videoParts.values()) other.video.classList.toggle("on-show", other === videoPart);
  }
}
