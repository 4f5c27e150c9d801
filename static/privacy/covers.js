/** Black rectangles over the text in a video that plays outside the editor. */

/** @typedef {{ box: { left: number, top: number, right: number, bottom: number }, start_us: number, end_us: number }} Cover */

const SVG = "http://www.w3.org/2000/svg";
/** A cover comes early and goes late, since a busy page may fall behind its video. */
const REACH_US = 1_000_000;

export class Covers {
  element = document.createElementNS(SVG, "svg");
  #path = this.element.appendChild(document.createElementNS(SVG, "path"));

  /** @param {HTMLVideoElement} video @param {Cover[]} covers @param {number} time in the video, in microseconds */
  draw({ videoWidth: width, videoHeight: height }, covers, time) {
    // With the video's own shape, this is fitted into the screen just as the video is.
    this.element.setAttribute("viewBox", `0 0 ${width} ${height}`);
    const outlines = covers
      .filter((cover) => cover.start_us - REACH_US <= time && time < cover.end_us + REACH_US)
      .map(
        ({ box }) =>
          `M${box.left * width} ${box.top * height}H${box.right * width}V${box.bottom * height}H${box.left * width}z`,
      );
    this.#path.setAttribute("d", outlines.join(""));
  }

  clear() {
    this.#path.removeAttribute("d");
  }
}
