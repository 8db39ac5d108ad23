// Registers a model with VS Code. Its replies are those of the test's own server, whose address is in SCRIPTED_MODEL.

const vscode = require("vscode");

const MODEL = {
  id: "one",
  name: "Scripted One",
  family: "scripted",
  version: "1",
  maxInputTokens: 100_000,
  maxOutputTokens: 10_000,
  capabilities: { toolCalling: true },
};

async function provideLanguageModelChatResponse(_model, messages, { tools }, progress) {
  const body = JSON.stringify({ messages: messages.map(({ role, content }) => ({ role, content })), tools });
  const reply = await (await fetch(process.env.SCRIPTED_MODEL, { method: "POST", body })).json();
  for (const { id, function: call } of reply.choices[0].message.tool_calls) {
    progress.report(new vscode.LanguageModelToolCallPart(id, call.name, JSON.parse(call.arguments)));
  }
}

exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideLanguageModelChatResponse,
    provideTokenCount: async (_model, text) => String(text).length / 4,
  });
