//! Repeats tests on a tree that this job has built, without building it again.
//!
//! A runner takes part by leaving an archive of its build at [`to_keep`], and by starting the tests from the one at
//! [`given`]. Such a start lacks whatever else the build did, so it is trusted only to confirm the build's results.
//!
//! Invariant: a flaky test is no likelier to go unnoticed than in a build. One repeat is two starts, which must both end
//! as the build did. If one does not, that one is the result. If neither does, the tree is built again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use redgreen_core::{Cancel, Patch, RelPath, Status, TestError, TestId, TestResult, digest};
use redgreen_sandbox::Paths;
use rustix::fs::{Mode, OFlags};
use tracing::debug;

use crate::error::RunnerError;
use crate::run::{Run, RunRequest};

/// Of each project, the job's first build stays, and the latest others.
const MAX_KEPT: usize = 4;
const POLL: Duration = Duration::from_millis(50);

/// Where the runner of the project in `dir` leaves its build, as it was before any test ran.
pub(crate) fn to_keep(paths: &Paths, dir: &RelPath) -> PathBuf {
    paths.scratch.join(format!("build-{}", digest(dir.as_str())))
}

/// Where the build is, if the run is a repeat.
pub(crate) fn given(paths: &Paths) -> PathBuf {
    paths.scratch.join("build")
}

/// One project's build of one tree.
pub(crate) struct KeptBuild {
    project: usize,
    patch: Patch,
    /// Open and without a name, so it goes with the job, however that ends.
    archive: Mutex<File>,
    endings: BTreeMap<TestId, Ending>,
}

type Ending = (Status, String);

fn ending(result: &TestResult) -> Ending {
    (result.status, result.fingerprint())
}

impl KeptBuild {
    /// Copies the archive into a layer, at [`given`].
    pub fn give(&self, paths: &Paths) -> io::Result<()> {
        let mut archive = self.archive.lock();
        archive.rewind()?;
        io::copy(&mut *archive, &mut File::create(given(paths))?)?;
        Ok(())
    }

    fn is_confirmed_by(&self, run: &Run, tests: &[TestId]) -> bool {
        let is_alike = |result: &TestResult| self.endings.get(&result.id) == Some(&ending(result));
        tests.iter().all(|test| run.results.contains_key(test)) && run.results.values().all(is_alike)
    }
}

#[derive(Default)]
pub(crate) struct Builds {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    kept: Vec<Arc<KeptBuild>>,
    /// The trees of the proofs' runs that are under way.
    pending: Vec<Patch>,
}

impl Builds {
    /// Answers a request whose tests are all of `project`, if that is known. `start` makes one run.
    pub fn run(
        &self,
        request: &RunRequest,
        project: Option<usize>,
        cancel: &Cancel,
        start: impl Fn(Option<&KeptBuild>) -> Result<Run, RunnerError>,
    ) -> Result<Run, RunnerError> {
        if request.proof {
            let _pending = PendingBuild::announce(self, &request.patch);
            return start(None);
        }
        if request.first || !request.skip.is_empty() || request.conditions != Default::default() {
            return start(None);
        }
        let Some(project) = project else { return start(None) };
        let Some(tests) = &request.tests else { return start(None) };
        let build = self.wait_for(project, &request.patch, cancel)?;
        let Some(build) = build.filter(|build| tests.iter().all(|test| build.endings.contains_key(test))) else {
            return start(None);
        };
        debug!(project, "repeating tests on a kept build");
        let one = start(Some(&build))?;
        let other = start(Some(&build))?;
        match [&one, &other].map(|run| build.is_confirmed_by(run, tests)) {
            [true, _] => Ok(other),
            [false, true] => Ok(one),
            [false, false] => {
                debug!(project, "neither repeat ended as the build did, so it is built again");
                self.state.lock().kept.retain(|kept| !Arc::ptr_eq(kept, &build));
                start(None)
            }
        }
    }

