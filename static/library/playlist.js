/** Plays a `data-playlist`'s steps in turn. With two screens, a step starts on both at once and ends when both have. */

import { Screen } from "./screen.js";

/** @param {Element} root */
export function mountPlaylist(root) {
  const screens = [...root.querySelectorAll(".screen")].map((element) => new Screen(element));
  const steps = [...root.querySelectorAll("[data-step]")];
  const toggle = root.querySelector("[data-toggle]");
  /** @type {AbortController | null} */
  let running = null;

  /** @param {boolean} paused */
  function setPaused(paused) {
    for (const screen of screens) screen.paused = paused;
    if (toggle) toggle.textContent = paused ? "Play" : "Pause";
  }

  /** @param {number} first */
  async function playFrom(first) {
    running?.abort();
    const { signal } = (running = new AbortController());
    setPaused(false);
    for (const step of steps.slice(first)) {
      for (const each of steps) each.ariaCurrent = String(each === step);
      const clips = [...step.querySelectorAll("span")].filter(({ dataset }) => dataset.case);
      const on = (/** @type {number} */ index) => clips.filter(({ dataset }) => Number(dataset.screen ?? 0) === index);
      await Promise.all(screens.map((screen, index) => screen.play(on(index), signal)));
      if (signal.aborted) return;
    }
    running = null;
    setPaused(true);
  }

  toggle?.addEventListener("click", () => (running ? setPaused(!screens[0].paused) : playFrom(0)));
  steps.forEach((step, index) => step.addEventListener("click", () => playFrom(index)));
}
