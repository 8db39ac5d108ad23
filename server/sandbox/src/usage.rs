//! What a process tree uses, as far as `/proc` tells and lets it be limited.

use std::fs;

use rustix::process::Pid;

/// A fork bomb grows faster than it can be listed. This many is far past the limit on processes.
const MAX_LISTED: usize = 2048;

/// `root` and its descendants.
pub(crate) fn tree(root: Pid) -> Vec<Pid> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&pid) = found.get(next).filter(|_| found.len() < MAX_LISTED) {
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

/// Gives the session that `pid` leads the lowest priority.
///
/// Most desktop kernels share the processor between sessions first, and a sandbox starts one of its own, so the
/// priority of its processes alone would yield to nobody.
pub(crate) fn lower_session(pid: Pid) {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_nonzero())).unwrap_or_default();
    if session(&stat) == Some(pid) {
        let _ = fs::write(format!("/proc/{}/autogroup", pid.as_raw_nonzero()), "19");
    }
}

/// The session in a `stat` file. In a container it is 0 if its leader is outside, which `getsid` does not survive.
fn session(stat: &str) -> Option<Pid> {
    let (_name, fields) = stat.rsplit_once(')')?;
    Pid::from_raw(fields.split_whitespace().nth(3)?.parse().ok()?)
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
}
