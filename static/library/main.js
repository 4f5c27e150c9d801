/** The script of the library's pages. */

import { mountCards } from "./cards.js";
import { watchInspection } from "../sharing/inspection.js";
import { Playlist } from "./playlist.js";
import { watchCollection } from "../sharing/collection.js";
import { trimmingCommands } from "../sharing/trimming.js";

mountCards();
watchInspection();
watchCollection();
const [root, steps, trim] = ["[data-playlist]", "[data-steps]", "[data-trim]"].map((each) =>
  document.querySelector(each),
);
if (root instanceof HTMLElement && steps instanceof HTMLElement) {
  const playlist = new Playlist(root, steps);
  playlist.mount(trim instanceof HTMLFormElement ? { Trimming: trimmingCommands(trim, playlist) } : {});
}
document.querySelector("[data-print]")?.addEventListener("click", () => print());

// An address that people share should hold only the filters that are set.
document.querySelector("form[data-filters]")?.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
