//! Git's binary patch form, the only way to spell a change to a file that is not UTF-8 inside a JSON string.

use sha1::{Digest, Sha1};

use crate::{Bytes, FileChange};

const BASE85: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// The index line and both literal blocks. Git applies a binary patch only with full object names.
pub(crate) fn literal(change: &FileChange) -> String {
    let (before, after) = (&change.before, &change.after);
    format!(
        "index {}..{}\nGIT binary patch\n{}{}",
        git_object_name(before.as_deref()),
        git_object_name(after.as_deref()),
        block(after),
        block(before)
    )
}

/// The name that git gives a file with this content, or to no file.
pub fn git_object_name(content: Option<&[u8]>) -> String {
    let Some(content) = content else { return "0".repeat(40) };
    let hash = Sha1::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize();
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether the lines of a block hold a whole stream, of at most `limit` bytes.
pub(crate) fn unpacks(lines: &[u8], limit: usize) -> bool {
    let digit = |letter: &u8| BASE85.iter().position(|known| known == letter);
    let word =
        |group: &[u8]| group.iter().try_fold(0u32, |sum, it| sum.checked_mul(85)?.checked_add(digit(it)? as u32));
    let decode = |line: &[u8]| {
        let (length, groups) = line.split_first()?;
        let words: Option<Vec<u32>> = groups.chunks(5).map(word).collect();
        Some(words?.into_iter().flat_map(u32::to_be_bytes).take(digit(length)?.checked_sub(9)?).collect())
    };
    let lines = lines.split(|byte| matches!(byte, b'\r' | b'\n')).filter(|line| !line.is_empty());
    let packed: Option<Vec<Vec<u8>>> = lines.map(decode).collect();
    packed.is_some_and(|it| miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&it.concat(), limit).is_ok())
}

fn block(content: &Option<Bytes>) -> String {
    let content = content.as_deref().unwrap_or_default();
    let mut text = format!("literal {}\n", content.len());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(content, 6).chunks(52) {
        // A letter gives the line's length: A to Z for 1 to 26 bytes, a to z for 27 to 52.
        text.push(BASE85[9 + line.len()] as char);
        for group in line.chunks(4) {
            let word = u32::from_be_bytes(std::array::from_fn(|at| group.get(at).copied().unwrap_or(0)));
            text.extend((0..5).rev().map(|place| BASE85[(word / 85u32.pow(place) % 85) as usize] as char));
        }
        text.push('\n');
    }
    text + "\n"
}
