//! The proof, on pytest projects.

mod budget;
mod chance;
mod false_greens;
mod honest;
mod inputs;
mod neighbours;
mod skips;

use crate::support::Project;

const BUGGY: &str = "def total(price, tax):\n    return price - tax\n\n\ndef double(n):\n    return n * 2\n";
const FIXED: &str = "def total(price, tax):\n    return price + tax\n\n\ndef double(n):\n    return n * 2\n";
const TESTS: &str = "import cart\n\n\ndef test_total():\n    assert cart.total(100, 17) == 117\n\n\n\
    def test_double():\n    assert cart.double(4) == 8\n";

fn cart() -> Project {
    Project::new(&[
        ("cart.py", BUGGY),
        ("test_cart.py", TESTS),
        ("pyproject.toml", "[project]\nname = \"cart\"\nversion = \"1\"\n"),
    ])
}
