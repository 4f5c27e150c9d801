/** The script of the library's pages. */

import { mountCards } from "./cards.js";
import { watchInspection } from "../sharing/inspection.js";
import { mountProgramme } from "./playlist.js";
import { watchTrimming } from "../sharing/trimming.js";

mountCards();
watchInspection();
watchTrimming();
document.querySelectorAll("[data-programme]").forEach(mountProgramme);
document.querySelector("[data-print]")?.addEventListener("click", () => print());

// An address that people share should hold only the filters that are set.
document.querySelector("form[data-filters]")?.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});
