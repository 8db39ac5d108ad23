//! One file for each request, or family of notifications, that the editor sends.

pub mod code_action;
pub mod code_lens;
pub mod configuration;
pub mod documents;
pub mod execute_command;
pub mod folders;
pub mod hover;
pub mod initialize;
pub mod inlay_hint;
