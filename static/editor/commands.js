/** Everything that a key or a button can do. The help dialog is made from this table. */

import { playable } from "./model/events.js";
import { SECOND, clamp } from "./model/spans.js";
import { byId } from "./ui/dom.js";
import { flash } from "./ui/notices.js";

/** @import { Editor } from "./editor.js" */
/** @import { Labelling } from "./labelling.js" */
/** @import { Command } from "./ui/controls.js" */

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

/**
 * @param {Editor} editor @param {Labelling} labelling @param {import("./playthrough.js").Playthrough} playthrough
 * @returns {Command[]}
 */
export function checkingCommands(editor, labelling, playthrough) {
  function confirm() {
    const { target, type } = editor.selection;
    labelling.confirm();
    if (!type) playthrough.moveOn(target);
  }

  return [
    {
      id: "watch",
      title: "Review by watching, or stop",
      keys: ["W"],
      run: () => playthrough.toggle(),
      pressed: () => playthrough.isOn.value,
    },
    {
      id: "confirm",
      title: "Confirm as correct, and move on",
      keys: ["C"],
      enabled: () => editor.isEditable,
      run: confirm,
    },
    { id: "unchecked", title: "Next unchecked stretch", keys: ["V"], run: () => playthrough.visitUnchecked(1) },
    {
      id: "unchecked-back",
      title: "Previous unchecked stretch",
      keys: ["Shift+V"],
      run: () => playthrough.visitUnchecked(-1),
    },
    { id: "doubtful", title: "Next doubtful stretch", keys: ["Q"], run: () => playthrough.visitDoubtful(1) },
    {
      id: "doubtful-back",
      title: "Previous doubtful stretch",
      keys: ["Shift+Q"],
      run: () => playthrough.visitDoubtful(-1),
    },
  ];
}

/** @param {Editor} editor @param {Labelling} labelling @returns {Command[]} */
export function labelCommands(editor, labelling) {
  const { clock, player, selection } = editor;
  const enabled = () => editor.isEditable;
  const inLabels = () => enabled() && !selection.type;
  return [
    {
      id: "label",
      title: "Choose a label, or mark the lane's event",
      keys: ["Enter"],
      enabled,
      run: () => (selection.type ? labelling.markEvent(selection.type) : labelling.pick()),
    },
    {
      id: "suggestion",
      title: "Take that suggestion",
      keys: [..."123456789"],
      enabled: inLabels,
      run: (key) => labelling.takeSuggestion(Number(key) - 1),
    },
    { id: "begin", title: "Begin a new label here", keys: ["B"], enabled: inLabels, run: () => labelling.beginHere() },
    { id: "in", title: "Start a range here", keys: ["I"], run: () => selection.markIn(player.cut) },
    { id: "out", title: "End the range here", keys: ["O"], run: () => selection.markOut(clock.endingAt(player.cut)) },
    {
      id: "clear",
      title: "Clear the range",
      keys: ["Esc"],
      enabled: () => selection.range !== null || selection.inPoint !== null || editor.begun.value.size > 0,
      run: () => labelling.clear(),
    },
    {
      id: "delete",
      title: "Delete the selection",
      keys: ["Delete", "Backspace"],
      enabled: () => enabled() && selection.target.kind !== "gap",
      run: () => labelling.erase(),
    },
  ];
}

/** @param {Editor} editor @param {Labelling} labelling @returns {Command[]} */
export function eventCommands(editor, labelling) {
  const enabled = () => editor.isEditable;
  return [
    ...editor.eventTypes.all.map((type) => ({
      id: `event-${type.id}`,
      title: type.kind === "point" ? `Mark ${type.name}` : `Begin or end ${type.name}`,
      keys: type.key ? [type.key] : [],
      enabled,
      run: () => labelling.markEvent(type),
    })),
    {
      id: "confirm-lane",
      title: "Confirm the whole lane of events",
      keys: ["Shift+C"],
      enabled: () => enabled() && editor.selection.type !== null,
      run: () => labelling.confirmLane(),
    },
  ];
}

/** @param {Editor} editor @param {Labelling} labelling @returns {Command[]} */
export function boundaryCommands(editor, labelling) {
  const { selection, snapping, taxonomy } = editor;
  const enabled = () => editor.isEditable;
  const withoutRange = () => enabled() && selection.range === null && selection.type?.kind !== "point";
  const onSegment = () =>
    enabled() &&
    selection.target.kind === "span" &&
    (selection.type ? selection.type.kind === "range" : selection.level === taxonomy.finest);
  return [
    {
      id: "split",
      title: "Split at the playhead",
      keys: ["S"],
      enabled: () => enabled() && !selection.type && selection.target.kind !== "gap",
      run: () => labelling.split(),
    },
    {
      id: "merge-previous",
      title: "Merge into the previous segment",
      keys: ["M"],
      enabled: onSegment,
      run: () => labelling.mergeInto(-1),
    },
    {
      id: "merge-next",
      title: "Merge into the next segment",
      keys: ["Shift+M"],
      enabled: onSegment,
      run: () => labelling.mergeInto(1),
    },
    {
      id: "trim-start",
      title: "Move the start to the playhead",
      keys: ["["],
      enabled: withoutRange,
      run: () => labelling.trim("start"),
    },
    {
      id: "trim-end",
      title: "Move the end to the playhead",
      keys: ["]"],
      enabled: withoutRange,
      run: () => labelling.trim("end"),
    },
    {
      id: "nudge-earlier",
      title: "Nearest boundary a frame earlier",
      keys: ["<"],
      repeats: true,
      enabled,
      run: () => labelling.nudge(-1),
    },
    {
      id: "nudge-later",
      title: "Nearest boundary a frame later",
      keys: [">"],
      repeats: true,
      enabled,
      run: () => labelling.nudge(1),
    },
    {
      id: "snap",
      title: "Snap while dragging",
      keys: ["N"],
      run: () => (snapping.value = !snapping.value),
      pressed: () => snapping.value,
    },
  ];
}

/**
 * @param {Editor} editor @param {Labelling} labelling @param {import("./sync/autosave.js").Autosave} autosave
 * @param {() => void} startComment @returns {Command[]}
 */
export function generalCommands(editor, labelling, autosave, startComment) {
  const { copy, player, sight } = editor;

  function save() {
    sight.record();
    return autosave.save();
  }

  async function copyLink() {
    const link = editor.linkTo(player.cut);
    history.replaceState(null, "", link);
    // Browsers keep the clipboard from pages served over plain HTTP.
    const copied = await navigator.clipboard?.writeText(link).then(
      () => true,
      () => false,
    );
    flash(copied ? "Copied a link to this moment." : "The address bar now holds a link to this moment.");
  }

  return [
    {
      id: "undo",
      title: "Undo",
      keys: ["Ctrl+Z"],
      repeats: true,
      enabled: () => editor.isEditable && copy.canUndo,
      run: () => labelling.travel("undo"),
    },
    {
      id: "redo",
      title: "Redo",
      keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
      repeats: true,
      enabled: () => editor.isEditable && copy.canRedo,
      run: () => labelling.travel("redo"),
    },
    { id: "save", title: "Save now", keys: ["Ctrl+S"], run: save },
    { id: "comment", title: "Comment on this moment or range", keys: ["T"], run: startComment },
    { id: "link", title: "Copy a link to this moment", keys: ["U"], run: copyLink },
    { id: "help", title: "Keyboard shortcuts", keys: ["?"], run: () => byId("help", HTMLDialogElement).showModal() },
  ];
}
