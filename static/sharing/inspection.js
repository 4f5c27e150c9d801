/** A download can be confirmed only once its unchecked stretches have been played. */

import { SECOND } from "../editor/model/spans.js";

/** Browsers report what was played a little loosely. In seconds. */
const SLACK = 0.1;

export function watchInspection() {
  // On the document, because the player arrives only when the cutting has ended. Media events do not bubble.
  document.addEventListener("timeupdate", (event) => update(event.target), { capture: true });
  document.addEventListener("click", ({ target }) => {
    const video = target instanceof Element && target.matches("[data-watch]") && document.querySelector("video");
    if (!video) return;
    video.currentTime = update(video) ?? 0;
    video.play();
  });
}

/** Ticks off what has been seen. @param {EventTarget | null} video @returns {number | undefined} the first moment that has not */
function update(video) {
  const root = video instanceof HTMLVideoElement && video.closest("[data-inspection]");
  const confirm = root && root.querySelector("[data-confirm]");
  if (!confirm) return undefined;
  const unseen = [...root.querySelectorAll("li")].flatMap((stretch) => {
    const [start, end] = [Number(stretch.dataset.startUs) / SECOND, Number(stretch.dataset.endUs) / SECOND];
    const reached = playedUntil(video.played, start);
    const isSeen = reached > start && reached >= Math.min(end, video.duration) - SLACK;
    stretch.classList.toggle("seen", isSeen);
    return isSeen ? [] : [reached];
  });
  confirm.toggleAttribute("disabled", unseen.length > 0);
  return unseen[0];
}

/** How far playback has gone on from `start` without a break. @param {TimeRanges} played @param {number} start */
function playedUntil(played, start) {
  let reached = start;
  for (let index = 0; index < played.length; index++) {
    if (played.start(index) <= reached + SLACK) reached = Math.max(reached, played.end(index));
  }
  return reached;
}
