// The page's own types. Those of the result are generated, in schema.d.ts.

type Place = Schema.Location;
type Counts = Schema.TestCounts;
type Failure = Schema.Failure;
type Evidence = Schema.Evidence;
type Suspect = Schema.Suspect;
type Hypothesis = Schema.Hypothesis;
type Check = Schema.Check;
type Note = Schema.Note;
type Result = Schema.Report;

interface Excerpt extends Place {
  lines: string[];
}

/** An event. Which fields it has depends on its kind. */
interface Moment {
  seconds: number;
  event: string;
  stage?: string;
  tests?: Counts;
  failures?: Failure[];
  suspects?: Suspect[];
  groups?: Record<string, number>;
  hypotheses?: Hypothesis[];
  trials?: number;
  check?: Check;
  text?: string;
  excerpts?: Excerpt[];
}

/** A candidate that nothing pins. */
interface Experiment {
  label: string;
  title: string;
  diff: string;
  doubt: string;
  gives: string | null;
}

interface End {
  headline: string;
  exitCode: number;
  report: Result;
  /** For reading. */
  diff: string | null;
  /** For applying; null if the page does not hold it whole. */
  patch: string | null;
  reach: string | null;
  experiments: Experiment[];
  experimentsNote: string;
  /** `diff` is a change that `verify` has judged. */
  isJudged: boolean;
  review: { title: string; items: Finding[]; more: string | null }[];
  asking: { question: string; instruction: string; command: string } | null;
  nextStep: string | null;
  notChecked: string[];
  facts: [string, string][];
}

interface Finding {
  place: string;
  text: string;
  edit: string;
  tests: { title: string; diff: string }[];
}

interface Run {
  project: string;
  seconds: number;
  moments: Moment[];
  /** Null while the job runs. */
  end: End | null;
}

/** What was known at one time. */
interface State {
  seconds: number;
  stage: string;
  tests: Counts | null;
  failures: Failure[];
  suspects: Suspect[];
  hypotheses: Hypothesis[];
  trials: number;
  checks: Check[];
  output: string;
  caption: string;
  end: End | null;
}

interface DiffLine {
  kind: "same" | "removed" | "added";
  before: number;
  after: number;
  text: string;
}

interface Hunk {
  file: string;
  lines: DiffLine[];
}
