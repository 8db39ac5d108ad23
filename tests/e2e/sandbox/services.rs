//! Servers that a project declares: one for each run and worker, reset between trials, and gone afterwards.

use super::processes_with;
use crate::support::Project;

/// Each trial writes a file that the next would trip over, unless it is reset.
const SERVED: &str = r#"
[[services]]
name = "files"
start = 'cd "$REDGREEN_SERVICE_DIR" && ln -s "$PWD" /tmp/served && exec "$PYTHON" -m http.server 8123 -b 127.0.0.1'
ready = "bash -c ': </dev/tcp/127.0.0.1/8123'"
reset = 'rm -f "$REDGREEN_SERVICE_DIR/total"'
"#;

const TEST: &str = r#"from urllib.request import urlopen
from cart import total

def test_total_is_served():
    with open("/tmp/served/total", "x") as file:
        file.write(str(total(100, 7)))
    assert urlopen("http://127.0.0.1:8123/total").read() == b"107"
"#;

#[test]
fn a_service_is_started_reset_and_ended() {
    let project =
        Project::new(&[("cart.py", "def total(price, tax):\n    return price - tax\n"), ("test_cart.py", TEST)]);
    let python = format!("[env]\nPYTHON = '{}/bin/python'\n", project.env["VIRTUAL_ENV"]);
    project.write("redgreen.toml", format!("{python}{SERVED}"));
    let ran = project.run(&["fix"]).is("verified");
    assert_eq!((ran.added(), &ran.json["warnings"]), (vec!["return price + tax"], &serde_json::json!([])));
    assert_eq!(processes_with("http.server\x008123"), 0);

    project.run(&["test", "--isolation", "landlock"]).is("setup_failure").says("install bubblewrap");
    project.write("redgreen.toml", SERVED.replace("start = '", "start = 'echo no licence; exit 1; "));
    project.run(&["test"]).is("setup_failure").says("`files` failed to start").says("no licence");
}

mod full {
    use crate::support::{Project, tool};

    #[test]
    fn django_is_fixed_on_postgresql() {
        let (postgres, project) = (tool("postgresql"), Project::fixture("pytest/django_on_postgresql"));
        let path = format!("{}/bin:{}", postgres.display(), project.env["PATH"]);
        let allowed = format!("[allow.{:?}]\nfolders = [{postgres:?}]", project.root);
        let project = project.with("PATH", path).with("VIRTUAL_ENV", tool("python-pytest-django")).configured(&allowed);
        let ran = project.run(&["fix"]).is("verified");
        assert_eq!(ran.added(), ["return len(cls.objects.filter(tags__contains=[tag], stock__gt=0))"]);
        assert_eq!(ran.json["warnings"], serde_json::json!([]));
    }
}
