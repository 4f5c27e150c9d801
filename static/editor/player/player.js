/** One playhead over many videos: a case's parts in the editor, and clips in the library. */

import { Observable, Signal } from "../model/signal.js";
import { SECOND, clamp, contains } from "../model/spans.js";
import { Watched } from "../model/watched.js";

/** @typedef {{ duration: number, frameAt(time: number): Span }} Frames */

/**
 * What shows the playhead's picture.
 * @typedef {object} Display
 * @property {Span & { isPiece?: boolean }} reel the stretch around the playhead that plays without a change of video
 * @property {boolean} settled whether the picture is the one last asked for
 * @property {number | undefined} shownTime how far the video has played, if there is video
 * @property {(time: number, travel: number) => number} travelled where a playhead that no video leads gets to
 * @property {(time: number) => void} show pauses on that frame
 * @property {(time: number) => void} cue readies that frame out of sight
 * @property {(speed: number) => void} play
 * @property {() => void} forgetFailures
 */

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
/** How long before a join, in waiting time, the reel beyond it starts to load. */
const CUE_AHEAD = 5 * SECOND;
const LONGEST_TICK_MS = 500;
const MOST_HASTE = 3;

/** @param {number} speed @param {number} steps */
const stepFrom = (speed, steps) => SPEEDS[clamp(SPEEDS.indexOf(speed) + steps, 0, SPEEDS.length - 1)];

export class Player {
  changed = new Signal();
  watched = new Watched();
  /** The last step of the video's own forward playing. */
  played = new Observable({ start: 0, end: 0 });
  time = 0;
  speed = 1;
  /** @type {-1 | 0 | 1} */
  direction = 0;
  /** @type {Span | null} */
  loop = null;
  /** @type {((time: number) => number) | null} */
  #pace = null;
  /** How many speeds above the pace the person has asked for. */
  #haste = 0;
  #clock;
  #deck;
  #lastTick = 0;
  #tickRequest = 0;
  /** A hidden page gets no animation frames, so the playhead could not follow the video. */
  #pauseIfHidden = () => document.hidden && this.pause();

  /** @param {Frames} clock @param {Display} deck */
  constructor(clock, deck) {
    this.#clock = clock;
    this.#deck = deck;
  }

  get playing() {
    return this.direction !== 0;
  }

  get isAtEnd() {
    return this.#clock.frameAt(this.time).end === this.#clock.duration;
  }

  /** Where an edit at the playhead goes: during playback, the start of the frame on show. */
  get cut() {
    return this.playing ? this.#clock.frameAt(this.time).start : this.time;
  }

  /** @param {number} time */
  seek(time) {
    if (this.loop && !contains(this.loop, time)) this.loop = null;
    this.#deck.forgetFailures();
    this.#jump(time);
  }

  /** Seeks to the start of the frame that holds `time`. @param {number} time */
  seekFrame(time) {
    this.seek(this.#clock.frameAt(time).start);
  }

  /** @param {-1 | 1} direction */
  step(direction) {
    this.pause();
    const frame = this.#clock.frameAt(this.time);
    this.seekFrame(direction > 0 ? frame.end : frame.start - 1);
  }

  /** @param {-1 | 1} direction */
  play(direction = 1) {
    this.direction = direction;
    this.seek(this.isAtEnd && direction > 0 && !this.loop ? 0 : this.time);
    this.#lastTick = performance.now();
    document.addEventListener("visibilitychange", this.#pauseIfHidden);
    this.#requestTick();
  }

  /** Stops on a whole frame and shows exactly that frame. */
  pause() {
    if (!this.playing) return;
    const time = this.loop ? Math.max(this.cut, this.loop.start) : this.cut;
    this.direction = 0;
    document.removeEventListener("visibilitychange", this.#pauseIfHidden);
    cancelAnimationFrame(this.#tickRequest);
    this.#jump(time);
  }

  /**
   * J and L: the first press plays in that direction, and each further one doubles the speed.
   * @param {-1 | 1} direction
   */
  shuttle(direction) {
    if (this.direction === direction) return this.changeSpeed(1);
    this.speed = 1;
    this.play(direction);
  }

  /** @param {-1 | 1} step */
  changeSpeed(step) {
    if (this.#pace) this.#haste = clamp(this.#haste + step, -MOST_HASTE, MOST_HASTE);
    this.speed = stepFrom(this.speed, step);
    this.changed.emit();
  }

  /** Has forward playback choose its own speed, except in a loop. @param {((time: number) => number) | null} pace */
  setPace(pace) {
    this.#pace = pace;
    this.#haste = 0;
    this.speed = 1;
    this.changed.emit();
  }

  /** @param {Span | null} span */
  setLoop(span) {
    this.loop = span;
    if (!span) return this.changed.emit();
    this.#jump(span.start);
    this.play();
  }

  /** @param {number} time */
  #jump(time) {
    this.time = time < this.#clock.duration ? Math.max(0, Math.round(time)) : this.#clock.frameAt(time).start;
    this.#deck.show(this.time);
    this.#moved();
  }

  #moved() {
    const { start, end, isPiece } = this.#deck.reel;
    const reach = CUE_AHEAD * (this.playing ? Math.max(1, this.speed) : 1);
    // A piece has to be converted first, so it is cued only in the direction that the playhead is likely to take.
    const isBehindDue = this.direction < 0 || (!this.playing && !isPiece);
    const isAheadDue = this.direction >= 0 || !isPiece;
    if (isAheadDue && end - this.time < reach) this.#deck.cue(end);
    if (isBehindDue && this.time - start < reach) this.#deck.cue(start - 1);
    this.changed.emit();
  }

  #requestTick() {
    cancelAnimationFrame(this.#tickRequest);
    this.#tickRequest = requestAnimationFrame(() => this.#tick());
  }

  /** Forwards, the video leads and the playhead follows. Backwards or without video, the playhead leads. */
  #tick() {
    this.#requestTick();
    const deck = this.#deck;
    if (!deck.settled) return;
    const now = performance.now();
    const elapsed = Math.min(now - this.#lastTick, LONGEST_TICK_MS) * 1000;
    this.#lastTick = now;

    const shown = this.direction > 0 ? deck.shownTime : undefined;
    const isLed = shown !== undefined;
    const travel = Math.round(elapsed * this.speed * this.direction);
    const time = isLed ? Math.max(this.time, shown) : deck.travelled(this.time, travel);
    if (isLed) {
      this.played.value = { start: this.time, end: time };
      this.watched.record(this.played.value, this.speed);
    }
    if (this.#pace && this.direction > 0 && !this.loop) this.speed = stepFrom(this.#pace(time), this.#haste);
    if (this.loop && !contains(this.loop, time)) {
      this.#jump(this.direction > 0 ? this.loop.start : this.loop.end - 1);
    } else if (time < 0 || time >= this.#clock.duration) {
      this.time = time;
      this.pause();
    } else if (isLed && time < deck.reel.end) {
      deck.play(this.speed);
      this.time = time;
      this.#moved();
    } else {
      this.#jump(time);
      // The next reel was cued, so it can start without waiting for another tick.
      if (isLed && deck.settled) deck.play(this.speed);
    }
  }
}
