//! `test`, `explain`, `fix` and `verify` on Python projects, from the outside.

use std::fs;

use super::{environment, with_plugins};
use crate::support::{LAYOUTS, Project};

const FAILING: &str = "tests/test_cart.py::test_total_includes_tax";

#[test]
fn a_slip_is_found_explained_and_fixed() {
    for layout in LAYOUTS {
        let project = Project::fixture("pytest/one_slip").in_layout(layout);
        let tested = project.run(&["test"]).is("failing");
        assert_eq!((tested.counts(), tested.failures()), ([9, 1, 0], vec![FAILING]));
        assert_eq!(tested.json["failures"][0]["message"], "assert 90 == 110");
        assert_eq!(project.run(&["explain"]).is("explained").json["suspects"][0]["file"], "shop/cart.py");
        assert_eq!(project.run(&["fix", "--apply"]).is("verified").added(), ["return price + tax"]);
        project.run(&["test", "--test", FAILING]).is("passing");
    }
}

#[test]
fn the_projects_options_do_not_get_in_the_way_of_a_fix() {
    let project = with_plugins(Project::fixture("pytest/one_slip"));
    project.write("pyproject.toml", project.read("pyproject.toml") + "addopts = '-x --cov=shop -n 2'\n");
    assert_eq!(project.run(&["fix"]).is("verified").added(), ["return price + tax"]);
}

mod slow {
    use super::*;

    #[test]
    fn a_doctest_or_a_subtest_leads_to_a_fix() {
        let source =
            "def area(width, height):\n    \"\"\"\n    >>> area(3, 5)\n    15\n    \"\"\"\n    return width * width\n";
        let subtests = "import unittest, shapes\nclass Case(unittest.TestCase):\n    def test(self):\n        \
        for height in (3, 5, 7):\n            with self.subTest(height):\n                \
        self.assertEqual(shapes.area(3, height), 3 * height)\n";
        for test in [("pytest.ini", "[pytest]\naddopts = --doctest-modules\n"), ("test_a.py", subtests)] {
            let fixed = Project::new(&[("shapes.py", source), test]).run(&["fix"]).is("verified");
            assert!(fixed.added()[0].contains("height"), "{:?}", fixed.added());
        }
    }

    #[test]
    fn an_editable_src_layout_is_fixed_and_verified() {
        let mut project = Project::fixture("pytest/one_slip");
        project.write("pyproject.toml", "[tool.pytest.ini_options]\nfilterwarnings = ['error']\n");
        fs::create_dir(project.root.join("src")).unwrap();
        fs::rename(project.root.join("shop"), project.root.join("src/shop")).unwrap();
        let packages = environment(&project, &project.root.join(".venv"));
        fs::write(packages.join("shop.pth"), project.root.join("src").to_str().unwrap()).unwrap();
        let fixed = project.read("src/shop/cart.py").replace("price - tax", "tax + price");
        for layout in LAYOUTS {
            project = project.in_layout(layout);
            assert_eq!(project.run(&["fix"]).is("verified").added(), ["return price + tax"]);
            project.verify(&[("src/shop/cart.py", Some(&fixed))]).is("verified").checked("patch-loaded", "satisfied");
        }
    }
}
