//! Model services and coding agents, what is said to them, and the reading of their replies.
//!
//! Invariants: a [`Client`] exists only for services that the user has agreed to, and masks all that it sends. A reply
//! is data: it becomes an edit only where it fits the project's text in exactly one way.

mod address;
mod agent;
mod answer;
mod client;
mod cloud;
mod conversation;
mod endpoint;
mod exchange;
mod list;
mod place;
mod reply;
mod retry;
mod services;
mod settings;
mod tokens;

pub use address::Address;
pub use agent::{Agent, AgentProgram, ToolServer};
pub use answer::Answer;
pub use client::{Client, Stop};
pub use conversation::{Conversation, Message, ToolCall, Turn};
pub use exchange::EditorChat;
pub use list::list_models;
pub use place::{Workspace, place};
pub use reply::{Ask, Cause, Change, Fix, Reply, TestClaim};
pub use settings::{Caps, Choice, ModelSettings, Provider};
pub use tokens::{clip, tokens};
