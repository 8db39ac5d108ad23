//! Short work on a workspace's job thread that shows no progress and ends in no report.
//!
//! Invariant: a chore takes a job's place. Whatever starts next cancels it, and what it still reports is not heard.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::JoinHandle;

use redgreen_core::Cancel;
use redgreen_engine::Job;

use crate::jobs::{JobId, News};
use crate::session::Event;
use crate::workspace::Workspace;

pub type Parcel = Box<dyn Any + Send>;
type Hear = Box<dyn FnMut(&mut Workspace, Parcel)>;
type Then = Box<dyn FnOnce(&mut Workspace, Parcel)>;

pub struct Chore {
    pub id: JobId,
    pub cancel: Cancel,
    hear: Option<Hear>,
    then: Option<Then>,
}

/// A chore that tells of `N` along the way and ends in a `T`.
pub struct Started<'a, N, T>(&'a mut Chore, std::marker::PhantomData<(N, T)>);

impl<N: 'static, T: 'static> Started<'_, N, T> {
    pub fn hearing(self, mut hear: impl FnMut(&mut Workspace, N) + 'static) -> Self {
        self.0.hear = Some(Box::new(move |workspace, parcel| {
            parcel.downcast().into_iter().for_each(|news| hear(workspace, *news));
        }));
        self
    }

    pub fn then(self, then: impl FnOnce(&mut Workspace, T) + 'static) {
        self.0.then = Some(Box::new(|workspace, parcel| {
            if let Ok(result) = parcel.downcast() {
                then(workspace, *result);
            }
        }));
    }
}

impl Workspace {
    /// `work` gets the job, a function that waits for the older job's end and says whether there was one, and a function
    /// for its news.
    pub fn chore<N: Send + 'static, T: Send + Default + 'static>(
        &mut self,
        work: impl FnOnce(&Job, &mut dyn FnMut() -> bool, &dyn Fn(N)) -> T + Send + 'static,
    ) -> Started<'_, N, T> {
        self.abandon();
        let job = Job { buffers: self.files.buffers(), background: true, ..self.job() };
        let (id, cancel, events) = (JobId::next(), job.cancel.clone(), self.editor.events.clone());
        let mut older = self.jobs.thread.take();
        self.jobs.thread = Some(std::thread::spawn(move || {
            let mut wait = || older.take().map(JoinHandle::join).is_some();
            let tell = |news: N| drop(events.send(Event::Job(id, News::Told(Box::new(news)))));
            // Cold runs do all that a chore does, so after a panic the pass goes on without it.
            let result = catch_unwind(AssertUnwindSafe(|| work(&job, &mut wait, &tell))).unwrap_or_default();
            let _ = events.send(Event::Job(id, News::Done(Box::new(result))));
            wait();
        }));
        Started(self.jobs.chore.insert(Chore { id, cancel, hear: None, then: None }), Default::default())
    }

    pub fn chore_told(&mut self, parcel: Parcel) {
        let Some(mut hear) = self.jobs.chore.as_mut().and_then(|chore| chore.hear.take()) else { return };
        hear(self, parcel);
        if let Some(chore) = &mut self.jobs.chore {
            chore.hear = Some(hear);
        }
    }

    pub fn chore_done(&mut self, parcel: Parcel) {
        if let Some(then) = self.jobs.chore.take().and_then(|chore| chore.then) {
            then(self, parcel);
        }
    }
}
