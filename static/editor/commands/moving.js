/** The commands that move about the case. */

import { playable } from "../model/events.js";
import { clamp } from "../model/spans.js";
import { justBefore, skipCommands } from "./playing.js";

/** @import { Editor } from "../editor.js" */
/** @import { Command } from "../ui/controls.js" */

const ZOOM_STEP = 2;

/** @param {Editor} editor @returns {Command[]} */
export function navigationCommands(editor) {
  const { clock, eventTypes, player, selection, taxonomy, viewport } = editor;

  /** @param {number} step */
  const changeLane = (step) => () => {
    const levels = taxonomy.levels.length;
    const present = selection.type ? levels + eventTypes.all.indexOf(selection.type) : selection.level;
    const lane = clamp(present + step, 0, levels + eventTypes.all.length - 1);
    if (lane < levels) selection.setLevel(lane);
    else selection.setLayer(eventTypes.all[lane - levels].id);
  };
  /** @param {number} factor */
  const zoom = (factor) => () => viewport.zoom(factor, player.time, 0.5);
  /** @param {number} time */
  const stretch = (time) => selection.stretchAt(time);

  function visitNext() {
    const { end } = stretch(player.time);
    if (end < clock.duration) editor.visit(stretch(end));
  }

  return [
    ...skipCommands(player),
    {
      id: "previous",
      title: "Previous boundary",
      keys: ["↑"],
      repeats: true,
      run: () => editor.visit(stretch(justBefore(player))),
    },
    { id: "next", title: "Next boundary", keys: ["↓"], repeats: true, run: visitNext },
    { id: "lane-up", title: "Lane above", keys: ["Shift+↑"], run: changeLane(-1) },
    { id: "lane-down", title: "Lane below", keys: ["Shift+↓"], run: changeLane(1) },
    { id: "zoom-in", title: "Zoom in", keys: ["+", "="], repeats: true, run: zoom(ZOOM_STEP) },
    { id: "zoom-out", title: "Zoom out", keys: ["-"], repeats: true, run: zoom(1 / ZOOM_STEP) },
    {
      id: "zoom-selection",
      title: "Zoom to the selection",
      keys: ["Z"],
      run: () => viewport.frame(playable(selection.target, clock.duration)),
    },
    { id: "zoom-all", title: "Show the whole case", keys: ["0"], run: () => viewport.show(0, clock.duration) },
  ];
}
