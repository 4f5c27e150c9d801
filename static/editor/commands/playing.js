/** The commands of every player, in the editor and in the library. */

import { SECOND } from "../model/spans.js";

/** @import { Player } from "../player/player.js" */
/** @import { Command } from "../ui/controls.js" */

/** @param {Player} player @param {string} noun what is looped @param {() => Span} looped @returns {Command[]} */
export function playbackCommands(player, noun, looped) {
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
      title: `Loop the ${noun}`,
      keys: ["R"],
      run: () => player.setLoop(player.loop ? null : looped()),
      pressed: () => player.loop !== null,
    },
  ];
}

/** @param {Player} player @returns {Command[]} */
export function skipCommands(player) {
  /** @param {number} seconds */
  const skip = (seconds) => () => player.seek(player.time + seconds * SECOND);
  return [
    { id: "back", title: "Back 1 second", keys: ["←"], repeats: true, run: skip(-1) },
    { id: "on", title: "Forward 1 second", keys: ["→"], repeats: true, run: skip(1) },
    { id: "far-back", title: "Back 10 seconds", keys: ["Shift+←"], repeats: true, run: skip(-10) },
    { id: "far-on", title: "Forward 10 seconds", keys: ["Shift+→"], repeats: true, run: skip(10) },
    { id: "start", title: "Go to the start", keys: ["Home"], run: () => player.seek(0) },
    { id: "end", title: "Go to the end", keys: ["End"], run: () => player.seek(Infinity) },
  ];
}

/** A moment in what "previous" goes to the start of: this stretch, unless it has only just begun. @param {Player} player */
export const justBefore = (player) => Math.max(0, player.time - (player.playing ? SECOND / 2 : 1));
