//! The requests that wait for a job that someone has asked for.
//!
//! Invariant: they start in the order in which they came, and before any background work.

use std::collections::VecDeque;

use crate::request::{Request, RequestId};

#[derive(Default)]
pub struct Queue {
    waiting: VecDeque<(RequestId, Request)>,
    last_id: u64,
}

impl Queue {
    pub fn next_id(&mut self) -> RequestId {
        self.last_id += 1;
        RequestId(self.last_id)
    }

    pub fn push(&mut self, id: RequestId, request: Request) {
        self.waiting.push_back((id, request));
    }

    pub fn pop(&mut self) -> Option<(RequestId, Request)> {
        self.waiting.pop_front()
    }

    pub fn first(&self) -> Option<&Request> {
        self.waiting.front().map(|(_, request)| request)
    }

    /// Takes out the requests that are meant.
    pub fn remove(&mut self, is_meant: impl Fn(RequestId) -> bool) -> Vec<RequestId> {
        let removed = self.waiting.iter().map(|(id, _)| *id).filter(|&id| is_meant(id)).collect();
        self.waiting.retain(|(id, _)| !is_meant(*id));
        removed
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }
}
