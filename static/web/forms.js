/**
 * Sends forms to the REST API, so that pages and programs go through the same code.
 *
 * `data-api` is the method. On success `data-then` is where to go, or else `data-say` what to say; in both, {name} is
 * a field of the reply. `data-reset` empties the form, and `data-confirm` is a question to ask first.
 * Checkboxes marked `data-many` make a list. A control inside `data-patch` sends its own value to that address.
 * A control with `data-was`, the value that the server holds, is sent only if it differs, and with the old value in
 * `was`. So a page that has been open for a while undoes nobody's change.
 */
import { api } from "./api.js";
import { refresh } from "./live.js";
import { oneAtATime } from "./submitting.js";

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

export function watchForms() {
  document.addEventListener("submit", (event) => {
    const form = /** @type {HTMLFormElement} */ (event.target);
    const method = form.dataset.api;
    if (!method) return;
    event.preventDefault();
    if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
    const controls = /** @type {Control[]} */ ([...form.querySelectorAll("[name]")]);
    oneAtATime(form, () => send(form, method, form.action, controls));
  });
  document.addEventListener("change", (event) => {
    const control = /** @type {Control} */ (event.target);
    const row = /** @type {HTMLElement | null} */ (control.closest("[data-patch]"));
    if (row?.dataset.patch) send(row, "PATCH", row.dataset.patch, [control]);
  });
}

/**
 * @param {HTMLElement} source @param {string} method @param {string} url @param {Control[]} controls
 * @returns {Promise<boolean>} whether the page is being left
 */
async function send(source, method, url, controls) {
  document.querySelector("[data-reply]")?.remove();
  const sent = controls.map((control) => control.value);
  try {
    const reply = await api(method, url, bodyOf(controls));
    const [next, message] = [fill(source.dataset.then, reply), fill(source.dataset.say, reply)];
    if (next) {
      location.assign(next);
      return true;
    }
    catchUp(controls, reply, sent);
    if (message) say(source, message, "success");
    if (source instanceof HTMLFormElement && source.hasAttribute("data-reset")) source.reset();
  } catch (error) {
    const { message, body } = /** @type {import("./api.js").ApiError} */ (error);
    catchUp(controls, body?.current, controls.map((control) => control.dataset.was));
    say(source, message, "error");
  }
  void refresh({ force: true }); // not awaited, or a press that answers the message would be ignored
  return false;
}

/**
 * Takes up what the server holds now, and keeps whatever was typed and is not saved.
 * @param {Control[]} controls @param {any} held @param {(string | undefined)[]} saved the value of each when last saved
 */
function catchUp(controls, held, saved) {
  for (const [index, control] of controls.entries()) {
    if (control.dataset.was === undefined || held?.[control.name] === undefined) continue;
    const value = String(held[control.name] ?? "");
    if (control instanceof HTMLSelectElement && ![...control.options].some((each) => each.value === value)) continue;
    if (control.value === saved[index]) control.value = value;
    control.dataset.was = value;
  }
}

/** @param {Control[]} controls */
export function bodyOf(controls) {
  const form = controls.find((control) => control.type === "file")?.form;
  if (form) return new FormData(form);
  /** @type {Record<string, any>} */
  const body = {};
  for (const control of controls) {
    const { name, value, dataset } = control;
    if (dataset.was === value) continue;
    if (dataset.was !== undefined) body.was = { ...body.was, [name]: dataset.was };
    if (!(control instanceof HTMLInputElement) || control.type !== "checkbox") body[name] = value;
    else if (!control.hasAttribute("data-many")) body[name] = control.checked;
    else body[name] = [...(body[name] ?? []), ...(control.checked ? [value] : [])];
  }
  return body;
}

/** Null if the reply lacks a field that the template names. @param {string | undefined} template @param {any} reply */
function fill(template, reply) {
  const fields = /\{(\w+)\}/g;
  if (!template || [...template.matchAll(fields)].some(([, name]) => reply?.[name] === undefined)) return null;
  return template.replace(fields, (_, name) => reply[name]);
}

/** Shows a message in a full form, or else at the top of the page. @param {HTMLElement} source @param {string} text @param {string} kind */
export function say(source, text, kind) {
  document.querySelector("[data-reply]")?.remove();
  const notice = Object.assign(document.createElement("p"), { className: `notice ${kind}`, textContent: text });
  notice.setAttribute("role", kind === "error" ? "alert" : "status");
  notice.toggleAttribute("data-reply", true);
  if (source.matches(".stack") && !source.closest("[data-live]")) source.append(notice);
  else document.querySelector("main")?.prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
}
