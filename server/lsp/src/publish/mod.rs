//! Sends the editor what has changed in a workspace's view.

pub mod diagnostics;
pub mod status;
