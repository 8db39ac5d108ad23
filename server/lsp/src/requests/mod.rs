//! One file for each request, or family of notifications, that the editor sends.

pub mod code_action;
pub mod configuration;
pub mod documents;
pub mod execute_command;
pub mod hover;
pub mod initialize;
