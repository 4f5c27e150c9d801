/** Lets a trainee pick any path on a level, a name at a time. What is offered depends only on where they are. */

import { button, el, fill } from "../editor/ui/dom.js";
import { pathText } from "../editor/ui/format.js";

/** @param {string[]} path @param {string[]} prefix */
const isUnder = (path, prefix) => prefix.every((name, level) => path[level] === name);

/**
 * It opens among the neighbours of the present path, since most changes are to one of them.
 * @param {HTMLElement} place @param {string[][]} paths @param {string[]} present
 * @param {string[]} levels their names @param {(path: string[]) => void} onPick
 */
export function offerChoices(place, paths, present, levels, onPick) {
  /** @param {string[]} prefix @param {boolean} takesFocus */
  function open(prefix, takesFocus) {
    const inside = paths.filter((path) => isUnder(path, prefix));
    if (!inside.length && prefix.length) return open(prefix.slice(0, -1), takesFocus);
    const names = [...new Set(inside.map((path) => path[prefix.length]))];
    const options = names.map((name, index) => {
      const under = inside.filter((path) => path[prefix.length] === name);
      const key = index < 9 ? String(index + 1) : "";
      if (under.length > 1) return option(key, `${name}…`, () => open([...prefix, name], true));
      return option(key, pathText(under[0].slice(prefix.length)) || "Nothing more specific", () => onPick(under[0]));
    });
    const upwards = `Another ${levels[prefix.length - 1]?.toLowerCase()}…`;
    fill(
      place,
      prefix.length > 0 && el("small", { className: "muted" }, `In ${pathText(prefix)}:`),
      ...options,
      inside.length < paths.length && option("0", upwards, () => open(prefix.slice(0, -1), true)),
    );
    if (takesFocus) place.focus({ preventScroll: true });
  }
  open(present.slice(0, -1), false);
}

/** @param {string} key @param {string} text @param {() => void} onclick */
function option(key, text, onclick) {
  const view = button(null, onclick, { ariaKeyShortcuts: key || null });
  fill(view, el("kbd", { ariaHidden: "true" }, key), text);
  return view;
}
