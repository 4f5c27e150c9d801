/** The picture: a few stacked videos, of which one is on show while the next waits at its first frame. */

import { clamp } from "../model/spans.js";
import { byId, setText } from "../ui/dom.js";
import { VideoPart } from "./video-part.js";

/** The part on show and one on each side. A fixed number keeps memory the same for a case of any length. */
const MOST_REELS = 3;
/** Containers round their timestamps, so a seek to the very edge of a frame can show its neighbour. */
const FRAME_INSET = 1000;

const NO_PICTURE = {
  missing: "This part has no video. Its labels can still be played and edited.",
  preparing: "This part's video is being prepared.",
  ready: "The video could not be loaded. Play or seek to try again.",
};

export class Deck {
  #stage = byId("picture");
  #message = byId("no-picture");
  /** @type {Map<PlacedPart, VideoPart>} least recently used first */
  #videoParts = new Map();
  #clock;
  #part;

  /** @param {import("../model/clock.js").Clock} clock */
  constructor(clock) {
    this.#clock = clock;
    this.#part = clock.parts[0];
  }

  /** The video under the playhead, if there is one that works. */
  get videoPart() {
    const videoPart = this.#videoParts.get(this.#part);
    return videoPart?.failed ? undefined : videoPart;
  }

  /** Pauses on the frame at `time`. @param {number} time */
  show(time) {
    this.videoPart?.video.pause();
    this.#part = this.#clock.partAt(time);
    this.#load(time);
    this.#render();
  }

  /** Readies the frame at `time` out of sight, if it lies in another part. @param {number} time */
  cue(time) {
    const videoPart = this.#clock.partAt(time) !== this.#part && this.#load(time);
    // Other parts fetch only what a seek needs, but this one must be able to play at once.
    if (videoPart && videoPart.video.preload !== "auto") videoPart.video.preload = "auto";
  }

  /** Lets videos that failed be loaded afresh. */
  forgetFailures() {
    for (const [part, videoPart] of this.#videoParts) if (videoPart.failed) this.#release(part);
  }

  /** @param {number} time */
  #load(time) {
    const part = this.#clock.partAt(time);
    if (!part.video_url) return;
    const videoPart = this.#videoParts.get(part) ?? new VideoPart(part.video_url, () => this.#render());
    this.#videoParts.delete(part);
    this.#videoParts.set(part, videoPart);
    if (!videoPart.video.isConnected) this.#stage.prepend(videoPart.video);
    const frame = this.#clock.frameAt(time);
    videoPart.seek(clamp(time, frame.start + FRAME_INSET, frame.end - FRAME_INSET) - part.start);
    const spare = [...this.#videoParts.keys()].find((other) => other !== this.#part);
    if (spare && this.#videoParts.size > MOST_REELS) this.#release(spare);
    return videoPart;
  }

  /** @param {PlacedPart} part */
  #release(part) {
    this.#videoParts.get(part)?.release();
    this.#videoParts.delete(part);
  }

  #render() {
    const { videoPart } = this;
    const isWaiting = videoPart !== undefined && !videoPart.settled;
    this.#stage.ariaBusy = String(isWaiting);
    this.#message.hidden = videoPart !== undefined;
    setText(this.#message, videoPart ? "" : this.#part.video_fault || NO_PICTURE[this.#part.video_state]);
    // The last picture stays until the new one is there, so that a join does not flash black.
    if (!isWaiting)
      for (const other of this.#videoParts.values()) other.video.classList.toggle("on-show", other === videoPart);
  }
}
