/** The commands that play the video and move about the case. */

import { playable } from "../model/events.js";
import { SECOND, clamp } from "../model/spans.js";

/** @import { Editor } from "../editor.js" */
/** @import { Command } from "../ui/controls.js" */

const ZOOM_STEP = 2;

/** @param {Editor} editor @returns {Command[]} */
export function playbackCommands({ clock, player, selection }) {
  return [
    {
      id: "play",
      title: "Play or pause",
      keys: ["Space"],
      run: () => (player.playing ? player.pause() : player.play()),
      pressed: () => player.playing,
    },
    { id: "reverse", title: "Play backwards; again for faster", keys: ["J"], run: () => player.shuttle(-1) },
    { id: "pause", title: "Pause", keys: ["K"], run: () => player.pause() },
    { id: "forward", title: "Play forwards; again for faster", keys: ["L"], run: () => player.shuttle(1) },
    { id: "slower", title: "Slower", keys: ["Shift+J"], run: () => player.changeSpeed(-1) },
    { id: "faster", title: "Faster", keys: ["Shift+L"], run: () => player.changeSpeed(1) },
    { id: "previous-frame", title: "Previous frame", keys: [","], repeats: true, run: () => player.step(-1) },
    { id: "next-frame", title: "Next frame", keys: ["."], repeats: true, run: () => player.step(1) },
    {
      id: "loop",
      title: "Loop the selection",
      keys: ["R"],
      run: () => player.setLoop(player.loop ? null : playable(selection.target, clock.duration)),
      pressed: () => player.loop !== null,
    },
  ];
}

/** @param {Editor} editor @returns {Command[]} */
export function navigationCommands(editor) {
  const { clock, eventTypes, player, selection, taxonomy, viewport } = editor;

  /** @param {number} seconds */
  const skip = (seconds) => () => player.seek(player.time + seconds * SECOND);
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
    { id: "back", title: "Back 1 second", keys: ["←"], repeats: true, run: skip(-1) },
    { id: "on", title: "Forward 1 second", keys: ["→"], repeats: true, run: skip(1) },
    { id: "far-back", title: "Back 10 seconds", keys: ["Shift+←"], repeats: true, run: skip(-10) },
    { id: "far-on", title: "Forward 10 seconds", keys: ["Shift+→"], repeats: true, run: skip(10) },
    {
      id: "previous",
      title: "Previous boundary",
      keys: ["↑"],
      repeats: true,
      run: () => editor.visit(stretch(Math.max(0, player.time - (player.playing ? SECOND / 2 : 1)))),
    },
    { id: "next", title: "Next boundary", keys: ["↓"], repeats: true, run: visitNext },
    { id: "lane-up", title: "Lane above", keys: ["Shift+↑"], run: changeLane(-1) },
    { id: "lane-down", title: "Lane below", keys: ["Shift+↓"], run: changeLane(1) },
    { id: "start", title: "Start of the case", keys: ["Home"], run: () => player.seek(0) },
    { id: "end", title: "End of the case", keys: ["End"], run: () => player.seek(clock.duration) },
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
