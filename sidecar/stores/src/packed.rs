//! Reads a transcript that is not kept as plain lines: a compressed one, or one JSON document.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use ruzstd::decoding::StreamingDecoder;

use super::log::{CHUNK, read_chunks};

/// Such a file is written whole, so it can only be read from its start.
pub fn is_packed(path: &Path) -> bool {
    unpacked(path).is_some()
}

/// The plain file that an agent appends to when it resumes a packed conversation.
pub fn unpacked(path: &Path) -> Option<PathBuf> {
    match path.extension()?.to_str()? {
        "zst" => Some(path.with_extension("")),
        "json" => Some(path.with_extension("jsonl")),
        _ => None,
    }
}

/// Gives the lines of any transcript in chunks, until `each` says `false`. A document comes as one line.
pub fn read_lines(path: &Path, file: &File, step: usize, mut each: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("zst") => {
            let (mut frames, mut wants_more) = (BufReader::new(file), true);
            while wants_more && !frames.fill_buf()?.is_empty() {
                read_chunks(StreamingDecoder::new(&mut frames).map_err(io::Error::other)?, CHUNK, |chunk| {
                    wants_more = each(chunk);
                    wants_more
                })?;
            }
            Ok(())
        }
        Some("json") => {
            let mut text = BufReader::new(file);
            let first_line = text.fill_buf()?.split(|byte| *byte == b'\n').next().unwrap_or_default();
            let is_indented = first_line.trim_ascii().ends_with(b"{");
            let mut joined = Vec::new();
            read_chunks(text.by_ref(), CHUNK, |chunk| {
                joined.clear();
                joined.extend(chunk.iter().filter(|byte| !is_indented || **byte != b'\n'));
                each(&joined)
            })?;
            each(b"\n");
            Ok(())
        }
        _ => read_chunks(file, step, each),
    }
}
