/** Before a note is printed or downloaded, a worker checks its pictures. */
import { api } from "../web/api.js";
import { closeBox, reload } from "./editing.js";

const POLL_MS = 700;

/** @param {HTMLElement} note */
export function watchLeaving(note) {
  const notice = /** @type {HTMLElement} */ (note.querySelector("[data-waiting]"));
  const [message, skip] = /** @type {[HTMLElement, HTMLAnchorElement]} */ ([...notice.children]);
  let waiting = new AbortController();

  /** @param {string} url @param {AbortSignal} signal */
  async function checkPictures(url, signal) {
    let job = await api("POST", url, undefined, { signal });
    if (!job) return;
    while (!job.finished_at) {
      notice.hidden = false;
      message.textContent = `${job.state === "queued" ? "Waiting for a worker to check" : "Checking"} the pictures for anything that could identify the patient…`;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await api("GET", `/api/jobs/${job.id}/`, undefined, { signal });
    }
    if (job.state !== "succeeded") throw new Error(job.message);
    await reload(note); // a picture that was refused has made way for another
  }

  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (note.querySelectorAll("[data-leaves]"))) {
    link.addEventListener("click", async (event) => {
      event.preventDefault();
      if (event.detail > 1 || !closeBox(note)) return;
      waiting.abort();
      const { signal } = (waiting = new AbortController());
      skip.href = link.href;
      try {
        await checkPictures(link.dataset.leaves ?? "", signal);
        if (signal.aborted) return;
        notice.hidden = true;
        location.assign(link.href);
      } catch (error) {
        if (signal.aborted) return;
        notice.hidden = false;
        message.textContent = `The pictures could not be checked. ${/** @type {Error} */ (error).message}`;
      }
    });
  }
  skip.addEventListener("click", () => {
    waiting.abort();
    notice.hidden = true;
  });
}
