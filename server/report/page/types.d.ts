// What the page reads of its data. docs/report.schema.json describes the result in full.

interface Place {
  file: string;
  line: number;
}

interface Counts {
  passed: number;
  failed: number;
  skipped: number;
}

interface Failure extends Place {
  id: string;
  message: string;
  expected: string | null;
  actual: string | null;
  frames: (Place & { function: string })[];
  group: number | null;
}

interface Evidence {
  kind: string;
  text: string;
}

interface Suspect extends Place {
  function: string | null;
  score: number;
  code: string;
  group: number;
  evidence: Evidence[];
}

interface Hypothesis {
  title: string;
  confidence: number;
  status: string;
  refuted_by: string | null;
}

interface Check {
  name: string;
  result: "satisfied" | "abstain" | "violation";
  detail: string;
}

interface Excerpt extends Place {
  lines: string[];
}

interface Note {
  kind: string;
  text: string;
  line: number | null;
  quote: string | null;
}

interface Result {
  outcome: string;
  reason: string;
  title: string | null;
  isolation: string | null;
  tests: Counts;
  failures: Failure[];
  suspects: Suspect[];
  hypotheses: Hypothesis[];
  breaking_change: { summary: string; diff: string; commit: { id: string; subject: string } | null } | null;
  neighbours?: { crash_test: { diff: string } | null } | null;
  expectation: { title: string; diff: string } | null;
  model: { input_tokens: number; output_tokens: number } | null;
  impact: { risk: string } | null;
  targets: string[];
  checks: Check[];
  warnings: string[];
  output: string | null;
  reproduction: { tests: string[]; notes: Note[] } | null;
  pull_request: { url: string; number: number } | null;
  origin: { commit: string | null; issue: string | null; rerun: string[] };
  stats: { trials: number };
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

interface End {
  headline: string;
  exitCode: number;
  report: Result;
  /** For reading. */
  diff: string | null;
  /** For applying; null if the page does not hold it whole. */
  patch: string | null;
  reach: string | null;
  notChecked: string[];
  facts: [string, string][];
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
