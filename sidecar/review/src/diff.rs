//! Reads the patch that git printed into files and numbered lines.

use std::collections::HashMap;

use crate::{ChangedFile, text};

#[derive(Debug, Default)]
pub struct Diff {
    pub files: Vec<File>,
}

#[derive(Debug, Default)]
pub struct File {
    pub path: String,
    pub status: String,
    pub lines: Vec<Line>,
    pub added: usize,
    pub removed: usize,
    pub largest_number: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Hunk,
    /// What git says of a file or a line, such as that it is binary.
    Remark,
    Context,
    Added,
    Removed,
}

#[derive(Debug)]
pub struct Line {
    pub kind: Kind,
    /// In the old file for a removed line, and in the new one for any other.
    pub number: u32,
    /// Where it is in the new file, or was before it was removed.
    pub new_number: u32,
    pub raw: String,
    pub shown: String,
}

impl Line {
    pub fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::Hunk | Kind::Remark)
    }

    pub fn is_in_new_file(&self) -> bool {
        matches!(self.kind, Kind::Context | Kind::Added)
    }

    pub fn sign(&self) -> char {
        match self.kind {
            Kind::Added => '+',
            Kind::Removed => '-',
            _ => ' ',
        }
    }
}

impl Diff {
    /// A listed file that the patch leaves out is kept, with no lines.
    pub fn parse(patch: &str, listed: &[ChangedFile]) -> Self {
        let empty = |it: &ChangedFile| File { path: it.path.clone(), status: it.status.clone(), ..File::default() };
        let mut files: Vec<File> = listed.iter().map(empty).collect();
        let mut places: HashMap<String, usize> = listed.iter().map(|it| it.path.clone()).zip(0..).collect();
        // Each line of a hunk starts with a sign, so only a real header can match.
        for section in format!("\n{patch}").split("\ndiff --git ").skip(1) {
            let path = path_of(section);
            // A file that has become a link has two sections.
            let place = *places.entry(path.clone()).or_insert_with(|| {
                files.push(File { path, ..File::default() });
                files.len() - 1
            });
            files[place].read(section);
        }
        Self { files }
    }
}

impl File {
    fn read(&mut self, section: &str) {
        let is_code = |line: &&str| line.starts_with([' ', '+', '-']);
        let hunks = section.split_terminator('\n').skip_while(|line| !line.starts_with("@@ "));
        // A carriage return is shown only where it differs from line to line.
        let is_crlf = hunks.filter(is_code).all(|line| line.ends_with('\r'));
        let (mut old, mut new, mut is_header) = (0, 0, true);
        for line in section.split_terminator('\n').skip(1) {
            let (kind, raw) = match line.as_bytes().first() {
                Some(b'@') => {
                    (old, new, is_header) = (hunk_start(line, '-'), hunk_start(line, '+'), false);
                    (Kind::Hunk, line.trim_end())
                }
                _ if line.starts_with("Binary files ") => (Kind::Remark, "binary file"),
                _ if line.starts_with("old mode ") || line.starts_with("new mode ") => (Kind::Remark, line),
                _ if is_header => continue,
                Some(b'+') => (Kind::Added, &line[1..]),
                Some(b'-') => (Kind::Removed, &line[1..]),
                Some(b' ') => (Kind::Context, &line[1..]),
                None => (Kind::Context, line),
                Some(_) => (Kind::Remark, line),
            };
            let raw = raw.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(raw);
            let number = if kind == Kind::Removed { old } else { new };
            self.lines.push(Line { kind, number, new_number: new, raw: raw.into(), shown: text::shown(raw) });
            old = old.saturating_add(matches!(kind, Kind::Context | Kind::Removed).into());
            new = new.saturating_add(matches!(kind, Kind::Context | Kind::Added).into());
            self.largest_number = self.largest_number.max(number);
            self.added += usize::from(kind == Kind::Added);
            self.removed += usize::from(kind == Kind::Removed);
        }
    }
}

/// From `@@ -12,3 +14,5 @@`.
fn hunk_start(header: &str, sign: char) -> u32 {
    let range = header.split(' ').find_map(|word| word.strip_prefix(sign));
    range.and_then(|range| range.split(',').next()?.parse().ok()).unwrap_or(0)
}

fn path_of(section: &str) -> String {
    let mut header = section.split('\n').take_while(|line| !line.starts_with("@@ "));
    let names = header.next().unwrap_or_default();
    if let Some(path) = header.find_map(|line| line.strip_prefix("rename to ").or(line.strip_prefix("copy to "))) {
        return unquote(path);
    }
    // Both names are the same, which is the only way to tell where one with spaces ends.
    let second = unquote(names.get(names.len() / 2 + 1..).unwrap_or(names));
    second.strip_prefix("b/").unwrap_or(&second).into()
}

/// git writes an unusual name as a C string.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.into() };
    let (mut bytes, mut rest) = (Vec::new(), quoted.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => rest.by_ref().take(2).fold(first - b'0', |sum, digit| sum << 3 | digit & 7),
            Some(letter) => b"abtnvfr".iter().position(|it| *it == letter).map_or(letter, |index| 7 + index as u8),
        });
    }
    String::from_utf8_lossy(&bytes).into()
}
