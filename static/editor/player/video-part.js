/** One reel's video element. Times are microseconds within the reel. */

import { SECOND, clamp } from "../model/spans.js";
import { el } from "../ui/dom.js";

const END_SECONDS = 0.25;
const STUCK_MS = 1500;
const FRAME_INSET = 1000;

/**
 * Containers round their timestamps, so a seek to the very edge of a frame can show its neighbour.
 * @param {Span} frame @param {number} time
 */
export const wellInside = (frame, time) => clamp(time, frame.start + FRAME_INSET, frame.end - FRAME_INSET);

export class VideoPart {
  video = el("video", { muted: true, playsInline: true, preload: "metadata", disablePictureInPicture: true });
  /** The timestamp of the frame on screen. It trails `position` when the decoder cannot keep up. */
  presented = 0;
  /** @type {number | null} */
  #wanted = null;
  #stuckTimer = 0;
  #carryOn;

  /**
   * @param {{ url: string | null, isPiece?: boolean }} reel
   * @param {() => void} onChange called when a picture arrives or fails
   */
  constructor(reel, onChange) {
    this.reel = reel;
    this.#carryOn = () => {
      this.#seekIfFree();
      onChange();
    };
    for (const type of ["loadedmetadata", "canplay", "waiting", "seeked", "error"])
      this.video.addEventListener(type, this.#carryOn);
  }

  /** Nothing is asked of the server before this. */
  open() {
    if (this.reel.isPiece) this.video.preload = "auto";
    this.video.src = this.reel.url ?? "";
    this.#watchFrames();
  }

  get isOpen() {
    return this.video.hasAttribute("src");
  }

  /** Whether the server is at work on it. */
  get isConverting() {
    return this.reel.isPiece && this.isOpen && !this.failed && this.video.readyState < HTMLMediaElement.HAVE_METADATA;
  }

  get failed() {
    return this.video.error !== null;
  }

  /** Whether the picture is the one last asked for. */
  get settled() {
    return this.#wanted === null && !this.video.seeking && this.video.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA;
  }

  get position() {
    return Math.round(this.video.currentTime * SECOND);
  }

  /**
   * A seek under way is left to finish, so that scrubbing keeps showing pictures.
   * @param {number} time @param {Promise<void>} [after]
   */
  seek(time, after) {
    this.video.pause();
    this.#wanted = time;
    if (after) void after.then(this.#carryOn);
    else this.#seekIfFree();
  }

  /** @param {number} speed */
  play(speed) {
    if (this.video.playbackRate !== speed) this.video.playbackRate = speed;
    // The promise is rejected whenever a pause overtakes it. Real failures arrive as error events.
    if (this.video.paused) this.video.play().catch(() => {});
  }

  /** Frees the decoder and the connection now, not at the next garbage collection. */
  release() {
    this.video.removeAttribute("src");
    this.video.load();
    this.video.remove();
  }

  #seekIfFree() {
    if (this.#wanted === null || this.video.seeking || this.video.readyState < HTMLMediaElement.HAVE_METADATA) return;
    if (Math.abs(this.position - this.#wanted) > 1) this.#moveTo(this.#wanted);
    this.presented = this.#wanted;
    this.#wanted = null;
  }

  /** WebKit may never finish a seek that begins as the video ends, so it then starts afresh. @param {number} time */
  #moveTo(time) {
    const { video } = this;
    const isAtEnd = video.currentTime > Math.max(0, video.duration - END_SECONDS);
    video.currentTime = time / SECOND;
    clearTimeout(this.#stuckTimer);
    if (!isAtEnd) return;
    this.#stuckTimer = setTimeout(() => {
      if (!video.seeking) return;
      this.#wanted ??= time;
      video.load();
    }, STUCK_MS);
  }

  #watchFrames() {
    this.video.requestVideoFrameCallback((_, frame) => {
      if (!this.video.paused) this.presented = Math.round(frame.mediaTime * SECOND);
      this.#watchFrames();
    });
  }
}
