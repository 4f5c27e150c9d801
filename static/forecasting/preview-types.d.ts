// What the preview API speaks. See indexer/forecasting/{jobs,precedents}.py.

type PreviewGuess = ForecastState & { probability: number };

interface PreviewFrame {
  seconds: number;
  url: string;
  state: PreviewGuess;
}

interface PreviewJob extends Job {
  result: {
    changes?: { state: PreviewGuess; url: string | null; differs: boolean; precedent_url: string | null }[];
    frames?: PreviewFrame[];
    forecaster?: ForecastSource;
  };
}

interface PrecedentClip {
  case: string;
  case_id: number;
  second: number;
  start: number;
  end: number;
  has_video: boolean;
  after: ForecastState;
  page_url: string;
}

interface PreviewChoice {
  step: PreviewGuess;
  is_plausible: boolean;
  clips: PrecedentClip[];
}

interface SimilarClips {
  step: PreviewGuess | null;
  is_plausible: boolean;
  clips: PrecedentClip[];
  alternatives: PreviewChoice[];
}
