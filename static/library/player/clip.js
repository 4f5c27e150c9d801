/** A stretch of a case, and the server's word on which pieces of it may be shown. */

import { SECOND } from "../../editor/model/spans.js";
import { api } from "../../web/api.js";

/** @import { Footage } from "../../privacy/covered-video.js" */
/** @typedef {{ start_us: number, end_us: number, url: null, reason: string }} Blank */

/** Somebody may hide a stretch while a page is open, so an answer is renewed while it is in use, and then expires. */
const RENEW_MS = 5_000;
const EXPIRE_MS = 10_000;

export class Clip {
  /** One after another, in part time. @type {(Footage | Blank)[] | null} */
  pieces = null;
  #answeredAt = -Infinity;
  #hasFailed = false;
  #isAsking = false;
  #url;
  #onAnswer;

  /** @param {DOMStringMap} data its `case`, `start` and `end`, in seconds @param {() => void} onAnswer */
  constructor({ case: id, start, end }, onAnswer) {
    /** In case time. */
    this.start = Math.round(Number(start) * SECOND);
    this.duration = Math.round(Number(end) * SECOND) - this.start;
    this.#url = `/api/cases/${id}/playlist/?start=${start}&end=${end}`;
    this.#onAnswer = onAnswer;
  }

  /** Asks the server if that is due. The pieces are null until it answers, unless the last answer is still good. */
  async renew() {
    const age = performance.now() - this.#answeredAt;
    if (age > EXPIRE_MS) this.pieces = null;
    if (age < RENEW_MS || this.#isAsking) return;
    this.#isAsking = true;
    try {
      this.pieces = (await api("GET", this.#url)).pieces;
      this.#hasFailed = false;
    } catch (error) {
      this.pieces = [{ start_us: 0, end_us: this.duration, url: null, reason: /** @type {Error} */ (error).message }];
      this.#hasFailed = true;
    }
    this.#isAsking = false;
    this.#answeredAt = performance.now();
    this.#onAnswer();
  }

  forgetFailure() {
    if (this.#hasFailed) this.#answeredAt = -Infinity;
  }
}
