//! Asks a model for fixes and reproductions, and trusts nothing that it says.

/// Whether a job may use the model of its settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Consult {
    #[default]
    No,
    Ask,
    /// Put the first prompt in the report, and send nothing.
    Preview,
}
