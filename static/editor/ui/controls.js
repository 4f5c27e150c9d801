/** Connects each command to its keys, its buttons and its line in the help. */

import { byId, el, renderOn } from "./dom.js";
import { attempt } from "./notices.js";

/**
 * @typedef {object} Command
 * @property {string} id what its buttons name in `data-command`
 * @property {string} title
 * @property {string[]} keys
 * @property {(key?: string) => unknown} run
 * @property {boolean} [repeats] whether holding the key runs it again
 * @property {() => boolean} [enabled]
 * @property {() => boolean} [pressed]
 */

/** @type {Record<string, string>} */
const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** @param {Record<string, Command[]>} groups by heading @param {import("../model/signal.js").Signal[]} signals */
export function mountControls(groups, signals) {
  const commands = Object.values(groups).flat();
  bindKeys(commands);
  bindButtons(commands, signals);
  byId("shortcuts").append(...Object.entries(groups).map(([heading, group]) => helpSection(heading, group)));
}

/** @param {Command} command @param {string} [key] */
function execute(command, key) {
  if (command.enabled?.() ?? true) attempt(() => command.run(key));
}

/** "Ctrl+Shift+Z". Shift is left out where it only serves to type a symbol or digit. @param {KeyboardEvent} event */
function chordOf(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  const key = KEY_NAMES[event.key] ?? (isLetter ? event.key.toUpperCase() : event.key);
  const shift = event.shiftKey && (isLetter || event.key.length > 1);
  // Many layouts type brackets with AltGr or Option, which must not count as a modifier.
  const typesSymbol = event.altKey && /^[^\w\s]$/.test(event.key);
  const modifiers = typesSymbol
    ? []
    : [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", shift && "Shift"];
  return [...modifiers, key].filter(Boolean).join("+");
}

/**
 * Whether the focused element has its own use for the key.
 * @param {EventTarget | null} focused @param {string} chord
 */
function isSpokenFor(focused, chord) {
  // A dialog that has just closed keeps the focus until the next frame.
  if (!(focused instanceof Element) || focused.closest("dialog:not([open])")) return false;
  if (focused.closest("dialog, textarea, select, input:not([type=checkbox])")) return true;
  if (chord === "Space") return focused.matches("button, a, summary, input");
  return chord === "Enter" && focused.matches("button, a, summary");
}

/** @param {Command[]} commands */
function bindKeys(commands) {
  let wasPointing = false;
  document.addEventListener("pointerdown", () => (wasPointing = true), { capture: true });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const chord = chordOf(event);
    // Commands may share a key, and the first that is enabled has it.
    const bound = commands.filter(({ keys }) => keys.includes(chord));
    const command = bound.find(({ enabled }) => enabled?.() ?? true) ?? bound[0];
    // A list needs the focus for as long as it is open, so it lets go only at the first key after the click.
    const isListLeft = wasPointing && target instanceof HTMLSelectElement && key !== "Tab";
    wasPointing = false;
    if (isListLeft) target.blur();
    if (isListLeft && key.startsWith("Page")) event.preventDefault();
    if (!command || event.defaultPrevented || (!isListLeft && isSpokenFor(target, chord))) return;
    event.preventDefault();
    if (!event.repeat || command.repeats) execute(command, chord);
  });

  // After a click with the pointer, Space should play the video, not work the same control again.
  document.addEventListener(
    "click",
    () => {
      const clicked = document.activeElement;
      const isControl = clicked instanceof HTMLElement && clicked.matches("button, a, summary, [type=checkbox]");
      if (wasPointing && isControl && !clicked.closest("dialog")) clicked.blur();
    },
    { capture: true },
  );
}

/** @param {Command[]} commands @param {import("../model/signal.js").Signal[]} signals */
function bindButtons(commands, signals) {
  const bound = commands.flatMap((command) =>
    [...document.querySelectorAll(`button[data-command="${command.id}"]`)].map((element) => {
      const button = /** @type {HTMLButtonElement} */ (element);
      button.title = command.keys.length ? `${command.title} (${command.keys[0]})` : command.title;
      if (!button.textContent?.trim()) button.ariaLabel = command.title;
      button.addEventListener("click", () => execute(command));
      return { button, command };
    }),
  );
  renderOn(signals, () => {
    for (const { button, command } of bound) {
      if (command.enabled) button.toggleAttribute("disabled", !command.enabled());
      const pressed = command.pressed ? String(command.pressed()) : null;
      if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
    }
  });
}

/** @param {string} heading @param {Command[]} commands */
function helpSection(heading, commands) {
  const rows = commands
    .filter(({ keys }) => keys.length)
    .map(({ title, keys }) => {
      const shown = keys.length > 2 ? [`${keys[0]}–${keys.at(-1)}`] : keys;
      return el("div", {}, el("dt", {}, title), el("dd", {}, ...shown.map((key) => el("kbd", {}, key))));
    });
  return el("section", {}, el("h3", {}, heading), el("dl", {}, ...rows));
}
