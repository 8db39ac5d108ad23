use proptest::prelude::*;

use super::*;
use crate::{Failure, FileChange, Outcome, RelPath, Report, TestId};

const TRACKED: &str = "URL = 'postgres://ann:one+two@db/shop'\nHOST = 'localhost:5432'\nFALLBACK = 'dev-only-key-1'\n";

fn mask(variables: &[(&str, &str)]) -> Mask {
    let mut secrets = Secrets::default();
    for (name, value) in variables {
        secrets.add_private_variable(name, value);
    }
    Mask::new(secrets, Arc::new(|text| TRACKED.contains(text)))
}

#[test]
fn well_known_shapes_are_masked_and_other_text_is_kept() {
    for (text, want) in [
        ("key sk-abcdefghijklmnop1234 refused", "key [redacted] refused"),
        ("assert 'ghp_abcdefgh...nopqrstuvwxyz' == 'x'", "assert '[redacted]' == 'x'"),
        ("postgres://app:hunter2@db/x", "postgres://app:[redacted]@db/x"),
        ("postgres://app:hunt…", "postgres://app:[redacted]…"),
        ("redis://:hunter2@cache/0", "redis://:[redacted]@cache/0"),
        ("https://a1b2c3d4e5f6g7h8i9@host/x ssh://git@host/x", "https://[redacted]@host/x ssh://git@host/x"),
        ("db_password = 'hunter2', n = 3", "db_password = '[redacted]', n = 3"),
        ("{\"apiKey\": \"abc\"}", "{\"apiKey\": \"[redacted]\"}"),
        ("token = '+', task-abcdefghijklmnopqr", "token = '+', task-abcdefghijklmnopqr"),
        ("token = 'abcdefgh12345678'", "token = '[redacted]'"),
        ("aws_secret_access_key = 'abcdefgh/12345678'", "aws_secret_access_key = '[redacted]'"),
        (
            "a\n-----BEGIN PRIVATE KEY-----\r\nMII\n-----END PRIVATE KEY-----'",
            "a\n[redacted]\r\n[redacted]\n[redacted]'",
        ),
        ("A=1\nexport DB_PASSWORD=hunter2hunter2\r\n", "A=1\nexport DB_PASSWORD=[redacted]\r\n"),
        ("-DB_PASSWORD=old-value-1\n", "-DB_PASSWORD=[redacted]\n"),
        ("BOT_TOKEN = 'abcdefgh12345678'; END_TOKEN = '}'", "BOT_TOKEN = '[redacted]'; END_TOKEN = '}'"),
        ("Authorization: Basic YWxhZGRpbjpvcGVuc2VzYW1l", "Authorization: Basic [redacted]"),
        ("API_KEY=os.environ['API_KEY']", "API_KEY=os.environ['API_KEY']"),
        ("http://host:80/a@b", "http://host:80/a@b"),
    ] {
        assert_eq!(redact(text), want);
    }
}

#[test]
fn private_values_are_masked_whole_and_in_part() {
    let mask = mask(&[
        ("SERVICE", "Zq81LmNo77PpRs0tUvW3"),
        ("PIN_PASSWORD", "hunter2"),
        ("CACHE", "redis://:c4che-w0rd@localhost:5432/0"),
        ("HOOK", "https://hooks.example.invalid/production/T0aBcD3fGh1jK"),
        ("STAGE", "production"),
        ("DB_PASSWORD", "postgres"),
        ("ADDRESS", "localhost:5432"),
    ]);
    for (text, want) in [
        ("got 'Zq81LmNo77PpRs0tUvW3'", "got '[redacted]'"),
        ("assert 'Zq81LmNo7...7PpRs0tUvW3' == 'x'", "assert '[redacted]...[redacted]' == 'x'"),
        ("ZQ81LMNO77PPRS0TUVW3", "[redacted]"),
        ("import postgres", "import postgres"),
        ("login(hunter2)", "login([redacted])"),
        ("word = 'c4che-w0rd'", "word = '[redacted]'"),
        ("POST /production/T0aBcD3fGh1jK", "POST /production/[redacted]"),
        ("the reproduction ran at localhost:5432", "the reproduction ran at localhost:5432"),
    ] {
        assert_eq!(mask.apply(text), want);
        assert_eq!(mask.keeping_literals().apply(text), want);
    }
}

#[test]
fn literals_of_the_project_are_masked_only_for_those_who_lack_its_files() {
    let mask = mask(&[("SECRET_KEY", "dev-only-key-1")]);
    let text = "postgres://ann:one+two@db, postgres://ann:made-up@db, dev-only-key-1";
    assert_eq!(mask.apply(text), "postgres://ann:[redacted]@db, postgres://ann:[redacted]@db, [redacted]");
    assert_eq!(
        mask.keeping_literals().apply(text),
        "postgres://ann:one+two@db, postgres://ann:[redacted]@db, dev-only-key-1"
    );
}

#[test]
fn names_of_secrets_are_told_from_others() {
    for name in ["API_KEY", "apiKey", "db.password", "DB_PASS", "SECRET_KEY_BASE", "GH_TOKEN", "token", "MYSQL_PWD"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["PWD", "OLDPWD", "MONKEY", "KEYMAP", "BYPASS", "SSH_AUTH_SOCK", "TOKENIZERS_PARALLELISM"] {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn a_masked_report_keeps_its_structure_and_no_secret() {
    let mask = mask(&[("API_TOKEN", "unverified-Tok3n-99")]);
    let file = RelPath::new("t.py").unwrap();
    let mut report = Report::new(Outcome::Verified, "got unverified-Tok3n-99");
    report.failures.push(Failure {
        id: TestId::new("t.py::a[unverified-Tok3n-99]"),
        file: file.clone(),
        line: 1,
        message: String::new(),
        fingerprint: String::new(),
        kind: String::new(),
        expected: Some("password='a'".to_owned()),
        actual: Some("password='b'".to_owned()),
        frames: Vec::new(),
        group: None,
    });
    let adding = |text: &str| Patch::from_iter([(file.clone(), FileChange::new(None, Some(text.as_bytes().into())))]);

    report.patch = Some(adding("x = 'unverified-Tok3n-99'\n"));
    let masked = mask.report(&report);
    assert_eq!((masked.outcome, masked.patch.is_some(), masked.warnings.len()), (Outcome::Verified, false, 1));
    assert!(!serde_json::to_string(&masked).unwrap().contains("Tok3n"));
    assert_ne!(masked.failures[0].expected, masked.failures[0].actual);

    report.patch = Some(adding("password = 'abc'\n"));
    assert_eq!(mask.report(&report).patch, report.patch);
}

proptest! {
    #![proptest_config(redgreen_fuzz::seeded(256))]

    #[test]
    fn no_long_part_of_a_secret_is_left_and_no_line_is_lost(
        secret in "[A-Z0-9é]{12,40}",
        around in prop::collection::vec("[ -~\r\n✓]{0,20}", 2),
        from in 0..4usize,
    ) {
        let part: String = secret.chars().skip(from).collect();
        let text = format!("{}{part}{}", around[0], around[1]);
        let masked = mask(&[("ANY", &secret)]).apply(&text);
        prop_assert!(!masked.contains(&part));
        prop_assert_eq!(masked.matches(['\r', '\n']).count(), text.matches(['\r', '\n']).count());
    }
}
