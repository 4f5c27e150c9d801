// What the forecast API speaks. See indexer/forecasting/{whole_case,outlook,similar}.py.

interface ForecastSource {
  number: number;
  kind: string;
  description: string;
  learned_from_case: boolean;
  skill: number | null;
}

interface WholeCaseForecasts {
  revision: number;
  forecaster: ForecastSource;
  horizons: number[];
  /** The second with which the long lists begin. */
  start: number;
  case_seconds: number;
  labels: (number | null)[];
  by_person: boolean[];
  /** For each second and horizon: the chance of a change, then each likely label and its chance, in thousandths. */
  forecasts: (number[][] | null)[];
  surprises: { second: number; probability: number; label: number }[];
}

interface ForecastState {
  label: number;
  path: string;
}

type Origin = "person" | "prelabel";

interface OutlookHorizon {
  seconds: number;
  likely: (ForecastState & { probability: number })[];
  change: number;
  actual: ForecastState | null;
  actual_from: Origin | null;
}

interface Outlook {
  second: number;
  forecaster: ForecastSource;
  state: ForecastState;
  state_from: Origin;
  horizons: OutlookHorizon[];
  notice: string;
}
