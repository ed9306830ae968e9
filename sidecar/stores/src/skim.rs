//! Learns what a conversation is from as little of its transcript as will tell.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memchr::memmem;
use zentry_engine::transcript::{About, Depth, Digest, Format, Lines, Reader};

use super::cache::Entry;
use super::log::{self, CHUNK, Stamp};
use super::{cannot_read, packed, titles};

const STEP: usize = 8 << 10;
/// How far back to look for the last time and title: first a little, then more.
const ENDS: [u64; 2] = [8 << 10, 64 << 10];

/// Returns the metadata, a warning, or both. `earlier` is what the file held before it changed.
pub fn skim(format: &Format, path: &Path, earlier: Option<&Entry>) -> (Option<About>, Option<String>) {
    let mut digest = match read(format, path, earlier) {
        Ok(digest) => digest,
        Err(error) => return (None, Some(cannot_read(path, error))),
    };
    if digest.about == About::default() && digest.skipped != Default::default() {
        let cause = match digest.skipped.too_long {
            0 => "it is damaged, or from a version that this Zentry does not know",
            _ => "it has a record of over 64 MiB",
        };
        return (None, Some(cannot_read(path, cause)));
    }
    digest.about.has_messages |= digest.calls.tokens().is_some();
    let fault = format.companions.first().and_then(|companion| log::read_companion(path, companion, &mut digest).err());
    (Some(digest.about), fault)
}

/// What a transcript says up to its first prompt.
pub fn head(format: &Format, path: &Path) -> Option<About> {
    Some(read_head(format, path, &log::open(path).ok()?).ok()?.0.digest.about)
}

fn read(format: &Format, path: &Path, earlier: Option<&Entry>) -> io::Result<Digest> {
    if packed::is_packed(path) {
        return read_whole(format, Depth::Everything, path, |_| {});
    }
    let file = log::open(path)?;
    let stamp = Stamp::from(&file.metadata()?);
    let (mut reader, read) = read_head(format, path, &file)?;
    if reader.digest.about != About::default() {
        let head = reader.digest.about.clone();
        let has_only_grown = |earlier: &&Entry| {
            stamp.may_continue(earlier.stamps.0)
                && (earlier.about.created, &earlier.about.first_prompt) == (head.created, &head.first_prompt)
        };
        let title = read_title(&file, stamp.len, format, &mut reader, earlier.filter(has_only_grown))?;
        let updated = read_last_time(&file, stamp.len, &mut reader)?;
        let updated = updated.or(head.updated.filter(|_| read >= stamp.len)).or(Some(stamp.modified()));
        let continued_in = reader.digest.about.continued_in.take();
        reader.digest.about = About { title, updated, continued_in, ..head };
    }
    Ok(reader.digest)
}

/// Also gives how many bytes it read.
fn read_head(format: &Format, path: &Path, file: &File) -> io::Result<(Reader, u64)> {
    let (mut reader, mut lines, mut read) = (Reader::new(format, Depth::Everything), Lines::default(), 0);
    let is_enough = |digest: &Digest| digest.about.first_prompt.is_some() && !digest.is_copy;
    let may_be_prompt = |line: &[u8]| {
        let marks = format.prompt_marks;
        marks.is_empty() || marks.iter().any(|mark| memmem::find(line, mark.as_bytes()).is_some())
    };
    packed::read_lines(path, file, STEP, |chunk| {
        lines.push(chunk, |line| {
            if !is_enough(&reader.digest) && (reader.digest.about.created.is_none() || line.is_some_and(may_be_prompt))
            {
                reader.read_line(line);
            }
        });
        read += chunk.len() as u64;
        !is_enough(&reader.digest)
    })?;
    if !is_enough(&reader.digest) {
        // A last line without its end may be half written, which is no damage.
        let skipped = reader.digest.skipped;
        lines.push(b"\n", |line| reader.read_line(line));
        reader.digest.skipped = skipped;
    }
    Ok((reader, read))
}

/// Agents mostly write the title again near the end. Only where they have not is the rest searched, and only once.
fn read_title(
    file: &File,
    len: u64,
    format: &Format,
    reader: &mut Reader,
    earlier: Option<&Entry>,
) -> io::Result<Option<String>> {
    if format.title_marks.is_empty() || reader.digest.about.is_subagent {
        return Ok(reader.digest.about.title.clone());
    }
    let unsearched = earlier.map_or(0, |earlier| earlier.stamps.0.len.saturating_sub(ENDS[0]));
    for start in ENDS.map(|size| len.saturating_sub(size)).into_iter().chain([0]) {
        if let Some(title) = titles::search(file, start.max(unsearched), format, reader)? {
            return Ok(Some(title));
        }
        if start <= unsearched {
            break;
        }
    }
    let summary = titles::own_summary(file, &reader.digest.summaries)?;
    let known = earlier.and_then(|earlier| earlier.about.title.clone());
    Ok(match reader.digest.about.title.clone() {
        Some(from_head) => known.or(Some(from_head)),
        None => summary.or(known),
    })
}

fn read_last_time(file: &File, len: u64, reader: &mut Reader) -> io::Result<Option<u64>> {
    (reader.digest.about.updated, reader.digest.about.continued_in) = (None, None);
    for size in ENDS {
        let start = len.saturating_sub(size);
        let mut end = vec![0; (len - start) as usize];
        file.read_exact_at(&mut end, start)?;
        // The piece before the first line end may be part of a line.
        let first = memchr::memchr(b'\n', &end).unwrap_or(end.len());
        let mut stop = end.len();
        for place in memchr::memrchr_iter(b'\n', &end[first..]).map(|place| first + place) {
            reader.read_line(Some(&end[place + 1..stop]));
            if reader.digest.about.updated.is_some() {
                return Ok(reader.digest.about.updated);
            }
            stop = place;
        }
        if start == 0 {
            break;
        }
    }
    Ok(None)
}

/// Reads a whole transcript for its calls.
pub fn read_tokens(format: &Format, path: &Path, progress: impl FnMut(usize)) -> io::Result<Digest> {
    read_whole(format, Depth::Tokens, path, progress)
}

fn read_whole(format: &Format, depth: Depth, path: &Path, mut progress: impl FnMut(usize)) -> io::Result<Digest> {
    let file = log::open(path)?;
    let len = file.metadata()?.len() as usize;
    let (mut reader, mut unreported) = (Reader::new(format, depth), len);
    packed::read_lines(path, &file, len.min(CHUNK), |chunk| {
        reader.push(chunk);
        // A compressed file gives more bytes than it has.
        let read = chunk.len().min(unreported);
        unreported -= read;
        progress(read);
        true
    })?;
    reader.finish();
    Ok(reader.digest)
}
