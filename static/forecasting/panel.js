/** The forecast beside the player. The markup that it fills is templates/forecasting/panel.html. */

import { SECOND } from "../editor/model/spans.js";
import { button, byId, el, fill, setText } from "../editor/ui/dom.js";
import { clockTime, count } from "../editor/ui/format.js";
import { caveats, horizonView } from "./horizon.js";

/**
 * @typedef {object} Host
 * @property {(label: number | null) => HTMLElement} labelView
 * @property {(time: number) => void} seek
 * @property {(time: number) => void} preview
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
    this.#reveal.addEventListener("change", () => this.#render());
    byId("forecast-preview").addEventListener("click", () => host.preview(this.#second * SECOND));
  }

  /** @param {WholeCaseForecasts | string} content */
  show(content) {
    if (content === this.#content) return;
    this.#content = content;
    this.#render();
    if (typeof content === "string") return;
    setText(byId("forecast-source"), `${content.forecaster.description}.`);
    setText(byId("forecast-surprise-count"), count(content.surprises.length, "surprise"));
    fill(byId("forecast-surprises"), ...content.surprises.map((surprise) => this.#surpriseView(surprise)));
  }

  /** @param {number} time */
  follow(time) {
    const second = Math.floor(time / SECOND);
    if (second === this.#second) return;
    this.#second = second;
    this.#render();
  }

  #render() {
    const content = this.#content;
    const second = typeof content === "string" ? 0 : this.#second - content.start;
    const rows = typeof content === "string" ? null : content.forecasts[second];
    byId("forecast-moment").hidden = !rows;
    byId("forecast-case").hidden = typeof content === "string";
    setText(byId("forecast-absent"), rows ? "" : whyNone(content, second));
    if (typeof content === "string" || !rows) return;

    fill(byId("forecast-state"), this.#host.labelView(content.labels[second]));
    setText(byId("forecast-origin"), caveats(content.by_person[second], content.forecaster));
    const views = content.horizons.map((ahead, index) => this.#horizonView(content, second, ahead, rows[index]));
    fill(byId("forecast-horizons"), ...views);
  }

  /** @param {WholeCaseForecasts} content @param {number} second @param {number} ahead @param {number[]} row */
  #horizonView(content, second, ahead, [change, ...pairs]) {
    const actual = content.labels.at(second + ahead);
    /** @type {Origin} */
    const origin = content.by_person[second + ahead] ? "person" : "prelabel";
    const labels = pairs.filter((_, index) => index % 2 === 0);
    const isRevealed = this.#reveal.checked;
    const missed = isRevealed && actual !== undefined && !labels.includes(actual ?? NaN) ? [actual] : [];
    const rows = [...labels, ...missed].map((label, rank) => ({
      name: this.#host.labelView(label),
      probability: rank < labels.length ? pairs[2 * rank + 1] / 1000 : undefined,
      revealed: isRevealed && label === actual ? origin : null,
    }));
    return horizonView(ahead, change / 1000, rows, isRevealed && actual === undefined && "The case had ended.");
  }

  /** @param {WholeCaseForecasts["surprises"][number]} surprise */
  #surpriseView({ second, label }) {
    const view = button(null, () => this.#host.seek(second * SECOND), { className: "choice" });
    fill(view, el("small", {}, clockTime(second * SECOND)), this.#host.labelView(label));
    return view;
  }
}

/** @param {WholeCaseForecasts | string} content @param {number} second from its start */
function whyNone(content, second) {
  if (typeof content === "string") return content;
  if (!(second in content.forecasts) && content.start + second < content.case_seconds) return "Forecasting…";
  if (content.labels[second]) return "This label is newer than the forecaster. Retrain to forecast from it.";
  return "There is no label here. A forecast starts from the current label.";
}
