/**
 * Video outside the editor. The video element itself is never seen, since it starts at its first frame and runs on
 * past any end. Each frame is copied to a canvas only if it lies in the piece that the server allows, with its covers.
 */

import { SECOND } from "../editor/model/spans.js";
import { VideoPart } from "../editor/player/video-part.js";
import { el } from "../editor/ui/dom.js";

/** @typedef {{ box: { left: number, top: number, right: number, bottom: number }, start_us: number, end_us: number }} Cover */
/** @typedef {{ start_us: number, end_us: number, url: string, frame_rate: number, covers: Cover[] }} Footage */

/** A cover comes early and goes late. */
const REACH_US = SECOND;
/** How far a playing video's picture can be from its clock. */
const LEAD_MS = 50;

export class CoveredVideo extends VideoPart {
  canvas = el("canvas");
  isPainted = false;
  #footage;
  #onChange;

  /** @param {Footage} footage @param {() => void} onChange */
  constructor(footage, onChange) {
    super(footage, onChange);
    this.#footage = footage;
    this.#onChange = onChange;
    this.video.ariaHidden = "true";
    this.open();
    this.#followFrames();
  }

  release() {
    super.release();
    this.canvas.remove();
  }

  #followFrames() {
    this.video.requestVideoFrameCallback((_, frame) => {
      this.#followFrames();
      // Until it has played it cannot have run on, whatever WebKitGTK says, whose times include the decoder's delay.
      const latest = this.video.played.length ? Infinity : this.#footage.end_us - 1;
      const isDrawn = this.#paint(Math.min(Math.round(frame.mediaTime * SECOND), latest));
      if (this.isPainted || !isDrawn) return;
      this.isPainted = true;
      this.#onChange();
    });
  }

  /** The video may have moved on from the frame that it announced, so all up to its clock must be allowed. @param {number} announced */
  #paint(announced) {
    const { video, canvas } = this;
    const [began, position] = [performance.now(), this.position];
    const first = Math.min(announced, position);
    const rate = video.paused ? 0 : video.playbackRate;
    const last = () => Math.max(announced, position + (performance.now() - began + LEAD_MS) * 1000 * rate);
    const { start_us, end_us, frame_rate, covers } = this.#footage;
    const context = canvas.getContext("2d", { alpha: false });
    // The frame that is on show at the start may have begun before it.
    if (!context || first < start_us - SECOND / frame_rate || last() >= end_us) return false;

    const { videoWidth: width, videoHeight: height } = video;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.drawImage(video, 0, 0, width, height);
    // Asked again, since the page may have been held up while it drew.
    const reached = last();
    if (reached >= end_us) context.fillRect(0, 0, width, height);
    for (const { box, ...cover } of covers) {
      if (reached < cover.start_us - REACH_US || cover.end_us + REACH_US + LEAD_MS * 1000 * rate <= first) continue;
      const [left, top] = [Math.floor(box.left * width), Math.floor(box.top * height)];
      context.fillRect(left, top, Math.ceil(box.right * width) - left, Math.ceil(box.bottom * height) - top);
    }
    canvas.dataset.time = String(announced);
    return true;
  }
}
