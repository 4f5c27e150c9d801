/** The script of the pages that add cases and change their parts. */
import { watchParts } from "./parts.js";
import { watchPreview } from "./dry-run.js";
import { watchUploads } from "./upload.js";

watchUploads();
watchPreview();
watchParts();
