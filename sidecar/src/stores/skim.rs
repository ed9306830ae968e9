//! Learns what a conversation is from the two ends of its transcript.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use memchr::memmem;
use zentry_engine::transcript::{About, Depth, Digest, Format, Lines, Reader};

use super::cannot_read;
use super::log::{self, CHUNK, Stamp};

const STEP: usize = 8 << 10;
/// How far to look for the first prompt, which may hold pasted images.
const MAX_HEAD: u64 = 16 << 20;
/// How far back to look for the last time and title: first a little, then more.
const ENDS: [u64; 2] = [8 << 10, 64 << 10];

/// What could be learnt, and what went wrong. There may be both.
pub fn skim(format: &Format, path: &Path) -> (Option<About>, Option<String>) {
    let mut digest = match read_ends(format, path) {
        Ok(digest) => digest,
        Err(error) => return (None, Some(cannot_read(path, error))),
    };
    let nothing_understood = digest.about == About::default() && digest.skipped != Default::default();
    if nothing_understood {
        return (None, Some(cannot_read(path, "it is damaged, or from a version that this Zentry does not know")));
    }
    let fault = format.companions.first().and_then(|companion| log::read_companion(path, companion, &mut digest).err());
    (Some(digest.about), fault)
}

fn read_ends(format: &Format, path: &Path) -> io::Result<Digest> {
    let file = log::open(path)?;
    let stamp = Stamp::from(&file.metadata()?);
    let (mut reader, mut lines, mut read) = (Reader::new(format, Depth::Everything), Lines::default(), 0);
    let is_enough = |digest: &Digest| digest.about.first_prompt.is_some() && !digest.is_copy;
    let may_be_prompt = |line: &[u8]| {
        let marks = format.prompt_marks;
        marks.is_empty() || marks.iter().any(|mark| memmem::find(line, mark.as_bytes()).is_some())
    };
    log::read_chunks(&file, STEP, |chunk| {
        lines.push(chunk, |line| {
            if !is_enough(&reader.digest) && (reader.digest.about.created.is_none() || line.is_some_and(may_be_prompt))
            {
                reader.read_line(line);
            }
        });
        read += chunk.len() as u64;
        !is_enough(&reader.digest) && (reader.digest.is_copy || read < MAX_HEAD)
    })?;
    if reader.digest.about != About::default() {
        let head = reader.digest.about.clone();
        reader.digest.about.updated = None;
        read_end(&file, stamp.len, format, &mut reader)?;
        let About { title, updated, .. } = std::mem::take(&mut reader.digest.about);
        reader.digest.about = About {
            title,
            updated: updated.or(head.updated.filter(|_| read >= stamp.len)).or(Some(stamp.modified())),
            ..head
        };
    }
    Ok(reader.digest)
}

fn read_end(file: &File, len: u64, format: &Format, reader: &mut Reader) -> io::Result<()> {
    for size in ENDS {
        let start = len.saturating_sub(size);
        let mut end = vec![0; (len - start) as usize];
        file.read_exact_at(&mut end, start)?;
        // The piece before the first line end may be part of a line, and so may the piece after the last.
        let breaks: Vec<usize> = memchr::memchr_iter(b'\n', &end).collect();
        let lines = || breaks.windows(2).map(|pair| &end[pair[0] + 1..pair[1]]);
        for line in lines().rev() {
            if reader.digest.about.updated.is_some() {
                break;
            }
            reader.read_line(Some(line));
        }
        let mut titled = format.title_mark.is_none();
        if let Some(mark) = format.title_mark.map(memmem::Finder::new) {
            for line in lines().filter(|line| mark.find(line).is_some()) {
                reader.read_line(Some(line));
                titled = true;
            }
        }
        if start == 0 || titled && reader.digest.about.updated.is_some() {
            break;
        }
    }
    Ok(())
}

/// Reads a whole transcript for its calls.
pub fn read_tokens(format: &Format, path: &Path, mut progress: impl FnMut(usize)) -> io::Result<Digest> {
    let file = log::open(path)?;
    let stamp = Stamp::from(&file.metadata()?);
    let mut reader = Reader::new(format, Depth::Tokens);
    log::read_chunks(file.take(stamp.len), stamp.len.min(CHUNK as u64) as usize, |chunk| {
        reader.push(chunk);
        progress(chunk.len());
        true
    })?;
    reader.finish();
    Ok(reader.digest)
}
