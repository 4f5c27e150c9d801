/** The readouts beside the playback buttons and over the picture. */

import { byId, renderOn, setText } from "../ui/dom.js";
import { clockTime, timecode } from "../ui/format.js";

/** @param {import("../editor.js").Editor} editor */
export function mountTransport({ clock, player }) {
  const [time, speed, partName] = ["timecode", "speed", "part-name"].map((id) => byId(id));
  setText(byId("case-length"), `/ ${clockTime(clock.duration)}`);
  renderOn([player.changed], () => {
    const part = clock.partAt(player.time);
    setText(time, timecode(player.time));
    setText(speed, `${player.direction < 0 ? "−" : ""}${player.speed}×`);
    const number = `Part ${part.index + 1}`;
    // Only admins are sent file names. Anyone else's part is named by its number.
    setText(partName, `${number} of ${clock.parts.length}${part.name === number ? "" : ` · ${part.name}`}`);
  });
}
