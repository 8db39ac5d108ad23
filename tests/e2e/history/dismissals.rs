//! A fix that the user has dismissed has nothing offered in its place.

use redgreen_core::Outcome;
use redgreen_engine::patch_id;
use redgreen_engine::{Finished, Job, Task};

use super::job;
use super::memory::cart;
use crate::support::Project;

fn fix(project: &Project, dismissed: &[String]) -> Finished {
    redgreen_engine::run(&Job { dismissed: dismissed.to_vec(), ..job(project) }, Task::Fix)
}

mod slow {
    use super::*;

    #[test]
    fn a_dismissed_fix_admits_no_twin_and_other_failures_are_still_fixed() {
        let project = cart("cart");
        let dismissed = [patch_id(fix(&project, &[]).verified.unwrap().patch())];
        for is_remembered in [true, false] {
            if !is_remembered {
                project.run(&["memory", "--clear"]).is("cleaned");
            }
            let report = fix(&project, &dismissed).report;
            assert_eq!((report.outcome, &report.patch), (Outcome::NoFix, &None), "{}", report.reason);
            assert!(report.reason.starts_with("You have dismissed the fix for `test_total`"), "{}", report.reason);
            assert!(report.reason.contains("redgreen.restoreDismissed"));
        }

        project.write("area.py", "def area(width, height):\n    return width + height\n");
        project.write("test_area.py", "from area import area\n\n\ndef test_area():\n    assert area(3, 7) == 21\n");
        let report = fix(&project, &dismissed).report;
        assert_eq!(report.outcome, Outcome::Partial, "{}", report.reason);
        assert_eq!(report.patch.unwrap().paths().map(|file| file.as_str()).collect::<Vec<_>>(), ["area.py"]);
        assert!(report.warnings.iter().any(|warning| warning.starts_with("You have dismissed")));
    }
}
