//! What has been said between redgreen and one model, whatever its service.
//!
//! Invariant: a conversation only grows at its end, so each request starts with the whole of the last one, and a service
//! can serve that part from its cache.

use std::fmt;

use redgreen_core::{Mask, Prompt, Tool};
use serde_json::Value;

use crate::tokens::tokens;

#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub(crate) system: String,
    pub(crate) tools: Vec<Tool>,
    pub(crate) turns: Vec<Turn>,
}

#[derive(Clone, Debug)]
pub enum Turn {
    User(String),
    Model(Message),
    /// One for each call of the message before it.
    Results(Vec<(ToolCall, String)>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// As its service wants it back, with the signatures of its reasoning.
    pub(crate) raw: Value,
    /// How many of the job's models had been given up when this one spoke.
    pub(crate) speaker: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub(crate) id: String,
    pub name: String,
    /// Null if they are no JSON.
    pub arguments: Value,
}

impl Conversation {
    pub fn new(prompt: Prompt, tools: Vec<Tool>) -> Conversation {
        Conversation { system: prompt.system, tools, turns: vec![Turn::User(prompt.user)] }
    }

    pub fn push(&mut self, turn: Turn) {
        self.turns.push(turn);
    }

    /// The text with which it starts.
    pub fn prompt(&self) -> Prompt {
        let user = if let Some(Turn::User(text)) = self.turns.first() { text.clone() } else { String::new() };
        Prompt { system: self.system.clone(), user }
    }

    /// The model's own messages go back unchanged: they are signed, and hold nothing that it has not had.
    pub(crate) fn masked(&self, mask: &Mask) -> Conversation {
        let mut masked = Conversation { system: mask.apply(&self.system), ..self.clone() };
        for turn in &mut masked.turns {
            match turn {
                Turn::User(text) => *text = mask.apply(text),
                Turn::Model(_) => {}
                Turn::Results(results) => {
                    for (_, text) in results {
                        *text = mask.apply(text);
                    }
                }
            }
        }
        masked
    }

    /// `None` until a model has spoken.
    pub(crate) fn speaker(&self) -> Option<usize> {
        self.turns.iter().find_map(|turn| if let Turn::Model(message) = turn { Some(message.speaker) } else { None })
    }

    pub fn tokens(&self) -> usize {
        let mut sum = tokens(&self.system);
        for tool in &self.tools {
            sum += tokens(tool.name) + tokens(tool.description) + tokens(&tool.parameters.to_string());
        }
        for turn in &self.turns {
            sum += match turn {
                Turn::User(text) => tokens(text),
                Turn::Model(message) => message.tokens(),
                Turn::Results(results) => results.iter().map(|(_, text)| tokens(text)).sum(),
            };
        }
        sum
    }
}

impl Message {
    pub(crate) fn tokens(&self) -> usize {
        tokens(&self.text) + self.calls.iter().map(|call| tokens(&call.to_string())).sum::<usize>()
    }
}

impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.arguments)
    }
}
