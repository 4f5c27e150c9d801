/** The script of every page but the editor. */
import { watchForms } from "./forms.js";
import { keepLive } from "./live.js";

watchForms();
keepLive();
