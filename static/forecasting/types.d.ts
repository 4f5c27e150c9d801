// What the forecast API speaks. See indexer/forecasting/{outlook,coming,whole_case,teaching}.py.

type Origin = "person" | "prelabel";

interface ForecastSource {
  number: number;
  kind: string;
  description: string;
  learned_from_case: boolean;
  skill: number | null;
}

/** A label, or a phase or task with one of the labels under it. */
interface ForecastStep {
  label: number;
  names: string[];
  /** As little of its path as tells it apart. */
  short?: string;
}

interface ForecastState extends ForecastStep {
  path: string;
}

type Likely = (ForecastStep & { probability: number })[];

/** In seconds. */
interface ForecastRange {
  low: number;
  median: number;
  high: number;
}

interface LevelOutlook {
  name: string;
  next: Likely;
  ends: number;
  change_s: ForecastRange;
  actual: { step: ForecastStep | null; after_s: number; origin: Origin } | null;
}

interface OutlookHorizon {
  seconds: number;
  likely: Likely;
  change: number;
  actual: ForecastStep | null;
  actual_from: Origin | null;
}

/** What a forecast rests on. */
interface Grounds {
  forecaster: ForecastSource;
  state_from: Origin;
  model_learned_from_case?: boolean;
}

interface Outlook extends Grounds {
  second: number;
  state: ForecastStep;
  confidence: number | null;
  actual: ForecastStep;
  actual_from: Origin;
  levels: LevelOutlook[];
  remaining_s: ForecastRange | null;
  actual_remaining_s: number;
  horizons: OutlookHorizon[];
  notice: string;
}

/** The long lists begin with the second `start`. docs/forecasts.md says what their rows hold. */
interface WholeCaseForecasts {
  revision: number;
  forecaster: ForecastSource;
  horizons: number[];
  start: number;
  case_seconds: number;
  labels: (number | null)[];
  by_person: boolean[];
  states: (number | null)[];
  confidence: (number | null)[];
  forecasts: (number[][] | null)[];
  answers: (number[][] | null)[];
  as_it_looked: boolean;
  causal: { stored: boolean; obstacle: string | null };
  model_learned_from_case: boolean;
  surprises: { second: number; probability: number; label: number }[];
  notice: string;
}

/** Times are in seconds of case time. */
interface Question {
  start: number;
  stop: number;
  change: number;
  end: number;
  has_video: boolean;
  now: ForecastStep;
  since: number;
  earlier: ForecastStep[];
  choices: string[][];
  answer: ForecastStep;
  forecast: LevelOutlook | null;
  forecaster: ForecastSource | null;
}
