/** The forecast beside the player. The markup that it fills is templates/forecasting/panel.html. */

import { SECOND } from "../editor/model/spans.js";
import { labelView } from "../editor/panels/labels.js";
import { button, byId, el, fill, setText } from "../editor/ui/dom.js";
import { clockTime, count } from "../editor/ui/format.js";
import { outlookAt } from "./stretch.js";
import { answerViews, horizonViews, stateViews } from "./views.js";
import { caveats } from "./words.js";

/**
 * @typedef {object} Host
 * @property {import("../editor/model/taxonomy.js").Taxonomy} taxonomy
 * @property {(time: number) => void} seek
 * @property {(time: number) => void} preview
 * @property {() => boolean} isBusy whether a model is at work on the case
 */

export class ForecastPanel {
  #host;
  /** @type {WholeCaseForecasts | string} the forecasts, or why there are none */
  #content = "";
  #second = 0;
  #reveal = byId("forecast-reveal", HTMLInputElement);

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
    this.#reveal.addEventListener("change", () => this.render());
    byId("forecast-preview").addEventListener("click", () => host.preview(this.#second * SECOND));
  }

  /** @param {WholeCaseForecasts | string} content */
  show(content) {
    if (content === this.#content) return;
    this.#content = content;
    this.render();
    if (typeof content === "string") return;
    byId("forecast-then-switch").hidden = !content.as_it_looked && !content.causal.stored && !!content.causal.obstacle;
    setText(byId("forecast-surprise-count"), count(content.surprises.length, "surprise"));
    fill(byId("forecast-surprises"), ...content.surprises.map((surprise) => this.#surpriseView(surprise)));
  }

  /** @param {number} time */
  follow(time) {
    const second = Math.floor(time / SECOND);
    if (second === this.#second) return;
    this.#second = second;
    byId("forecast-teaching", HTMLAnchorElement).search = `?t=${second}`;
    this.render();
  }

  render() {
    const [content, { taxonomy }] = [this.#content, this.#host];
    const outlook = typeof content === "string" ? null : outlookAt(content, this.#second, taxonomy);
    const [reason, canBeMade] = outlook ? ["", false] : this.#whyNone();
    byId("forecast-moment").hidden = !outlook;
    byId("forecast-case").hidden = typeof content === "string";
    byId("forecast-make").hidden = !canBeMade;
    setText(byId("forecast-absent"), reason);
    if (!outlook) return;

    const colourOf = (/** @type {ForecastStep} */ { label, names }) => taxonomy.colour(label, names.length - 1);
    const look = { isRevealed: this.#reveal.checked, colourOf };
    fill(byId("forecast-state"), ...stateViews(outlook, look));
    fill(byId("forecast-answers"), ...answerViews(outlook, look));
    fill(byId("forecast-horizons"), ...horizonViews(outlook, look));
    setText(byId("forecast-origin"), caveats(outlook));
  }

  /** @returns {[string, boolean]} the reason, and whether the model could be asked to put it right */
  #whyNone() {
    const content = this.#content;
    if (typeof content === "string") return [content, false];
    const { causal, as_it_looked } = content;
    const index = this.#second - content.start;
    if (!(index in content.forecasts) && this.#second < content.case_seconds) return ["Forecasting…", false];
    if (content.states[index]) return ["This label is newer than the forecaster. Retrain to forecast from it.", false];
    if (!content.labels[index]) return ["There is no label here. A forecast starts from the current label.", false];
    if (causal.stored) return ["The model had seen nothing to go by at this moment.", false];
    const lead = as_it_looked ? "" : "No one has checked this pre-label, and it was made with hindsight. ";
    if (causal.obstacle) return [`${lead}${causal.obstacle}`, false];
    if (this.#host.isBusy()) return [`${lead}Waiting for the model…`, false];
    return [`${lead}The model first has to go through the video as it looked then, without looking ahead.`, true];
  }

  /** @param {WholeCaseForecasts["surprises"][number]} surprise */
  #surpriseView({ second, label }) {
    const view = button(null, () => this.#host.seek(second * SECOND), { className: "choice" });
    fill(view, el("small", {}, clockTime(second * SECOND)), labelView(this.#host.taxonomy, label));
    return view;
  }
}
