//! Patches that pass by luck.

use super::{BUGGY, FIXED, cart};
use crate::support::Project;

fn words(code: &str, first: &str, second: &str) -> Project {
    let test = format!(
        "import words\ndef test_order():\n    assert words.once(['{second}', '{first}', '{second}']) == ['{first}', '{second}']\n"
    );
    Project::new(&[("words.py", &format!("def once(all):\n    return {code}\n")), ("test_words.py", &test)])
}

fn verify(project: &Project, code: &str) -> crate::support::Ran {
    project.verify(&[("words.py", Some(&format!("def once(all):\n    return {code}\n")))])
}

#[test]
fn a_quick_target_is_repeated_in_a_worker() {
    let ran = cart().verify(&[("cart.py", Some(FIXED))]).is("verified");
    assert!(ran.json["checks"].to_string().contains("warm repeats"), "{:#}", ran.json);
}

#[test]
fn a_patch_that_gets_through_three_runs_by_luck_is_flaky() {
    // Stands for a coin that falls well in the first three runs, and then as it may.
    let luck = "    import os, random\n    lucky = os.environ['PYTHONHASHSEED'] in '012' and os.getppid() != PARENT\n";
    let code = BUGGY.replace(
        "    return price - tax\n",
        &format!("{luck}    return price + tax * (lucky or random.random() < 0.2)\n"),
    );
    let ran = cart().verify(&[("cart.py", Some(&format!("import os\nPARENT = os.getpid()\n{code}")))]);
    ran.is("flaky").checked("passes-after", "abstain");
}

mod slow {
    use super::*;

    #[test]
    fn the_order_of_a_set_proves_nothing() {
        // One of the two orders is that of the first seed.
        for (first, second) in [("ash", "elm"), ("elm", "ash")] {
            let ran = verify(&words("all", first, second), "list(set(all))");
            assert!(
                ["flaky", "changed", "untested"].contains(&ran.json["outcome"].as_str().unwrap()),
                "{:#}",
                ran.json
            );
        }
    }

    #[test]
    fn a_bug_in_the_order_of_a_set_has_a_fix_that_holds_under_every_seed() {
        let shows = |[first, second]: [&str; 2]| {
            let project = words("list(set(all))", first, second);
            (project.run(&["test"]).code != 0).then_some(project)
        };
        let pairs = [["ash", "elm"], ["fir", "oak"], ["bay", "yew"], ["box", "fig"], ["gum", "ivy"]];
        let project = pairs.into_iter().find_map(shows).expect("the first seed sorts every pair");
        let ran = verify(&project, "sorted(set(all))").is("verified");
        assert!(ran.json["checks"].to_string().contains("11 with other seeds"), "{:#}", ran.json);
    }

    #[test]
    fn a_patch_that_works_half_the_time_is_never_verified() {
        // Three runs alone would let three of these through.
        let code = BUGGY.replace("price - tax", "price + tax * (__import__('random').random() < 0.5)");
        for _ in 0..24 {
            assert_ne!(cart().verify(&[("cart.py", Some(&code))]).json["outcome"], "verified");
        }
    }
}
