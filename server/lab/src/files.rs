//! Reads and writes the lab's own files.

use std::fs;
use std::path::Path;

use redgreen_core::SourceText;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 16 << 20;

pub fn text_of(file: &Path) -> Result<SourceText, String> {
    let shown = file.display();
    if file.metadata().is_ok_and(|meta| !meta.is_file() || meta.len() > MAX_BYTES) {
        return Err(format!("{shown} is no plain file of up to {} MB; name another", MAX_BYTES >> 20));
    }
    let bytes = fs::read(file).map_err(|error| format!("cannot read {shown} ({error}); check its name"))?;
    Ok(SourceText::decode(&bytes))
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

pub fn load<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// Whole or not at all.
pub fn save(file: &Path, text: &str) -> std::io::Result<()> {
    let partial = file.with_extension("partial");
    fs::write(&partial, text)?;
    fs::rename(partial, file)
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
