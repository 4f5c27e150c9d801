/** Plays stretches of cases in a `.screen` that has no controls. */

import { Player } from "../editor/player/player.js";
import { Monitors } from "./player/monitors.js";
import { Programme } from "./player/programme.js";

export class Screen {
  #programme = new Programme(1);
  #monitors;
  #player;
  #paused = false;
  /** That of the clips which have yet to end. @type {AbortSignal | null} */
  #running = null;

  /** @param {Element} element */
  constructor(element) {
    this.#monitors = new Monitors(this.#programme, [element]);
    this.#player = new Player(this.#programme, this.#monitors);
  }

  get paused() {
    return this.#paused;
  }

  set paused(paused) {
    this.#paused = paused;
    this.#carryOn();
  }

  /**
   * Ends when they have played, or when `signal` aborts. The last picture stays.
   * @param {HTMLElement[]} clips each with `data-case`, `data-start` and `data-end` @param {AbortSignal} signal
   */
  async play(clips, signal) {
    if (signal.aborted) return;
    const player = this.#player;
    const ended = new AbortController();
    const listening = { signal: ended.signal };
    this.#programme.arrange(clips.map((element) => ({ element, clips: [element] })));
    this.#running = ended.signal;
    const isOver = () => signal.aborted || this.#running !== ended.signal || (player.isAtEnd && !player.playing);
    signal.addEventListener("abort", () => this.#running === ended.signal && player.pause(), listening);
    // The player stops while the page is hidden.
    document.addEventListener("visibilitychange", () => this.#carryOn(), listening);
    const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve, listening));
    player.seek(0);
    this.#carryOn();
    while (!isOver()) await Promise.race([player.changed.next(), aborted]);
    ended.abort();
  }

  /** Back to the still picture. */
  clear() {
    this.#running = null;
    this.#player.pause();
    this.#monitors.clear();
  }

  #carryOn() {
    if (this.#paused || document.hidden) this.#player.pause();
    else if (this.#running?.aborted === false && !this.#player.playing) this.#player.play();
  }
}
