/** Acts on the selected cases, a batch at a time. Those that fail stay selected, and each one's reason is shown. */
import { api, request } from "../web/api.js";
import { bodyOf } from "../web/forms.js";
import { refresh } from "../web/live.js";
import { oneAtATime } from "../web/submitting.js";
import { Selection } from "./selection.js";

/** @typedef {import("./selection.js").Seen} Seen */
/** @typedef {{id: number, name: string, done: boolean, note: string, now: Seen | null}} Outcome */

const BATCH = 50;
const DELETION_BATCH = 5;
const NAMES_SHOWN = 10;

/** @param {string} selector @returns {any} */
const find = (selector) => document.querySelector(selector);
/** @param {number} count */
const counted = (count) => `${count.toLocaleString("en")} case${count === 1 ? "" : "s"}`;

/** @type {HTMLFormElement} */
const form = find("#bulk");
/** @type {HTMLSelectElement} */
const action = find("[data-action]");
const selection = new Selection(find("#cases"), draw);

function draw() {
  const { cases, matching } = selection;
  form.hidden = !cases.size;
  find("[data-count]").textContent = `${counted(cases.size)} selected`;
  Object.assign(find("[data-select-all]"), {
    hidden: cases.size >= matching,
    textContent: `Select all ${counted(matching)}`,
  });
  for (const each of form.querySelectorAll("fieldset"))
    if (each.dataset.for) each.hidden = each.disabled = each.dataset.for !== action.value;
}

async function apply() {
  const options = find(`[data-for="${action.value}"]`);
  const [route, body] = [options.dataset.route, bodyOf([...options.querySelectorAll("[name]")])];
  const cases = [...selection.cases.values()];
  if (route === "export") return download({ ...body, cases: cases.map((each) => each.id) });
  if ("replaces" in options.dataset && !confirm(`Replace this detail in ${counted(cases.length)}?`)) return;

  const [size, method] = [route === "delete" ? DELETION_BATCH : BATCH, route === "details" ? "PATCH" : "POST"];
  /** @type {Outcome[]} */
  const outcomes = [];
  let failure = "";
  try {
    for (let at = 0; at < cases.length; at += size) {
      tell("", `Working: ${at} of ${counted(cases.length)}. Keep this page open.`);
      const batch = { ...body, cases: cases.slice(at, at + size) };
      outcomes.push(...(await api(method, `${form.dataset.address}${route}/`, batch)));
    }
  } catch (error) {
    failure = /** @type {Error} */ (error).message;
  }
  const failed = outcomes.filter((each) => !each.done);
  const done = outcomes.length - failed.length;
  // As they are now, so that applying it again overrules a change that has just been reported.
  selection.replace([...failed.flatMap((each) => each.now ?? []), ...cases.slice(outcomes.length)]);
  if (route === "delete") options.querySelector("[name=confirm]").value = "";
  const summary =
    done === cases.length ? `Done for ${counted(done)}.` : `Done for ${done} of ${counted(cases.length)}.`;
  tell(done === cases.length ? "success" : "error", `${summary} ${failure}`, notesOf(outcomes));
  void refresh({ force: true });
}

/** Each note once, after the cases that have it. @param {Outcome[]} outcomes */
function notesOf(outcomes) {
  /** @type {Map<string, string[]>} */
  const names = new Map();
  for (const { name, note } of outcomes) if (note) names.set(note, [...(names.get(note) ?? []), name]);
  return [...names].map(([note, all]) => {
    const more = all.length > NAMES_SHOWN ? ` and ${all.length - NAMES_SHOWN} more` : "";
    return `${all.slice(0, NAMES_SHOWN).join(", ")}${more}: ${note}`;
  });
}

/** @param {object} body */
async function download(body) {
  tell("", "Exporting.");
  const response = await request("POST", `${form.dataset.address}export/`, body);
  const [, encoded, plain] = response.headers.get("Content-Disposition")?.match(/utf-8''(.+)|"(.+)"/) ?? [];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: plain ?? decodeURIComponent(encoded) }).click();
  URL.revokeObjectURL(href);
  tell("success", "Exported. Cases without labels are left out.");
}

/** @param {string} kind @param {string} text @param {string[]} notes */
function tell(kind, text, notes = []) {
  const notice = Object.assign(document.createElement("div"), { className: `notice ${kind}`, textContent: text });
  const list = document.createElement("ul");
  list.append(...notes.map((note) => Object.assign(document.createElement("li"), { textContent: note })));
  notice.prepend(
    Object.assign(document.createElement("button"), { textContent: "Close", onclick: () => notice.remove() }),
  );
  notice.append(list);
  find("#outcome").replaceChildren(notice);
}

/** The form is shut meanwhile, so that what it shows is what is being done. @param {() => Promise<void>} work */
function run(work) {
  void oneAtATime(form, async () => {
    form.inert = selection.list.inert = true;
    await work().catch((error) => tell("error", error.message));
    form.inert = selection.list.inert = false;
  });
}

action.addEventListener("change", draw);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  run(apply);
});
find("[data-select-none]").addEventListener("click", () => selection.replace([]));
find("[data-select-all]").addEventListener("click", () =>
  run(async () => selection.replace(await api("GET", `${form.dataset.address}selection/${location.search}`))),
);
// After Back, a browser ticks the boxes again by itself.
addEventListener("pageshow", () => selection.show());
