// Asks the user for the value that `redgreen.answer` lacks.

import * as vscode from "vscode";
import type { Folders } from "./folders";

export interface Answer {
  uri?: string;
  call?: string;
  value?: string;
}

/** Undefined if the user gives none. With no open question it is left as it is, and the server says so. */
export async function completeAnswer(given: Answer, folders: Folders): Promise<Answer | undefined> {
  if (given.value !== undefined) return given;
  const asking = folders.all().filter((status) => status.question);
  const meant = given.uri ?? folders.active()?.uri.toString();
  const status = asking.find(({ folder }) => folder === meant) ?? asking[0];
  if (!status?.question) return given;
  if (given.call !== undefined && given.call !== status.question.call) return given;
  const value = await vscode.window.showInputBox({
    title: "redgreen",
    prompt: status.question.text,
    placeHolder: "A value as the language writes it, or the type of an error",
    ignoreFocusOut: true,
  });
  return value?.trim() ? { uri: status.folder, call: status.question.call, value } : undefined;
}
