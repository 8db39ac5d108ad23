// Lends the editor's own models to the server, and shows its dialogs about them.
//
// Invariant: a model gets a request only when the server sends one, which it does only after the user's consent.

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient";
import type { Chat, ChatMessage, Choice, EditorModel, ToolCall } from "./protocol";

interface ToolCallPart {
  callId: string;
  name: string;
  input: object;
}

/** Tools came with VS Code 1.95. */
const withTools = vscode as typeof vscode &
  Partial<{
    LanguageModelTextPart: new (value: string) => { value: string };
    LanguageModelToolCallPart: new (callId: string, name: string, input: object) => ToolCallPart;
    LanguageModelToolResultPart: new (callId: string, content: unknown[]) => object;
  }>;

const JUSTIFICATION = "redgreen asks for a fix of a failing test, and proves it before it is offered.";
const REMEDIES: Record<string, string> = {
  NoPermissions: "allow redgreen under Accounts, Manage Language Model Access",
  Blocked: "its quota may be used up, so wait, or run “redgreen: Choose a Model”",
  NotFound: "run “redgreen: Choose a Model”",
};

export class Models {
  private readonly requests = new Map<number, vscode.CancellationTokenSource>();
  private known: EditorModel[] = [];

  list(): EditorModel[] {
    return this.known;
  }

  /** Returns whether the list has changed. */
  async refresh(): Promise<boolean> {
    const before = JSON.stringify(this.known);
    // Editors that are derived from VS Code may have no models at all.
    const models = await Promise.resolve()
      .then(() => vscode.lm.selectChatModels())
      .catch(() => []);
    this.known = models.map(({ id, name, vendor }) => ({ id: `${vendor}/${id}`, name, vendor }));
    return JSON.stringify(this.known) !== before;
  }

  /** The reply is a chat completion. */
  async chat({ id, request }: Chat): Promise<object> {
    const source = new vscode.CancellationTokenSource();
    this.requests.set(id, source);
    try {
      const model = (await vscode.lm.selectChatModels()).find((it) => `${it.vendor}/${it.id}` === request.model);
      if (!model) throw vscode.LanguageModelError.NotFound("The editor no longer has that model");
      const message = await complete(model, request, source.token);
      return { choices: [{ message, finish_reason: "stop" }] };
    } catch (error) {
      const remedy = error instanceof vscode.LanguageModelError ? REMEDIES[error.code] : undefined;
      const message = (error instanceof Error ? error.message : String(error)).replace(/\.$/, "");
      return new ResponseError(LSPErrorCodes.RequestFailed, remedy ? `${message}; ${remedy}` : message);
    } finally {
      this.requests.delete(id);
      source.dispose();
    }
  }

  drop(id: number): void {
    this.requests.get(id)?.cancel();
  }
}

export async function choose({ message, options, consent }: Choice): Promise<string | null> {
  if (!consent) return (await vscode.window.showQuickPick(options, { title: message, ignoreFocusOut: true })) ?? null;
  const end = message.indexOf("? ") + 1;
  const detail = message.slice(end).trim();
  return (
    (await vscode.window.showInformationMessage(message.slice(0, end), { modal: true, detail }, ...options)) ?? null
  );
}

async function complete(
  model: vscode.LanguageModelChat,
  request: Chat["request"],
  token: vscode.CancellationToken,
): Promise<ChatMessage> {
  // The server knows both errors by their words, and asks again in another way.
  if (request.tools && !withTools.LanguageModelToolCallPart) throw new Error("This editor does not support tools");
  const size = await model.countTokens(request.messages.map(({ content }) => content ?? "").join("\n"), token);
  if (size > model.maxInputTokens) throw new Error("The prompt is too long");

  const tools = request.tools?.map(({ function: { name, description, parameters } }) => ({
    name,
    description,
    inputSchema: parameters,
  }));
  const options = { justification: JUSTIFICATION, tools };
  const response = await model.sendRequest(request.messages.map(toEditor), options, token);
  const { stream = response.text } = response as { stream?: AsyncIterable<unknown> };
  const { LanguageModelTextPart: Text, LanguageModelToolCallPart: Call } = withTools;
  let content = "";
  const calls: ToolCall[] = [];
  for await (const part of stream) {
    if (typeof part === "string") content += part;
    else if (Text && part instanceof Text) content += part.value;
    else if (Call && part instanceof Call) {
      calls.push({ id: part.callId, function: { name: part.name, arguments: JSON.stringify(part.input) } });
    }
  }
  return { role: "assistant", content, tool_calls: calls };
}

/** The editor has no role for instructions or for a tool, so the user speaks for both. */
function toEditor({
  role,
  content,
  tool_calls: calls,
  tool_call_id: id,
}: ChatMessage): vscode.LanguageModelChatMessage {
  const {
    LanguageModelTextPart: Text,
    LanguageModelToolCallPart: Call,
    LanguageModelToolResultPart: Result,
  } = withTools;
  const text = content ?? "";
  const { Assistant, User } = vscode.LanguageModelChatMessageRole;
  let parts: unknown = text;
  if (Text && Result && id !== undefined) {
    parts = [new Result(id, [new Text(text)])];
  } else if (Text && Call && calls) {
    const called = calls.map((call) => new Call(call.id, call.function.name, JSON.parse(call.function.arguments)));
    parts = text ? [new Text(text), ...called] : called;
  }
  // The types of 1.91 know only text.
  return new vscode.LanguageModelChatMessage(role === "assistant" ? Assistant : User, parts as string);
}
