//! What a process tree uses, as far as `/proc` tells and lets it be limited.

use std::fs;
use std::time::Duration;

use rustix::process::Pid;

/// A fork bomb grows faster than it can be listed. This many is far past the limit on processes.
const MAX_LISTED: usize = 2048;
/// Beside one busy program, work at this priority gets a quarter of a core. At the lowest it would get 1.5%.
pub(crate) const BACKGROUND_NICE: i32 = 5;
/// The unit of the times in a `stat` file, on every architecture that Rust runs Linux on.
const TICK: Duration = Duration::from_millis(10);

/// What a tree is doing. Without `/proc` it seems to sleep.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Activity {
    /// Some thread runs, or is ready to.
    pub wants_processor: bool,
    /// Processor time, with that of the children that have ended.
    pub used: Duration,
}

/// `root` and its descendants.
pub(crate) fn tree(root: Pid) -> Vec<Pid> {
    let mut found = vec![root];
    let mut next = 0;
    while found.len() < MAX_LISTED
        && let Some(&pid) = found.get(next)
    {
        next += 1;
        for task in fs::read_dir(format!("/proc/{}/task", pid.as_raw_nonzero())).into_iter().flatten().flatten() {
            let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
            found.extend(children.split_whitespace().filter_map(|child| Pid::from_raw(child.parse().ok()?)));
        }
    }
    found
}

/// The bytes of memory that are this process's own. Mapped files are left out, as the kernel can drop them.
pub(crate) fn memory(pid: Pid) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", pid.as_raw_nonzero())).unwrap_or_default();
    let kilobytes = |line: &str| line.split_whitespace().nth(1)?.parse::<u64>().ok();
    let own = |line: &&str| ["RssAnon:", "RssShmem:", "VmSwap:"].iter().any(|field| line.starts_with(field));
    status.lines().filter(own).filter_map(kilobytes).sum::<u64>() << 10
}

pub(crate) fn activity(root: Pid) -> Activity {
    let mut activity = Activity::default();
    for pid in tree(root) {
        let folder = format!("/proc/{}", pid.as_raw_nonzero());
        activity.used += processor_time(&fs::read_to_string(format!("{folder}/stat")).unwrap_or_default());
        if !activity.wants_processor {
            let threads = fs::read_dir(format!("{folder}/task")).into_iter().flatten().flatten();
            let mut stats = threads.filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok());
            activity.wants_processor = stats.any(|stat| fields(&stat).next() == Some("R"));
        }
    }
    activity
}

/// The fields of a `stat` file from the state on. The name before them may hold spaces and brackets.
fn fields(stat: &str) -> impl Iterator<Item = &str> {
    stat.rsplit_once(')').map_or("", |(_name, fields)| fields).split_whitespace()
}

/// The sum of `utime`, `stime`, `cutime` and `cstime`.
fn processor_time(stat: &str) -> Duration {
    fields(stat).skip(11).take(4).map(|ticks| TICK * ticks.parse().unwrap_or(0)).sum()
}

/// Lowers the priority of the session that `pid` leads.
///
/// Most desktop kernels share the processor between sessions first, and a sandbox starts one of its own, so the
/// priority of its processes alone would yield to nobody.
pub(crate) fn lower_session(pid: Pid) {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).unwrap_or_default();
    if session(&stat) == Some(pid) {
        // Not every kernel has this file, and this is tried several times a second.
        let _ = fs::write(format!("/proc/{}/autogroup", pid.as_raw_nonzero()), BACKGROUND_NICE.to_string());
    }
}

/// The session in a `stat` file. In a container it is 0 if its leader is outside, which `getsid` does not survive.
fn session(stat: &str) -> Option<Pid> {
    Pid::from_raw(fields(stat).nth(3)?.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_may_be_led_from_outside() {
        assert_eq!(session("9 (a) b 1) S 1 9 7 0 -1"), Pid::from_raw(7));
        assert_eq!(session("9 (bwrap) S 1 0 0 0 -1"), None);
        assert_eq!(session(""), None);
    }

    #[test]
    fn processor_time_includes_that_of_ended_children() {
        let stat = "9 (a) R 1) S 1 9 7 0 -1 4194304 80 70 60 50 1 2 30 40 20 0 1";
        assert_eq!(processor_time(stat), Duration::from_millis(730));
        assert_eq!(processor_time(""), Duration::ZERO);
    }
}
