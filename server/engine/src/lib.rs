//! The pipeline from a failing test to a proven patch.
