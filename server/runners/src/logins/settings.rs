//! Package managers keep settings in the system's folders and in their own, which tests can read. A run without the
//! network needs no registry, so it sees those files without one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use redgreen_sandbox::read_text;
use roxmltree::{Document, Node};

const SYSTEM_PREFIXES: [&str; 3] = ["/", "/usr", "/usr/local"];
/// Below a prefix, an environment or an installation.
const OF_PIP_AND_NPM: [&str; 4] = ["pip.conf", "etc/pip.conf", "etc/xdg/pip/pip.conf", "etc/npmrc"];
const OF_MAVEN: [&str; 2] = ["conf/settings.xml", "etc/maven/settings.xml"];

/// The files of settings that a run with these toolchains would see, each with the text that takes its place.
pub(crate) fn covers(toolchains: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let mut covers = BTreeMap::new();
    for folder in SYSTEM_PREFIXES.iter().map(Path::new).chain(toolchains.iter().map(PathBuf::as_path)) {
        let existing = |name: &str| folder.join(name).canonicalize().ok().filter(|file| file.is_file());
        for file in OF_PIP_AND_NPM.into_iter().filter_map(existing) {
            covers.insert(file, String::new());
        }
        for file in OF_MAVEN.into_iter().filter_map(existing) {
            let text = offline_settings(&read_text(&file));
            covers.insert(file, text);
        }
    }
    covers.into_iter().collect()
}

/// Maven's settings without servers, proxies and comments. Offline a repository is known by its id, not its address.
fn offline_settings(text: &str) -> String {
    let Ok(document) = Document::parse(text) else { return "<settings/>".to_owned() };
    let replacement = |node: Node| match node.tag_name().name() {
        "servers" | "proxies" => Some(""),
        "url" => Some("<url>https://repository.invalid/</url>"),
        _ if node.is_comment() => Some(""),
        _ => None,
    };
    let mut kept = String::new();
    let mut end = 0;
    for node in document.descendants() {
        if node.range().start >= end
            && let Some(other) = replacement(node)
        {
            kept += &text[end..node.range().start];
            kept += other;
            end = node.range().end;
        }
    }
    kept + &text[end..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mavens_settings_lose_their_logins_and_keep_their_profiles() {
        let profile = "<profiles><profile><properties><a>1</a></properties></profile></profiles>";
        for (given, want) in [
            (profile, profile),
            ("<servers><!-- old --><server><password>p</password></server></servers>", ""),
            ("<proxies><proxy><password>p</password></proxy></proxies><!-- <password>p</password> -->", ""),
            (
                "<mirror><id>a</id><url>https://me:p@a.invalid/token</url></mirror>",
                "<mirror><id>a</id><url>https://repository.invalid/</url></mirror>",
            ),
        ] {
            let whole = |body: &str| format!("<settings xmlns='urn:settings'>{body}</settings>");
            assert_eq!(offline_settings(&whole(given)), whole(want));
        }
        assert_eq!(offline_settings("<settings><password>p"), "<settings/>");
    }
}
