/** Sends the chosen files by tus, going on from whatever the server already has of them, and then asks for their import. */
import { api, csrfToken } from "../web/api.js";
import { say } from "../web/forms.js";

/** @typedef {{id: number, name: string, length: number, modified: string}} Upload */

/** Small enough for a proxy's usual limits on the size and the time of a request. */
const CHUNK_BYTES = 16 * 2 ** 20;
/** The count starts again after any progress, so this is how long one outage may last: about five minutes. */
const RETRY_DELAYS = [0, 1000, 3000, 5000, ...Array(30).fill(10_000)];

export function watchUploads() {
  const form = /** @type {HTMLFormElement | null} */ (document.querySelector("form[data-uploads]"));
  if (!form) return;
  form.whole_folder?.addEventListener("change", () => (form.files.webkitdirectory = form.whole_folder.checked));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
    const leaving = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: leaving.signal });
    button.disabled = true;
    try {
      const job = await add(form).finally(() => leaving.abort());
      location.assign(job.url);
    } catch (error) {
      say(form, /** @type {Error} */ (error).message, "error");
    }
    button.disabled = false;
  });
}

/** @param {HTMLFormElement} form */
async function add(form) {
  const endpoint = form.dataset.uploads ?? "";
  /** @type {File[]} */
  const chosen = [...form.files.files];
  const files = await usable(chosen, form.dataset.suffixes?.split(" ") ?? []);
  const sent = new Set(files);
  const withheld = chosen.filter((file) => !sent.has(file)).map(nameOf);
  const bars = files.map(() => Object.assign(document.createElement("progress"), { value: 0 }));
  form.querySelector(".transfers")?.replaceChildren(...files.map((file, index) => item(nameOf(file), bars[index])));

  /** @type {Upload[]} */
  const begun = await api("GET", endpoint);
  const uploads = [];
  for (const [index, file] of files.entries()) {
    const same = begun.find(
      ({ name, length, modified }) =>
        name === nameOf(file) && length === file.size && modified === `${file.lastModified}`,
    );
    uploads.push(await send(file, endpoint, same, bars[index]));
  }
  const paths = form.path?.value.trim() ? [form.path.value] : [];
  const choices = { case: form.case.value.trim(), replace: form.replace?.value ?? "" };
  return api("POST", form.action, { uploads, withheld, paths, choices, preview: choices.replace ? true : null });
}

/**
 * Other files stay on this computer, and the dry run names them. If that is all of them, the server says why at once.
 * @param {File[]} files @param {string[]} suffixes
 */
async function usable(files, suffixes) {
  const kept = [];
  for (const file of files.filter((file) => !/(^|\/)(\.|__MACOSX|~\$)/.test(nameOf(file)))) {
    const suffix = /^\d+$/.test(file.name) ? ".json" : file.name.slice(file.name.lastIndexOf(".")).toLowerCase();
    if (suffixes.includes(suffix) || (await isDicom(file))) kept.push(file);
  }
  return kept.length ? kept : files;
}

/** Such files often have no extension, or an identifier's last number in its place. @param {File} file */
async function isDicom(file) {
  return /^[^.]*$|\.(dcm|dicom|\d+)$/i.test(file.name) && (await file.slice(128, 132).text()) === "DICM";
}

/** @param {File} file */
function nameOf(file) {
  return file.webkitRelativePath || file.name;
}

/** @param {string} name @param {HTMLProgressElement} bar */
function item(name, bar) {
  const row = document.createElement("li");
  row.append(name, Object.assign(bar, { ariaLabel: name }));
  return row;
}

/**
 * @param {File} file @param {string} endpoint @param {Upload | undefined} begun @param {HTMLProgressElement} bar
 * @returns {Promise<number>} the upload's id
 */
function send(file, endpoint, begun, bar) {
  return new Promise((resolve, reject) => {
    const upload = new /** @type {any} */ (window).tus.Upload(file, {
      endpoint: new URL(endpoint, location.href).href,
      uploadUrl: begun && `/api/uploads/${begun.id}/`,
      metadata: { filename: nameOf(file), modified: file.lastModified },
      // Signing in again during a long upload changes the token.
      onBeforeRequest: (/** @type {any} */ request) => request.setHeader("X-CSRFToken", csrfToken()),
      chunkSize: CHUNK_BYTES,
      retryDelays: RETRY_DELAYS,
      // Unlike the default, this also waits while the browser knows that it is offline.
      onShouldRetry: (/** @type {any} */ error) => [0, 409, 502, 503, 504].includes(statusOf(error)),
      // The server remembers uploads, so no file name is left in the storage of a shared computer.
      storeFingerprintForResuming: false,
      onProgress: (/** @type {number} */ sent) => (bar.value = sent / (file.size || 1)),
      onSuccess: () => resolve(Number(upload.url.match(/(\d+)\/$/)[1])),
      onError: (/** @type {any} */ error) => reject(new Error(causeOf(error, file))),
    });
    upload.start();
  });
}

/** @param {any} error @returns {number} 0 if the server was not reached */
function statusOf(error) {
  return error.originalResponse?.getStatus() ?? 0;
}

/** @param {any} error @param {File} file */
function causeOf(error, file) {
  const isOurs = error.originalResponse?.getHeader("Content-Type") === "application/json";
  const detail = isOurs && JSON.parse(error.originalResponse.getBody() || "{}").detail;
  const cause = statusOf(error) ? `the server answered ${statusOf(error)}` : "the server cannot be reached";
  return detail || `The upload of ${file.name} stopped: ${cause}. Upload again to go on from there.`;
}
