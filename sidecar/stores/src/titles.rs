//! Finds the title of a conversation, wherever in its transcript that was set.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};

use memchr::memmem::Finder;
use zentry_engine::transcript::{Format, Lines, Reader, Record, Summary};

use super::log::{self, CHUNK};

/// Gives the reader the lines after the offset `start` that may hold a title. Returns true if one did.
pub fn search(file: &File, start: u64, format: &Format, reader: &mut Reader) -> io::Result<Option<String>> {
    let before = reader.digest.about.title.take();
    lines_with(file, start, format.title_marks.iter().copied(), |line| reader.read_line(Some(line)))?;
    let found = reader.digest.about.title.take();
    reader.digest.about.title = found.clone().or(before);
    Ok(found)
}

/// The summary of the latest message that this transcript holds.
pub fn own_summary(file: &File, summaries: &[Summary]) -> io::Result<Option<String>> {
    let mut title = None;
    if !summaries.is_empty() {
        lines_with(file, 0, summaries.iter().map(|summary| summary.leaf.as_str()), |line| {
            let id = str::from_utf8(line).ok().and_then(Record::parse).map(|record| record.str("uuid"));
            title = summaries.iter().rfind(|summary| Some(&*summary.leaf) == id.as_deref()).or(title);
        })?;
    }
    Ok(title.map(|summary| summary.title.clone()))
}

fn lines_with<'a>(
    mut file: &File,
    start: u64,
    marks: impl Iterator<Item = &'a str>,
    mut each: impl FnMut(&[u8]),
) -> io::Result<()> {
    let (mut lines, marks) = (Lines::default(), marks.map(Finder::new).collect::<Vec<_>>());
    let mut take = |line: Option<&[u8]>| {
        line.filter(|line| marks.iter().any(|mark| mark.find(line).is_some())).into_iter().for_each(&mut each);
    };
    file.seek(SeekFrom::Start(start))?;
    let step = file.metadata()?.len().saturating_sub(start).min(CHUNK as u64);
    log::read_chunks(file, step as usize, |chunk| {
        lines.push(chunk, &mut take);
        true
    })?;
    lines.push(b"\n", take);
    Ok(())
}
