// The notifications and requests that the server sends to a client which asks for them. See docs/dev/protocol.md.

import type { DebugConfiguration } from "vscode";
import { NotificationType, RequestType } from "vscode-languageclient";

export interface Fix {
  title: string;
  /** It takes back a change of the user's, and only `redgreen.revert` applies it. */
  revert: boolean;
  files: { uri: string; before: string; after: string }[];
}

/** What would settle between changes that turn tests green and are not confirmed. */
export interface Question {
  call: string;
  answers: string[];
  /** The whole question, as a sentence. */
  text: string;
}

/** Of several folders, the one whose state comes first here is shown. */
export const STATES = ["errored", "failing", "muted", "stale", "partial", "passing", "unknown"] as const;

export type State = (typeof STATES)[number];

export interface Status {
  folder: string;
  state: State;
  /** Why the state is what it is, where the counts do not say. */
  reason: string | null;
  passed: number;
  /** Without the failing tests that are muted. */
  failed: number;
  muted: number;
  /** How many fixes are dismissed. */
  dismissed: number;
  /** Nothing runs, and nothing will until something changes. */
  idle: boolean;
  activity: string | null;
  asked: boolean;
  ticket: number | null;
  paused: boolean;
  note: string | null;
  fix: Fix | null;
  /** The title of the edit that brings the tests up to date. */
  update: string | null;
  /** How many unconfirmed changes the hover shows. None of them is a fix. */
  experiments: number;
  question: Question | null;
}

/** The argument of `redgreen.debug`. */
export interface Debugging {
  folder: string;
  configuration: DebugConfiguration;
  /** Where to stop. */
  uri: string;
  line: number;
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
  status: "passed" | "failed" | "skipped" | "errored";
  /** It has not run since the last change. */
  stale: boolean;
  /** What has kept an errored test from running. */
  error: string | null;
  muted: boolean;
  failure: Failure | null;
}

export interface Tests {
  folder: string;
  tests: Test[];
}

export const statusChanged = new NotificationType<Status>("redgreen/status");
export const testsChanged = new NotificationType<Tests>("redgreen/tests");

/** One of the editor's own models. The server gets them along with its settings, as `editorModels`. */
export interface EditorModel {
  id: string;
  name: string;
  vendor: string;
}

export interface ToolCall {
  id: string;
  function: { name: string; arguments: string };
}

export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

/** A request to a model, in the form of chat completions. */
export interface Chat {
  id: number;
  request: {
    model: string;
    messages: ChatMessage[];
    tools?: { function: { name: string; description: string; parameters: object } }[];
  };
}

export interface Choice {
  message: string;
  options: string[];
  /** It asks whether code may be sent, and is no list to pick from. */
  consent: boolean;
}

export const chatRequested = new RequestType<Chat, object, void>("redgreen/chat");
export const chatDropped = new NotificationType<{ id: number }>("redgreen/chatDropped");
export const choiceRequested = new RequestType<Choice, string | null, void>("redgreen/choose");
