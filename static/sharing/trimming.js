/** Trims a clip in place, so that what is played, collected or cut is always what the fields say. The server reads the times. */

import { SECOND } from "../editor/model/spans.js";
import { timecode } from "../editor/ui/format.js";
import { refresh } from "../web/live.js";

/**
 * Also follows what is typed into the form.
 * @param {HTMLFormElement} form @param {import("../library/playlist.js").Playlist} playlist
 * @returns {import("../editor/ui/controls.js").Command[]}
 */
export function trimmingCommands(form, playlist) {
  const { player, programme } = playlist;

  /** In the address, the times and the player, which goes to the end that has moved. @param {string} name @param {string} value */
  async function show(name, value) {
    const address = new URL(location.href);
    address.searchParams.set(name, value);
    history.replaceState(null, "", address);
    await refresh({ force: true });
    const refusal = form.querySelector("[role=alert]");
    if (refusal) refusal.scrollIntoView({ block: "nearest" });
    else if (!player.playing) player.seek(name === "end" ? programme.duration : 0);
  }

  /** @param {string} name @param {number} time */
  function mark(name, time) {
    const caseTime = playlist.step.screens[0][0].clip.start + time;
    const field = /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
    field.value = timecode(caseTime);
    passOn(name, String(caseTime / SECOND));
    return show(name, String(caseTime / SECOND));
  }

  const fieldOf = (/** @type {Event} */ { target }) => /** @type {HTMLInputElement} */ (target);
  for (const each of [form, document.querySelector("[data-collect] [name=title]")]) {
    each?.addEventListener("input", (event) => passOn(fieldOf(event).name, fieldOf(event).value));
  }
  form.addEventListener("change", (event) => show(fieldOf(event).name, fieldOf(event).value));
  form.addEventListener("submit", (event) => event.preventDefault());

  return [
    { id: "in", title: "Start the clip here", keys: ["I"], run: () => mark("start", player.cut) },
    {
      id: "out",
      title: "End the clip after this frame",
      keys: ["O"],
      run: () => mark("end", programme.frameAt(player.time).end),
    },
  ];
}

/** To the other forms. @param {string} name @param {string} value */
function passOn(name, value) {
  for (const copy of document.querySelectorAll(`[type="hidden"][name="${name}"]`)) copy.setAttribute("value", value);
}
