/** Editing a note, one sentence at a time. What someone has typed stays in its box until it is saved or cancelled. */
import { api } from "../web/api.js";
import { say } from "../web/forms.js";
import { oneAtATime } from "../web/submitting.js";

/** @typedef {import("../web/api.js").ApiError} ApiError */

/** @param {HTMLElement} note */
export function watchEditing(note) {
  note.addEventListener("click", (event) => {
    const button = /** @type {HTMLElement} */ (event.target).closest("button");
    if (!button?.matches("[data-editing], [data-do]") || event.detail > 1 || !closeBox(note)) return;
    const deed = button.dataset.do;
    if (!deed) button.textContent = note.classList.toggle("editing") ? "Done" : "Edit";
    else if (deed === "add" || deed === "reword") openBox(note, button);
    else void act(note, button);
  });
  addEventListener("beforeunload", (event) => unsaved(note) && event.preventDefault());
}

/** @param {HTMLElement} note */
function unsaved(note) {
  const box = note.querySelector("textarea");
  return box && box.value !== box.defaultValue ? box : null;
}

/** @param {HTMLElement} note @returns {boolean} false if it holds words that would be lost */
export function closeBox(note) {
  const box = unsaved(note);
  if (!box?.form) note.querySelector("form")?.remove();
  else {
    say(box.form, "Save or cancel these words first.", "warning");
    box.focus();
  }
  return !box;
}

/** @param {HTMLElement} note @param {HTMLElement} button */
function openBox(note, button) {
  const template = /** @type {HTMLTemplateElement} */ (note.querySelector("template"));
  const form = /** @type {HTMLFormElement} */ (template.content.firstElementChild?.cloneNode(true));
  const box = /** @type {HTMLTextAreaElement} */ (form.querySelector("textarea"));
  let sentence = /** @type {HTMLElement | null} */ (button.closest("[data-key]"));
  let paragraph = /** @type {HTMLElement} */ (button.closest("[data-paragraph]")).dataset.paragraph;
  box.defaultValue = sentence?.querySelector("[data-text]")?.textContent ?? "";
  (sentence ?? button.parentElement)?.append(form);
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);

  async function save() {
    const text = box.value;
    box.readOnly = true;
    try {
      if (sentence) await api("PUT", urlOf(note, sentence), { text, version: sentence.dataset.version });
      else await api("POST", note.dataset.apiUrl ?? "", { text, paragraph });
      box.defaultValue = text;
      await reload(note, sentence?.dataset.key ?? paragraph);
    } catch (error) {
      const { message, status, body } = /** @type {ApiError} */ (error);
      let advice = "";
      if (sentence && body?.current) {
        sentence.dataset.version = body.current.version;
        advice = " Save again to put your words in its place.";
      } else if (status === 404) {
        if (!sentence) paragraph = "remarks";
        advice = ` Save again to add your words to ${sentence ? "its paragraph" : "the remarks"}.`;
        sentence = null;
      }
      say(form, message + advice, "error");
    }
    box.readOnly = false;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void oneAtATime(form, save);
  });
  form.addEventListener("reset", () => {
    form.remove();
    button.focus();
  });
}

/** @param {HTMLElement} note @param {HTMLElement} button */
async function act(note, button) {
  const sentence = /** @type {HTMLElement} */ (button.closest("[data-key]"));
  const [deed, { key, version }, url] = [button.dataset.do, sentence.dataset, urlOf(note, sentence)];
  if (deed === "discard" && !confirm("Discard these words? They cannot be brought back.")) return;
  try {
    if (deed === "discard") await api("DELETE", `${url}?version=${version}`);
    else await api("PUT", url, { version, left_out: deed === "leave-out" });
    document.querySelector("[data-reply]")?.remove();
  } catch (error) {
    say(note, /** @type {ApiError} */ (error).message, "error");
  }
  await reload(note, key);
}

/** @param {HTMLElement} note @param {HTMLElement} sentence */
function urlOf(note, sentence) {
  return `${note.dataset.apiUrl}sentences/${sentence.dataset.key}/`;
}

/** Shows the note as it is now. @param {HTMLElement} note @param {string} [key] what was being worked on */
export async function reload(note, key) {
  const response = await fetch(location.href).catch(() => null);
  const page = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
  const fresh = page.getElementById("note-text");
  if (!fresh) return say(note, "The note could not be shown again. Reload the page.", "error");
  if (unsaved(note)) return;
  note.querySelector("#note-text")?.replaceWith(fresh);
  const place = `[data-key="${key}"] button, [data-paragraph="${key}"] [data-do="add"]`;
  /** @type {HTMLElement | null} */ (note.querySelector(place))?.focus({ preventScroll: true });
}
