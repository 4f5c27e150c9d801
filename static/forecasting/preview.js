/** Runs the closed loop for a moment, and shows its frames as they come, beside real clips. */

import { SECOND } from "../editor/model/spans.js";
import { byId, el, fill, setText } from "../editor/ui/dom.js";
import { clockTime, pathText, percent } from "../editor/ui/format.js";
import { Screen } from "../library/screen.js";
import { api } from "../web/api.js";
import { chance } from "./horizon.js";

const POLL_MS = 500;

const named = (/** @type {ForecastState} */ { path }) => pathText(path.split("."));

/** @param {string} caseUrl @returns {(time: number) => void} opens it */
export function mountPreview(caseUrl) {
  const dialog = byId("preview-dialog", HTMLDialogElement);
  let visit = new AbortController();
  dialog.addEventListener("close", () => {
    if (dialog.open) return; // opened again before this event arrived
    visit.abort();
    fill(byId("preview-clips"));
  });

  return (time) => {
    visit.abort();
    visit = new AbortController();
    const { signal } = visit;
    /** @param {string} id @returns {(error: Error) => void} */
    const explainIn = (id) => (error) => signal.aborted || setText(byId(id), error.message);
    setText(byId("preview-title"), `Preview from ${clockTime(time)}`);
    setText(byId("preview-status"), "Starting…");
    setText(byId("preview-step"), "Looking for similar moments…");
    byId("preview-picture").hidden = true;
    fill(byId("preview-frames"));
    dialog.showModal();
    generate(caseUrl, time, signal).catch(explainIn("preview-status"));
    api("GET", `${caseUrl}similar-clips/?at_us=${time}`, undefined, { signal }).then(
      (found) => showClips(found, signal),
      explainIn("preview-step"),
    );
  };
}

/** Closing the dialog leaves the job running: the first one also trains the generator. @param {string} caseUrl @param {number} time @param {AbortSignal} signal */
async function generate(caseUrl, time, signal) {
  /** @type {PreviewJob} */
  let job = await api("POST", `${caseUrl}preview/`, { at_us: time }, { signal });
  const strip = byId("preview-frames");
  for (;;) {
    for (const frame of job.result.frames?.slice(strip.childElementCount) ?? []) {
      const onclick = () => showFrame(frame);
      const picture = el("img", { src: frame.url, alt: "Generated," });
      strip.append(el("button", { type: "button", onclick }, picture, `+${frame.seconds} s`));
      showFrame(frame);
    }
    setText(byId("preview-status"), statusOf(job));
    if (job.state !== "queued" && job.state !== "running") return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await api("GET", `/api/jobs/${job.id}/`, undefined, { signal });
  }
}

/** @param {PreviewJob} job */
function statusOf({ state, message, progress, result: { forecaster } }) {
  if (state === "queued") return "Waiting for a worker…";
  if (state === "running") return `${message || "Starting"} · ${percent(progress)}`;
  if (!forecaster) return message || "Cancelled.";
  if (forecaster.kind === "labels") return `${forecaster.description}, so the pictures did not affect the decisions.`;
  return `${forecaster.description}. Each picture fed the next decision.`;
}

/** @param {PreviewFrame} frame */
function showFrame({ url, seconds, state }) {
  const caption = `In ${seconds} s: ${named(state)} (${chance(state.probability)})`;
  const figure = byId("preview-picture");
  fill(figure, el("img", { src: url, alt: "A generated picture" }), el("figcaption", {}, caption));
  figure.hidden = false;
}

/** @param {SimilarClips} found @param {AbortSignal} signal */
function showClips({ step, clips }, signal) {
  const none = step ? `No other imported or approved case has a clip of ${named(step)}.` : "No other step is known.";
  setText(
    byId("preview-step"),
    step && clips.length ? `Where ${named(step)}, the likeliest change, really came next:` : none,
  );
  const views = clips.map((clip) =>
    el(
      "figure",
      {},
      clip.has_video && player(clip, signal),
      el(
        "figcaption",
        {},
        el("a", { href: clip.page_url }, `${clip.case} at ${clockTime(clip.second * SECOND)}`),
        el("small", {}, `after ${named(clip.after)}`),
      ),
    ),
  );
  fill(byId("preview-clips"), ...views);
}

/** It plays the clip alone, as other pages do, so nothing hidden can be reached. @param {SimilarClips["clips"][number]} clip @param {AbortSignal} closed */
function player({ case: name, case_id, start, end }, closed) {
  const still = el("img", { src: `/api/cases/${case_id}/still/?t=${start}`, alt: "" });
  const element = el("button", { type: "button", className: "screen", title: `Play the clip of ${name}` }, still);
  Object.assign(element.dataset, { case: case_id, start, end });
  const screen = new Screen(element);
  let playing = new AbortController();
  element.addEventListener("click", () => {
    playing.abort();
    playing = new AbortController();
    screen.play([element], playing.signal);
  });
  closed.addEventListener("abort", () => {
    playing.abort();
    screen.clear();
  });
  return element;
}
