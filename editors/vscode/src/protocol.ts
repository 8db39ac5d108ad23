// The two notifications that the server sends to a client which asks for them. docs/editors.md describes them.

import { NotificationType } from "vscode-languageclient";

export interface Fix {
  title: string;
  files: { uri: string; before: string; after: string }[];
}

export interface Status {
  folder: string;
  passed: number;
  failed: number;
  activity: string | null;
  asked: boolean;
  ticket: number | null;
  paused: boolean;
  note: string | null;
  fix: Fix | null;
}

export interface Failure {
  uri: string;
  line: number;
  message: string;
  expected: string | null;
  actual: string | null;
}

export interface Test {
  id: string;
  file: string;
  /** Null for a file or a build that fails as a whole. */
  name: string | null;
  uri: string;
  line: number | null;
  seconds: number | null;
  status: "passed" | "failed" | "skipped";
  muted: boolean;
  failure: Failure | null;
}

export interface Tests {
  folder: string;
  tests: Test[];
}

export const statusChanged = new NotificationType<Status>("redgreen/status");
export const testsChanged = new NotificationType<Tests>("redgreen/tests");
