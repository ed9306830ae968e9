//! Which words of a changed line are the change.

use std::ops::Range;

use similar::{Algorithm, DiffOp};

use crate::diff::{Kind, Line};

/// Longer lines are data, and comparing them is slow.
const LONGEST_LINE: usize = 1000;
/// How far from its own position a line's counterpart is looked for.
const REACH: usize = 6;

/// Byte ranges of the line at `index`. There are none if no line on the other side is much like it.
pub fn changed(lines: &[Line], index: usize) -> Vec<Range<usize>> {
    let line = &lines[index];
    let kind_at = |at: usize| lines.get(at).map(|line| line.kind);
    let run_before = |end: usize, kind| (0..end).rev().take_while(|at| kind_at(*at) == Some(kind)).count();
    let run_from = |start: usize, kind| (start..).take_while(|at| kind_at(*at) == Some(kind)).count();
    let offset = run_before(index, line.kind);
    // "No newline at end of file" may stand between the two sides.
    let others = match line.kind {
        Kind::Added => {
            let end = index - offset - run_before(index - offset, Kind::Remark);
            &lines[end - run_before(end, Kind::Removed)..end]
        }
        Kind::Removed => {
            let end = index + run_from(index, Kind::Removed);
            let start = end + run_from(end, Kind::Remark);
            &lines[start..start + run_from(start, Kind::Added)]
        }
        _ => &[],
    };
    let near = others.iter().enumerate().skip(offset.saturating_sub(REACH)).take(2 * REACH + 1);
    let compared = near.filter_map(|(at, other)| Some((compare(&line.shown, &other.shown)?, at.abs_diff(offset))));
    let best = compared.min_by_key(|(ranges, distance)| (ranges.iter().map(Range::len).sum::<usize>(), *distance));
    best.map(|(ranges, _)| ranges).unwrap_or_default()
}

/// The parts of `line` that `other` lacks, or `None` if they have less than half in common.
fn compare(line: &str, other: &str) -> Option<Vec<Range<usize>>> {
    if line.len().max(other.len()) > LONGEST_LINE {
        return None;
    }
    let (ours, theirs) = (tokens(line), tokens(other));
    let bytes = |tokens: &[&str]| tokens.iter().map(|token| token.len()).sum::<usize>();
    let (mut ranges, mut common) = (Vec::new(), 0);
    for op in similar::capture_diff_slices(Algorithm::Myers, &ours, &theirs) {
        let part = op.old_range();
        match op {
            DiffOp::Equal { .. } => common += ours[part].iter().map(|token| token.trim().len()).sum::<usize>(),
            DiffOp::Insert { .. } => {}
            _ => ranges.push(bytes(&ours[..part.start])..bytes(&ours[..part.end])),
        }
    }
    let ink = |text: &str| text.bytes().filter(|byte| *byte != b' ').count();
    (4 * common >= ink(line) + ink(other)).then_some(ranges)
}

/// Identifiers, runs of spaces, and single other characters.
fn tokens(line: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next() {
        let continues = |c: char| is_word(first) && is_word(c) || first == ' ' && c == ' ';
        let end = rest.char_indices().skip(1).find(|(_, c)| !continues(*c)).map_or(rest.len(), |(index, _)| index);
        tokens.push(&rest[..end]);
        rest = &rest[end..];
    }
    tokens
}
