//! Model services, what is said to them, and the reading of their replies.
//!
//! Invariants: a [`Client`] exists only for services that the user has agreed to, and masks all that it sends. A reply
//! is data: it becomes an edit only where it fits the project's text in exactly one way.

mod address;
mod answer;
mod client;
mod cloud;
mod endpoint;
mod exchange;
mod place;
mod reply;
mod retry;
mod services;
mod settings;
mod tokens;

pub use address::Address;
pub use answer::Answer;
pub use client::{Client, Stop};
pub use place::{Workspace, place};
pub use reply::{Ask, Cause, Example, Fix, Reply};
pub use settings::{Caps, Choice, ModelSettings, Provider};
pub use tokens::{clip, tokens};
