//! The time zone and the locale that a report says its bug needs, which its test then pins.
//!
//! Invariant: a name holds only letters, digits and `/_+-`, so it is text wherever it is put.

use lazy_regex::regex;
use redgreen_core::{Note, NoteKind};

use crate::claim::Quote;
use crate::script::Script;
use crate::styles::Style;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    /// As the time zone database names it.
    pub zone: Option<String>,
    /// A language tag.
    pub locale: Option<String>,
}

impl Settings {
    /// The settings that a report names. Each adds a note.
    pub fn stated(report: &str, script: &Script, style: &Style, notes: &mut Vec<Note>) -> Settings {
        let mut settings = Settings::default();
        if let Some((name, quote)) = first_stated(report, script, zone) {
            notes.push(quote.note(NoteKind::Assumption, &format!("The test runs in the time zone {name}.")));
            settings.zone = Some(name);
        }
        if style.in_locale.is_some()
            && let Some((name, quote)) = first_stated(report, script, locale)
        {
            notes.push(quote.note(NoteKind::Assumption, &format!("The test runs in the locale {name}.")));
            settings.locale = Some(name);
        }
        settings
    }
}

/// The first name that `read` finds in a line. A name that the report's code holds is an argument, and no setting.
fn first_stated(report: &str, script: &Script, read: fn(&str) -> Option<(&str, String)>) -> Option<(String, Quote)> {
    for (line, number) in report.lines().zip(1..) {
        let Some((words, name)) = read(line) else { continue };
        if !script.steps.iter().any(|step| step.text().contains(words)) {
            return Some((name, Quote::new(number, line)));
        }
    }
    None
}

/// The words that name a zone, and its name.
fn zone(line: &str) -> Option<(&str, String)> {
    regex!(r"(?i)(?-u:\b)tz(?-u:\b)|time[ _.-]?zone").find(line)?;
    let named = regex!(
        r"(?-u:\b)(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)(?:/[A-Z][A-Za-z_-]+){1,2}"
    );
    if let Some(name) = named.find(line) {
        return Some((name.as_str(), name.as_str().to_owned()));
    }
    let offset = regex!(r"(?-u:\b)(?:UTC|GMT) ?([+-])0?(1[0-2]|[1-9])(?::?00)?(?:[^0-9:]|$)").captures(line)?;
    // The database counts hours to the west.
    Some((offset.get(0)?.as_str(), format!("Etc/GMT{}{}", if &offset[1] == "+" { '-' } else { '+' }, &offset[2])))
}

fn locale(line: &str) -> Option<(&str, String)> {
    // `mvn --version` prints the locale beside the encoding, whatever the bug.
    if !regex!(r"(?i)(?-u:\b)(?:locale|lang|lc_all)(?-u:\b)").is_match(line) || line.contains("platform encoding") {
        return None;
    }
    let tag = regex!(r"(?-u:\b)[a-z]{2}[_-][A-Z]{2}(?-u:\b)").find(line)?.as_str();
    Some((tag, tag.replace('_', "-"))).filter(|(_, name)| name != "en-US")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_read_only_where_it_is_called_one() {
        for (line, want) in [
            ("My time zone is America/Argentina/Buenos_Aires.", Some("America/Argentina/Buenos_Aires")),
            ("$ TZ=Asia/Tokyo node a.js", Some("Asia/Tokyo")),
            ("timezone: GMT+0200", Some("Etc/GMT-2")),
            ("in a timezone at UTC-10", Some("Etc/GMT+10")),
            ("timezone UTC+5:30", None),
            ("Flights to Europe/Berlin are late", None),
            ("The default locale is tr_TR.", Some("tr-TR")),
            ("LANG=en_US.UTF-8", None),
            ("Default locale: de_DE, platform encoding: UTF-8", None),
        ] {
            assert_eq!(zone(line).or(locale(line)).map(|(_, name)| name).as_deref(), want, "{line}");
        }
    }
}
