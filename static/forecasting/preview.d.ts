// What the preview API speaks. See indexer/forecasting/{jobs,precedents}.py.

interface PreviewFrame {
  seconds: number;
  url: string;
  state: ForecastState & { probability: number };
}

interface PreviewJob extends Job {
  result: { frames?: PreviewFrame[]; forecaster?: ForecastSource };
}

interface SimilarClips {
  step: ForecastState | null;
  clips: {
    case: string;
    case_id: number;
    second: number;
    start: number;
    end: number;
    has_video: boolean;
    after: ForecastState;
    page_url: string;
  }[];
}