    /// Takes the archive that a project's runner has left, if it has.
    pub fn keep(&self, project: usize, archive: &Path, patch: &Patch, run: &Run) {
        // The tests could have put a link or a pipe in its place.
        let opened = rustix::fs::open(archive, OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
        let is_plain = |file: &File| file.metadata().is_ok_and(|meta| meta.is_file());
        let Some(archive) = opened.ok().map(File::from).filter(is_plain) else { return };
        // Waiting twice for a test that hangs would cost more than a build.
        let is_steady = |result: &&TestResult| !result.retried && result.kind() != TestError::TIMEOUT;
        let endings = run.results.values().filter(is_steady).map(|result| (result.id.clone(), ending(result)));
        let build = KeptBuild { project, patch: patch.clone(), archive: archive.into(), endings: endings.collect() };
        let kept = &mut self.state.lock().kept;
        let own: Vec<usize> = (0..kept.len()).filter(|&at| kept[at].project == project).collect();
        if own.len() == MAX_KEPT {
            kept.remove(own[1]);
        }
        kept.push(build.into());
    }

    /// The build of this tree. One that is under way is waited for, if the project is known to leave its builds.
    fn wait_for(&self, project: usize, patch: &Patch, cancel: &Cancel) -> Result<Option<Arc<KeptBuild>>, RunnerError> {
        let mut state = self.state.lock();
        loop {
            if let Some(build) = state.kept.iter().rfind(|build| build.project == project && build.patch == *patch) {
                return Ok(Some(build.clone()));
            }
            let leaves_builds = state.kept.iter().any(|build| build.project == project);
            if !leaves_builds || !state.pending.contains(patch) {
                return Ok(None);
            }
            cancel.check()?;
            self.changed.wait_for(&mut state, POLL);
        }
    }
}

/// Stands for a run that repeats may wait for, until it is dropped.
struct PendingBuild<'a> {
    builds: &'a Builds,
    patch: &'a Patch,
}

impl<'a> PendingBuild<'a> {
    fn announce(builds: &'a Builds, patch: &'a Patch) -> PendingBuild<'a> {
        builds.state.lock().pending.push(patch.clone());
        PendingBuild { builds, patch }
    }
}

impl Drop for PendingBuild<'_> {
    fn drop(&mut self) {
        let pending = &mut self.builds.state.lock().pending;
        if let Some(at) = pending.iter().position(|patch| patch == self.patch) {
            pending.remove(at);
        }
        self.builds.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    fn failing(kind: &str) -> Run {
        let mut run = Run::default();
        run.record(TestResult::failed(TestId::new("A.java::a"), TestError::new(kind, "")));
        run
    }

    /// `kinds` is how the starts end, in turn. Returns which of them were builds, and the answer.
    fn check(archive: &Path, request: &RunRequest, kinds: &[&str]) -> (Vec<bool>, String) {
        let builds = Builds::default();
        let starts = RefCell::new(Vec::new());
        builds.keep(0, archive, &Patch::default(), &failing("Same"));
        let run = builds.run(request, Some(0), &Cancel::default(), |build| {
            starts.borrow_mut().push(build.is_none());
            Ok(failing(kinds[starts.borrow().len() - 1]))
        });
        (starts.into_inner(), run.unwrap().failures().map(TestResult::kind).collect())
    }

    fn request(test: &str) -> RunRequest {
        RunRequest { tests: Some(vec![TestId::new(test)]), ..RunRequest::default() }
    }

    #[test]
    fn a_repeat_confirms_the_build_or_shows_a_flaky_test_or_gives_way() {
        let archive = tempfile::NamedTempFile::new().unwrap();
        for (request, kinds, builds, want) in [
            (request("A.java::a"), &["Same", "Same"][..], &[false, false][..], "Same"),
            (request("A.java::a"), &["Same", "Other"], &[false, false], "Other"),
            (request("A.java::a"), &["Other", "Same"], &[false, false], "Other"),
            (request("A.java::a"), &["Other", "Other", "Built"], &[false, false, true], "Built"),
            (request("A.java::b"), &["Built"], &[true], "Built"),
            (RunRequest { proof: true, ..request("A.java::a") }, &["Built"], &[true], "Built"),
        ] {
            assert_eq!(check(archive.path(), &request, kinds), (builds.to_vec(), want.to_owned()), "{kinds:?}");
        }
    }

    #[test]
    fn a_link_is_no_build() {
        let dir = tempfile::tempdir().unwrap();
        let target = tempfile::NamedTempFile::new().unwrap();
        std::os::unix::fs::symlink(target.path(), dir.path().join("link")).unwrap();
        assert_eq!(check(&dir.path().join("link"), &request("A.java::a"), &["Built"]).0, [true]);
    }
}
