//! The conversation in which a model writes a test, with tools or in text.

use redgreen_core::Tool;
use redgreen_models::{Answer, Conversation, Reply, TestClaim, ToolCall, Turn};
use serde::Deserialize;

use super::{Author, prompt};
use crate::error::EngineError;
use crate::propose::model::conversation::{MAX_CALLS, as_call};
use crate::propose::model::instructions::PromptStyle;
use crate::tools::{self, FOR_REPORTS, TextEdit, object, property};

const SUBMIT_TEST: &str = "submit_test";
const ASK_REPORTER: &str = "ask_reporter";
/// The rest of a job's replies are left for the fix.
const MAX_REPLIES: usize = 8;

#[derive(Deserialize)]
struct SubmitTest {
    edits: Vec<TextEdit>,
    fails_with: String,
    quote: String,
}

#[derive(Deserialize)]
struct AskReporter {
    question: String,
}

fn tools() -> Vec<Tool> {
    let test = [
        ("edits", TextEdit::schema(TextEdit::FORMAT)),
        ("fails_with", property("string", prompt::FAILS_WITH)),
        ("quote", property("string", prompt::QUOTE)),
    ];
    let mut tools: Vec<Tool> = FOR_REPORTS.iter().map(|definition| (definition.tool)()).collect();
    tools.push(Tool {
        name: SUBMIT_TEST,
        description: "Hand in the test. It is run at once, so it needs no trial first. If it is not taken you are told \
            why, nothing of it is kept, and you go on.",
        parameters: object(&test, &[]),
    });
    tools.push(Tool {
        name: ASK_REPORTER,
        description: "End without a test, as the report does not say enough or the bug is not there.",
        parameters: object(&[("question", property("string", "What to ask, in the report's language."))], &[]),
    });
    tools
}

impl Author<'_> {
    pub(super) fn converse(&mut self) -> Result<(), EngineError> {
        let model = self.model;
        let mut so_far = None;
        for _ in 0..MAX_REPLIES {
            let mut conversation = so_far.take().unwrap_or_else(|| self.start());
            let message = match model.ask(self.toolbox.redacted.project.job, &conversation) {
                None => return Ok(()),
                Some(Answer::Complete(message)) => message,
                Some(Answer::StartOver | Answer::Truncated | Answer::Refused(_) | Answer::Empty) => continue,
            };
            let next = if message.calls.is_empty() {
                Turn::User(self.act_on_text(&message.text)?)
            } else {
                let mut results = Vec::new();
                for (index, call) in message.calls.iter().enumerate() {
                    let is_due = index < MAX_CALLS && !self.is_done;
                    results.push((call.clone(), if is_due { self.call(call)? } else { "Not done.".to_owned() }));
                }
                Turn::Results(results)
            };
            if self.is_done {
                return Ok(());
            }
            conversation.push(Turn::Model(message));
            conversation.push(next);
            so_far = Some(conversation);
        }
        model.remark(format!("{} gave no test that holds, in {MAX_REPLIES} replies", model.name()));
        Ok(())
    }

    fn start(&self) -> Conversation {
        let (style, tools) =
            if self.model.takes_tools() { (PromptStyle::Tools, tools()) } else { (PromptStyle::Text, Vec::new()) };
        Conversation::new(prompt::write(self.toolbox.redacted, self.report, style, self.model.prompt_tokens()), tools)
    }

    fn call(&mut self, ToolCall { name, arguments, .. }: &ToolCall) -> Result<String, EngineError> {
        let unusable = |why: String| Ok(format!("That could not be done: {why}."));
        match name.as_str() {
            SUBMIT_TEST => match tools::parse(arguments) {
                Ok(SubmitTest { edits, fails_with, quote }) => {
                    let patch = self.toolbox.redacted.patch(TextEdit::changes(&edits));
                    self.hand_in(patch, TestClaim { fails_with, quote, question: None })
                }
                Err(why) => unusable(why),
            },
            ASK_REPORTER => match tools::parse(arguments) {
                Ok(AskReporter { question }) => {
                    self.ask_reporter(&question);
                    Ok(String::new())
                }
                Err(why) => unusable(why),
            },
            _ => self.use_tool(name, arguments),
        }
    }

    fn use_tool(&self, name: &str, arguments: &serde_json::Value) -> Result<String, EngineError> {
        self.model.note_call(name, arguments);
        Ok(self.toolbox.call(name, arguments)?.unwrap_or_else(|why| why))
    }

    /// Returns what the model is told.
    fn act_on_text(&mut self, text: &str) -> Result<String, EngineError> {
        let claim = TestClaim::read(text);
        if let Some(question) = &claim.question {
            self.ask_reporter(question);
            return Ok(String::new());
        }
        let reply = Reply::read(text).unwrap_or_default();
        if let Some(fix) = reply.fixes.first().filter(|_| !claim.quote.is_empty()) {
            return self.hand_in(self.toolbox.redacted.patch_in(fix, &[], None), claim);
        }
        let mut results = Vec::new();
        for (name, arguments) in reply.asks.iter().take(MAX_CALLS).map(as_call) {
            results.push(format!("{name} {arguments}\n{}", self.use_tool(name, &arguments)?));
        }
        if results.is_empty() {
            // Some servers drop tools without a word.
            results.push(format!("That holds no test. If you have no tools: {}", prompt::text_form()));
        }
        Ok(results.join("\n\n"))
    }
}
