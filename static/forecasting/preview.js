/** Shows the likeliest next steps from a moment: each drawn into this patient's picture, beside real clips of it. */

import { byId, el, fill, setText } from "../editor/ui/dom.js";
import { clockTime, pathText, percent } from "../editor/ui/format.js";
import { api } from "../web/api.js";
import { clipView } from "./precedents.js";
import { chance } from "./words.js";

const POLL_MS = 500;

/** @param {string} caseUrl @returns {(time: number, asItLooked: boolean) => void} opens it */
export function mountPreview(caseUrl) {
  const dialog = byId("preview-dialog", HTMLDialogElement);
  /** @type {Visit | undefined} */
  let visit;
  // It may have been opened again before this event arrived.
  dialog.addEventListener("close", () => dialog.open || visit?.end());
  return (time, asItLooked) => {
    visit?.end();
    visit = new Visit(caseUrl, time, asItLooked);
    dialog.showModal();
  };
}

/** One opening of the dialog. Closing it leaves the job running, since the first one also trains the generator. */
class Visit {
  #asking = new AbortController();
  #playing = new AbortController();
  /** @type {PreviewJob["result"]} */
  #drawn = {};
  /** The label that is chosen, unless a step of the loop is. @type {number | undefined} */
  #chosen;

  /** @param {string} caseUrl @param {number} time @param {boolean} asItLooked */
  constructor(caseUrl, time, asItLooked) {
    const { signal } = this.#asking;
    /** @param {string} id @returns {(error: Error) => void} */
    const explainIn = (id) => (error) => signal.aborted || setText(byId(id), error.message);
    setText(byId("preview-title"), `Preview from ${clockTime(time)}`);
    setText(byId("preview-status"), "Starting…");
    setText(byId("preview-step"), "Looking for similar moments…");
    for (const id of ["preview-choices", "preview-picture", "preview-frames"]) fill(byId(id));
    byId("preview-loop").hidden = true;
    api("POST", `${caseUrl}preview/`, { at_us: time, as_it_looked: asItLooked }, { signal })
      .then((job) => this.#follow(job))
      .catch(explainIn("preview-status"));
    api("GET", `${caseUrl}similar-clips/?at_us=${time}&as_it_looked=${asItLooked}`, undefined, { signal })
      .then((found) => this.#offer(found))
      .catch(explainIn("preview-step"));
  }

  end() {
    this.#asking.abort();
    this.#playing.abort();
    fill(byId("preview-clips"));
  }

  /** @param {SimilarClips} found */
  #offer({ step, alternatives, ...rest }) {
    if (!step) return setText(byId("preview-step"), "No other step is known.");
    const buttons = [{ step, ...rest }, ...alternatives].map((choice) => {
      const { names, probability } = choice.step;
      const button = el("button", { type: "button" }, pathText(names), " ", el("b", {}, chance(probability)));
      button.addEventListener("click", () => {
        for (const each of buttons) each.ariaPressed = String(each === button);
        this.#choose(choice);
      });
      return button;
    });
    fill(byId("preview-choices"), el("span", { className: "muted" }, "Next:"), ...buttons);
    buttons[0]?.click();
  }

  /** @param {PreviewChoice} choice */
  #choose({ step, is_plausible, clips }) {
    this.#playing.abort();
    const { signal } = (this.#playing = new AbortController());
    const name = pathText(step.names);
    const none = is_plausible ? `No other trusted case has a clip of ${name}.` : `${name} is too unlikely for clips.`;
    setText(byId("preview-step"), clips.length ? `Where ${name} really came next:` : none);
    fill(byId("preview-clips"), ...clips.map((clip) => clipView(clip, signal)));
    this.#chosen = step.label;
    fill(byId("preview-picture"));
    this.#showChosen();
  }

  /** @param {PreviewJob} job */
  async #follow(job) {
    const strip = byId("preview-frames");
    for (;;) {
      this.#drawn = job.result;
      this.#showChosen();
      for (const frame of job.result.frames?.slice(strip.childElementCount) ?? []) {
        const picture = el("img", { src: frame.url, alt: "Generated,", loading: "lazy" });
        const onclick = () => this.#showFrame(frame);
        strip.append(el("button", { type: "button", onclick }, picture, `+${frame.seconds} s`));
      }
      byId("preview-loop").hidden = !strip.childElementCount;
      setText(byId("preview-status"), statusOf(job));
      setText(byId("preview-agents"), job.result.forecaster ? loopText(job.result.forecaster) : "");
      if (job.state !== "queued" && job.state !== "running") return;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await api("GET", `/api/jobs/${job.id}/`, undefined, { signal: this.#asking.signal });
    }
  }

  #showChosen() {
    const change = this.#drawn.changes?.find(({ state }) => state.label === this.#chosen);
    if (!change || byId("preview-picture").childElementCount) return;
    const { state, url, differs, precedent_url: href } = change;
    const name = pathText(state.names);
    if (!url) return showPicture(null, `No other case has video of ${name} to draw it from.`);
    const plain = differs ? [] : [" No instrument was found to add or take away."];
    const origin = href ? [" The instrument is from ", el("a", { href }, "another case"), "."] : plain;
    showPicture(url, `This patient, if ${name} comes next (${chance(state.probability)}).`, ...origin);
  }

  /** @param {PreviewFrame} frame */
  #showFrame({ url, seconds, state }) {
    this.#chosen = undefined;
    showPicture(url, `In ${seconds} s, the likeliest is ${pathText(state.names)} (${chance(state.probability)}).`);
  }
}

/** @param {string | null} src @param {...(string | Node)} caption */
function showPicture(src, ...caption) {
  const picture = src !== null && el("img", { src, alt: "A generated picture" });
  fill(byId("preview-picture"), picture, el("figcaption", {}, ...caption));
}

/** @param {PreviewJob} job */
function statusOf({ state, message, progress }) {
  if (state === "queued") return "Waiting for a worker…";
  if (state === "running") return `${message || "Starting"} · ${percent(progress)}`;
  return state === "succeeded" ? "" : message || "Cancelled.";
}

/** @param {ForecastSource} forecaster */
function loopText({ kind }) {
  const effect = kind === "labels" ? "This forecaster reads only labels." : "Each picture fed the next decision.";
  return `The likeliest label at each step, which is often the present one. ${effect}`;
}
