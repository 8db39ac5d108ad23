//! The address of a repository.
//!
//! Invariant: a password or token in it is shown to git alone.

use std::fmt;

const SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];

/// `https://host/owner/name.git`, `git@host:owner/name` and the like, and after `#` a branch or tag.
#[derive(Clone, PartialEq, Eq)]
pub struct GitUrl {
    address: String,
    branch: Option<String>,
}

impl GitUrl {
    /// `None` for what is no URL, such as a folder.
    pub fn parse(text: &str) -> Option<GitUrl> {
        let (address, branch) = text.split_once('#').unwrap_or((text, ""));
        let is_url = match (address.split_once("://"), address.split_once(':')) {
            (Some((scheme, rest)), _) => SCHEMES.contains(&scheme) && !rest.is_empty(),
            (None, Some((host, _))) => host.contains('@') && !host.contains('/') && !host.starts_with('-'),
            _ => false,
        };
        if !is_url {
            return None;
        }
        let branch = if branch.is_empty() { None } else { Some(branch.to_owned()) };
        Some(GitUrl { address: address.to_owned(), branch })
    }

    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    pub(crate) fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }

    pub(crate) fn public_address(&self) -> String {
        let Some((scheme, rest)) = self.address.split_once("://").filter(|(scheme, _)| scheme.starts_with("http"))
        else {
            return self.address.clone();
        };
        let login = rest.split('/').next().and_then(|authority| authority.rfind('@'));
        format!("{scheme}://{}", &rest[login.map_or(0, |at| at + 1)..])
    }

    /// A name for the clone's folder.
    pub(crate) fn name(&self) -> String {
        let last = self.address.trim_end_matches("/.git").trim_end_matches('/').rsplit(['/', ':', '@']).next();
        let name = last.unwrap_or_default().trim_end_matches(".git").trim_start_matches('.');
        let name: String = name.chars().filter(|c| c.is_alphanumeric() || "._-".contains(*c)).take(60).collect();
        if name.starts_with(char::is_alphanumeric) { name } else { format!("project{name}") }
    }
}

impl fmt::Display for GitUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.public_address())?;
        if let Some(branch) = &self.branch {
            write!(f, "#{branch}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_url_is_told_from_a_folder_and_shown_without_its_login() {
        for (text, want) in [
            ("https://me:p@ss@host/o/shop.git#v1", Some(("https://host/o/shop.git#v1", "shop"))),
            ("https://TOKEN@host/o/a@b/", Some(("https://host/o/a@b/", "b"))),
            ("git@host:o/shop", Some(("git@host:o/shop", "shop"))),
            ("file:///srv/shop/.git", Some(("file:///srv/shop/.git", "shop"))),
            ("file:///srv/..", Some(("file:///srv/..", "project"))),
            ("ext::sh -c a@b:c", None),
            ("-u@host:x", None),
            ("./a@b:c", None),
            ("shop", None),
        ] {
            let got = GitUrl::parse(text).map(|url| (url.to_string(), url.name()));
            assert_eq!(got.as_ref().map(|(shown, name)| (shown.as_str(), name.as_str())), want, "{text}");
        }
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn a_clone_has_one_plain_name(rest in "[a./:@ \u{e9}%-]{1,12}") {
            let name = GitUrl::parse(&format!("file://{rest}")).unwrap().name();
            prop_assert!(name.starts_with(char::is_alphanumeric) && !name.contains('/'));
        }
    }
}
