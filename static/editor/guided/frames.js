/** Single frames of the case, read in the browser from the videos that the player uses. */

import { Signal } from "../model/signal.js";
import { SECOND } from "../model/spans.js";
import { el } from "../ui/dom.js";

/** Each holds a connection, and a browser opens only six to one server. */
const DECODERS = 3;
const MOST_PICTURES = 96;
const WIDEST = 480;
const PATIENCE_MS = 20_000;

export class Frames {
  changed = new Signal();
  #clock;
  /** By the frame's start. Null is a frame that could not be read. @type {Map<number, OffscreenCanvas | null>} */
  #pictures = new Map();
  /** @type {Set<number>} */
  #reading = new Set();
  /** @type {number[][]} */
  #wanted = [];
  #idle = Array.from({ length: DECODERS }, () => el("video", { muted: true, playsInline: true, preload: "metadata" }));

  /** @param {import("../model/clock.js").Clock} clock */
  constructor(clock) {
    this.#clock = clock;
  }

  /** Undefined until it has been read, and null if it cannot be. @param {number} time */
  at(time) {
    return this.#pictures.get(this.#clock.frameAt(time).start);
  }

  /** Reads these in place of whatever was still to be read. @param {number[][]} batches of times, the urgent first */
  want(...batches) {
    this.#wanted = batches.map((times) => times.map((time) => this.#clock.frameAt(time).start).sort((a, b) => a - b));
    const kept = new Set(this.#wanted.flat());
    const spare = [...this.#pictures.keys()].filter((frame) => !kept.has(frame));
    for (const frame of spare.slice(0, Math.max(0, spare.length + kept.size - MOST_PICTURES)))
      this.#pictures.delete(frame);
    for (const video of this.#idle.splice(0)) this.#work(video);
  }

  /** Frees the decoders and the pictures, and forgets what failed. */
  release() {
    this.#pictures.clear();
    this.want();
  }

  /** @param {HTMLVideoElement} video */
  async #work(video) {
    for (let frame = this.#next(video); frame !== undefined; frame = this.#next(video)) {
      this.#reading.add(frame);
      const picture = await this.#read(video, frame).catch(() => unload(video));
      this.#reading.delete(frame);
      this.#pictures.set(frame, picture);
      this.changed.emit();
    }
    if (!this.#wanted.length) unload(video);
    this.#idle.push(video);
  }

  /** A decoder stays with its part for as long as it can, since opening another is slow. @param {HTMLVideoElement} video */
  #next(video) {
    const isDue = (/** @type {number} */ frame) => !this.#pictures.has(frame) && !this.#reading.has(frame);
    const due = this.#wanted.find((batch) => batch.some(isDue))?.filter(isDue);
    return due?.find((frame) => this.#clock.partAt(frame).video_url === video.getAttribute("src")) ?? due?.[0];
  }

  /** @param {HTMLVideoElement} video @param {number} frame */
  async #read(video, frame) {
    const part = this.#clock.partAt(frame);
    if (!part.video_url) return null;
    if (part.piece_us) return fetchFrame(part, frame);
    if (video.getAttribute("src") !== part.video_url) {
      video.src = part.video_url;
      await until(video, "loadedmetadata");
    }
    // The middle of a frame is safe from rounding.
    video.currentTime = ((frame + this.#clock.frameAt(frame).end) / 2 - part.start) / SECOND;
    await until(video, "seeked");
    if (video.readyState < HTMLMediaElement.HAVE_CURRENT_DATA) await until(video, "canplay");
    return shrunk(video, video.videoWidth, video.videoHeight);
  }
}

/** From the server, while the part's video is being prepared. @param {PlacedPart} part @param {number} frame */
async function fetchFrame({ frame_rate, start, video_url }, frame) {
  const image = el("img", { src: `${video_url}?frame=${Math.round(((frame - start) / SECOND) * (frame_rate ?? 0))}` });
  await image.decode();
  return shrunk(image, image.naturalWidth, image.naturalHeight);
}

/** @param {CanvasImageSource} source @param {number} width @param {number} height */
function shrunk(source, width, height) {
  const scale = Math.min(1, WIDEST / width);
  const picture = new OffscreenCanvas(Math.round(width * scale), Math.round(height * scale));
  picture.getContext("2d")?.drawImage(source, 0, 0, picture.width, picture.height);
  return picture;
}

/** @param {HTMLVideoElement} video @param {string} type of event */
function until(video, type) {
  const over = new AbortController();
  return new Promise((resolve, reject) => {
    const timer = setTimeout(reject, PATIENCE_MS);
    over.signal.onabort = () => clearTimeout(timer);
    video.addEventListener(type, resolve, { signal: over.signal });
    video.addEventListener("error", reject, { signal: over.signal });
  }).finally(() => over.abort());
}

/** @param {HTMLVideoElement} video */
function unload(video) {
  video.removeAttribute("src");
  video.load();
  return null;
}
