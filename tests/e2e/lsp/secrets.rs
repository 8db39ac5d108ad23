//! The user's own screen shows values as they are. What the server writes down is masked.

use std::fs;

use serde_json::{Value, json};

use super::client::Client;
use crate::support::Project;

const TOKEN: &str = "q7Lw2xRv9KpZ4mTn";
const TESTS: &str = "\
import pytest

from address import address

TOKEN = open('.env').read().split('=')[1].strip()


def test_quoted():
    assert address('ann', 'one+two') == 'postgres://ann:one%2Btwo@db/shop'


@pytest.mark.parametrize('token', [TOKEN])
def test_token(token):
    assert token == 'another'
";

#[test]
fn the_hover_is_readable_and_files_and_the_database_are_masked() {
    let project = Project::new(&[
        ("address.py", "def address(user, word):\n    return f'postgres://{user}:{word}@db/shop'\n"),
        ("test_address.py", TESTS),
        (".gitignore", ".env\n"),
        (".env", "SHOP_TOKEN=\n"),
    ]);
    project.commit();
    let mut client = Client::with_status(&project, json!({ "search": false }));
    client.open_as(".env", &format!("SHOP_TOKEN={TOKEN}\n"));
    client.open("address.py");
    client.rests("failing");
    let hover = client.hover("test_address.py", 8).unwrap();
    assert!(hover.contains("ann:one%2Btwo@db") && hover.contains("ann:one+two@db"), "{hover}");
    assert!(client.hover("test_address.py", 13).unwrap().contains(TOKEN));
    assert!(!json!(client.diagnostics).to_string().contains("redacted"));

    for (command, count) in [("showEvidence", 1), ("showReport", 2)] {
        client.command(command, json!([]));
        client.until(command, |client| client.sent("window/showDocument").len() == count);
        assert!(client.shown_text().contains("[redacted]"), "{command}");
    }
    client.command("mute", json!([]));
    client.request("shutdown", Value::Null);
    drop(client);
    for folder in ["state/redgreen", "cache/redgreen/reports"] {
        let entries = fs::read_dir(project.outer.path().join(folder)).unwrap();
        for path in entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
            assert!(!String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(TOKEN), "{}", path.display());
        }
    }
}
