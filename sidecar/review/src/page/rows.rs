//! Lays a diff and its comments out as rows of the screen. Long lines wrap, so that nothing is hidden.

use std::collections::HashMap;
use std::ops::Range;

use crate::comments::Comment;
use crate::diff::{Diff, File};
use crate::syntax::LineAt;
use crate::text::{self, Break};

#[derive(Debug)]
pub struct Row {
    pub file: Option<usize>,
    pub content: Content,
}

#[derive(Debug, PartialEq)]
pub enum Content {
    Note(String),
    File,
    Code { line: usize, part: Range<usize> },
    Comment { index: usize, text: String },
}

/// A place that is the same at any width: a file, and a line in it or its own row.
#[derive(Clone, Copy, PartialEq)]
pub struct Anchor(usize, Option<usize>);

impl Row {
    pub fn line(&self) -> Option<LineAt> {
        match self.content {
            Content::Code { line, .. } => Some(LineAt { file: self.file?, line }),
            _ => None,
        }
    }

    pub fn anchor(&self) -> Option<Anchor> {
        let is_fixed = matches!(self.content, Content::File | Content::Code { .. });
        Some(Anchor(self.file.filter(|_| is_fixed)?, self.line().map(|at| at.line)))
    }
}

/// The columns before a file's text: the cursor, the line's number, a space, its sign and a space.
pub fn gutter(file: &File) -> usize {
    file.largest_number.to_string().len().max(3) + 4
}

pub fn lay_out(diff: &Diff, notes: &[String], comments: &mut [Comment], width: usize) -> Vec<Row> {
    // The first frame tells the width.
    if width == 0 {
        return Vec::new();
    }
    let (mut attached, mut detached) = (HashMap::<_, Vec<usize>>::new(), Vec::new());
    for (index, comment) in comments.iter_mut().enumerate() {
        let file = diff.files.iter().position(|file| file.path == comment.path);
        let place = file.and_then(|file| match comment.is_on_whole_file() {
            true => Some((file, None)),
            false => comment.follow(&diff.files[file]).map(|line| (file, Some(line))),
        });
        place.map_or(&mut detached, |place| attached.entry(place).or_default()).push(index);
    }
    let note_rows = |file, note: &str| {
        let lines = text::paragraph(note, width.saturating_sub(2));
        lines.into_iter().map(move |line| Row { file, content: Content::Note(line) })
    };
    let comment_rows = |file, index: usize, text: &str| {
        let lines = text::paragraph(text, width.saturating_sub(5));
        lines.into_iter().map(move |text| Row { file, content: Content::Comment { index, text } })
    };
    let comments_at = |file: usize, line: Option<usize>| {
        let indices = attached.get(&(file, line)).into_iter().flatten();
        indices.flat_map(|&index| comment_rows(Some(file), index, &labelled(&comments[index]))).collect::<Vec<_>>()
    };

    let mut rows: Vec<Row> = notes.iter().flat_map(|note| note_rows(None, note)).collect();
    if diff.files.is_empty() {
        rows.extend(note_rows(None, "No changes."));
    }
    if !detached.is_empty() {
        rows.extend(note_rows(None, "Unsent comments on lines that are not shown here:"));
    }
    for index in detached {
        rows.extend(comment_rows(None, index, &format!("{}\n{}", comments[index].place(), comments[index].text)));
    }
    for (at, file) in diff.files.iter().enumerate() {
        if !rows.is_empty() {
            rows.extend(note_rows(None, ""));
        }
        rows.push(Row { file: Some(at), content: Content::File });
        rows.extend(comments_at(at, None));
        let room = width.saturating_sub(gutter(file));
        for (line, it) in file.lines.iter().enumerate() {
            let mut parts = text::wrap(&it.shown, room, Break::Anywhere);
            parts.truncate(if it.is_code() { usize::MAX } else { 1 });
            rows.extend(parts.into_iter().map(|part| Row { file: Some(at), content: Content::Code { line, part } }));
            rows.extend(comments_at(at, Some(line)));
        }
    }
    rows
}

/// A comment stands under its last line, so one on several says which.
fn labelled(comment: &Comment) -> String {
    match comment.first == comment.last {
        true => comment.text.clone(),
        false => format!("{}-{}: {}", comment.first, comment.last, comment.text),
    }
}
