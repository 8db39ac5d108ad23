//! The protocol's own forms: framing, URIs, positions and capabilities. Nothing here has state.

pub mod abilities;
pub mod position;
pub mod transport;
pub mod uri;
