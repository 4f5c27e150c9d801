/** The script of the library's pages. */

import { mountCards } from "./cards.js";
import { watchInspection } from "../sharing/inspection.js";
import { mountPlaylist } from "./playlist.js";
import { watchTrimming } from "../sharing/trimming.js";

mountCards();
watchInspection();
watchTrimming();
document.querySelectorAll("[data-playlist]").forEach(mountPlaylist);
document.querySelector("[data-print]")?.addEventListener("click", () => print());

// An address that people share should hold only the filters that are set.
document.querySelector("form[data-filters]")?.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
