/** The readouts beside the playback buttons and over the picture. */

import { byId, renderOn, setText } from "../ui/dom.js";
import { clockTime, timecode } from "../ui/format.js";

/** The clock and the speed. @param {import("./player.js").Player} player @param {{ duration: number }} clock */
export function mountReadouts(player, clock) {
  const [time, length, speed] = ["timecode", "case-length", "speed"].map((id) => byId(id));
  renderOn([player.changed], () => {
    setText(time, timecode(player.time));
    setText(length, `/ ${clockTime(clock.duration)}`);
    setText(speed, `${player.direction < 0 ? "−" : ""}${player.speed}×`);
  });
}

/** @param {import("../editor.js").Editor} editor */
export function mountTransport({ clock, player }) {
  const partName = byId("part-name");
  mountReadouts(player, clock);
  renderOn([player.changed], () => {
    const part = clock.partAt(player.time);
    const number = `Part ${part.index + 1}`;
    // Only admins are sent file names. Anyone else's part is named by its number.
    setText(partName, `${number} of ${clock.parts.length}${part.name === number ? "" : ` · ${part.name}`}`);
  });
}
