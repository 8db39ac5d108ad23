//! The sandbox policy, mirrors and process supervision.
