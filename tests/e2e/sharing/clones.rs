//! A project that is given by its URL.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

pub fn url_of(project: &Project) -> String {
    project.commit();
    project.git(&["clone", "-q", "--bare", ".", &beside(project, "shop.git")]);
    format!("file://{}", beside(project, "shop.git"))
}

/// What is in the cache's folders.
pub fn leftovers(project: &Project) -> Vec<PathBuf> {
    entries(beside(project, "cache/redgreen")).iter().flat_map(entries).collect()
}

#[test]
fn a_clone_is_fixed_and_nothing_of_it_is_left() {
    let project = shop();
    let url = url_of(&project);
    let ran = project.run(&["fix", &url, "--allow-network"]).is("verified");
    assert_eq!(ran.added(), ["return price + tax;"]);
    assert_eq!(ran.json["origin"]["commit"], project.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!(project.run(&["show", "--all"]).json["runs"][0]["project"], *url);
    for (args, words) in [
        (&["fix", &url][..], "add --allow-network"),
        (&["fix", &url, "--allow-network", "--apply"], "use --out"),
        (&["fix", &format!("{url}/gone"), "--allow-network"], "cannot clone"),
        (&["fix", &format!("{url}#gone"), "--allow-network"], "branch gone not found"),
    ] {
        project.run(args).is("bad_input").says(words);
    }
    assert_eq!(leftovers(&project), [] as [PathBuf; 0]);
}

mod full {
    use super::*;

    #[test]
    fn a_cancelled_clone_goes_at_once_and_a_killed_one_with_the_next_sweep() {
        let project = shop_with("await new Promise((go) => setTimeout(go, 600_000));");
        let url = url_of(&project);
        for signal in [Signal::TERM, Signal::KILL] {
            let mut command = project.redgreen();
            command.args(["fix", &url, "--allow-network", "--test-timeout", "600"]);
            let mut job = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            eventually(|| {
                leftovers(&project).iter().find_map(|clone| entries(clone.join("cache/redgreen/layers")).pop())
            });
            project.run(&["clean"]).is("cleaned").says("nothing to free");
            kill_process(Pid::from_child(&job), signal).unwrap();
            job.wait().unwrap();
            assert_eq!(leftovers(&project).len(), usize::from(signal == Signal::KILL));
        }
        project.run(&["clean"]).is("cleaned").says("1 leftover clone");
        assert_eq!(leftovers(&project), [] as [PathBuf; 0]);
    }
}
