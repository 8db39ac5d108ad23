//! The only place that turns URIs into paths and back.
//!
//! Invariant: files are compared by their real paths, never by URI text, and named to the editor in its own spelling.

use std::path::{Path, PathBuf};

use redgreen_core::RelPath;
use redgreen_workspace::real_path;
use tower_lsp_server::ls_types::Uri;

/// A workspace folder.
#[derive(Clone, Debug)]
pub struct Root {
    /// With links resolved.
    pub real: PathBuf,
    /// As the editor names it.
    spelt: PathBuf,
}

impl Root {
    pub fn new(spelt: PathBuf) -> Root {
        Root { real: real_path(&spelt), spelt }
    }

    /// The file that `path` names, if it lies in this folder. A relative path starts here.
    pub fn file(&self, path: &Path) -> Option<RelPath> {
        RelPath::below(&self.real, &real_path(&self.real.join(path)))
    }

    pub fn uri(&self, file: &RelPath) -> Option<Uri> {
        of_path(&file.under(&self.spelt))
    }
}

/// `None` for anything but a file, such as an unnamed buffer or the old side of a diff view.
pub fn to_path(uri: &Uri) -> Option<PathBuf> {
    if !uri.scheme().as_str().eq_ignore_ascii_case("file") {
        return None;
    }
    Some(uri.to_file_path()?.into_owned())
}

pub fn of_path(path: &Path) -> Option<Uri> {
    Uri::from_file_path(path)
}

/// Encodes what editors leave raw but the standard forbids in a path, such as the brackets of `app/[id]/page.tsx`.
pub fn strictly_encoded(uri: &str) -> String {
    if uri.parse::<Uri>().is_ok() {
        return uri.to_owned();
    }
    let mut encoded = String::new();
    for byte in uri.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:@/?#%".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_editors_spelling_names_the_same_file() {
        let root = Root::new("/no such folder".into());
        for (uri, want) in [
            ("file:///no%20such%20folder/a%20b%2Bc%40%5B%C3%A9%5D.py", Some("a b+c@[é].py")),
            ("file:///no%20such%20folder/a%20b+c@%5b%c3%a9%5d.py", Some("a b+c@[é].py")),
            ("file:///no%20such%20folder/a%20b+c@[%C3%A9].py", Some("a b+c@[é].py")),
            ("file:///no such folder/a b+c@[é].py", Some("a b+c@[é].py")),
            ("git:/no%20such%20folder/a.py?ref=HEAD", None),
            ("file:///no%20such%20folder/../a.py", None),
            ("file:///no%20such%20folder2/a.py", None),
        ] {
            let file = to_path(&strictly_encoded(uri).parse().unwrap()).and_then(|path| root.file(&path));
            assert_eq!(file.as_ref().map(RelPath::as_str), want, "{uri}");
        }
    }
}
