//! Git's binary patch form, the only way to spell a change to a file that is not UTF-8 inside a JSON string.

use sha1::{Digest, Sha1};

use crate::patch::FileChange;

const BASE85: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_PER_LINE: usize = 52;
/// A line starts with its length as a letter: A to Z for 1 to 26 bytes, a to z for 27 to 52. In `BASE85`, that letter
/// stands this far behind the length.
const LENGTH_OFFSET: usize = 9;
const COMPRESSION_LEVEL: u8 = 6;

/// The index line and both literal blocks. Git applies a binary patch only with full object names.
pub(super) fn literal(change: &FileChange) -> String {
    let before = change.before.as_deref();
    let after = change.after.as_deref();
    format!(
        "index {}..{}\nGIT binary patch\n{}{}",
        git_object_name(before),
        git_object_name(after),
        block(after.unwrap_or_default()),
        block(before.unwrap_or_default())
    )
}

/// The name that git gives a file with this content, or to no file.
pub fn git_object_name(content: Option<&[u8]>) -> String {
    let Some(content) = content else { return "0".repeat(40) };
    let hash = Sha1::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize();
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether the lines of a block hold a whole stream, of at most `limit` bytes.
pub(super) fn unpacks(block: &[u8], limit: usize) -> bool {
    let mut packed = Vec::new();
    for line in block.split(|byte| matches!(byte, b'\r' | b'\n')).filter(|line| !line.is_empty()) {
        let Some(bytes) = decode_line(line) else { return false };
        packed.extend(bytes);
    }
    miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&packed, limit).is_ok()
}

fn decode_line(line: &[u8]) -> Option<Vec<u8>> {
    let (&length, groups) = line.split_first()?;
    let mut bytes = Vec::new();
    for group in groups.chunks(5) {
        let mut word = 0u32;
        for &letter in group {
            word = word.checked_mul(85)?.checked_add(digit(letter)? as u32)?;
        }
        bytes.extend(word.to_be_bytes());
    }
    bytes.truncate(digit(length)?.checked_sub(LENGTH_OFFSET)?);
    Some(bytes)
}

fn digit(letter: u8) -> Option<usize> {
    BASE85.iter().position(|&known| known == letter)
}

fn block(content: &[u8]) -> String {
    let mut text = format!("literal {}\n", content.len());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(content, COMPRESSION_LEVEL).chunks(BYTES_PER_LINE) {
        text.push(BASE85[LENGTH_OFFSET + line.len()] as char);
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let word = u32::from_be_bytes(padded);
            for place in (0..5).rev() {
                text.push(BASE85[(word / 85u32.pow(place) % 85) as usize] as char);
            }
        }
        text.push('\n');
    }
    text + "\n"
}
