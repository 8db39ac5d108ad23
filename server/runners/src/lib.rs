//! Project discovery and one adapter per test runner.
