/** The script of the Taxonomy page, for admins. */

import { watchAdding } from "./adding.js";
import { watchOrder } from "./ordering.js";

watchAdding();
watchOrder();
