//! The messages of the TOML parser and of serde, in the words of someone who edits the file.

use std::ops::Range;

use crate::text;

const LONGEST_QUOTE: usize = 60;

/// Where a fault is.
pub struct FaultSite<'a> {
    line: &'a str,
    /// The line up to the fault.
    before: &'a str,
    marked: &'a str,
}

impl<'a> FaultSite<'a> {
    pub fn new(source: &'a str, span: Range<usize>) -> Self {
        let at = source.floor_char_boundary(span.start);
        let start = source[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let line = source[start..].lines().next().unwrap_or_default();
        Self { line, before: &source[start..at], marked: source.get(span).unwrap_or_default() }
    }

    /// The key whose value is marked.
    fn key(&self) -> Option<&'a str> {
        let left = self.before.trim_end().strip_suffix('=')?;
        left.rsplit(['{', ',']).next().map(str::trim)
    }

    fn quoted(&self) -> String {
        text::one_line(self.marked, LONGEST_QUOTE)
    }
}

pub fn of_syntax(message: &str, place: &FaultSite<'_>) -> String {
    if let Some(cause) = outside_quotes(place.line).find_map(lookalike) {
        return cause;
    }
    let written = place.quoted();
    match message.split(", expected").next().unwrap_or_default() {
        "string values must be quoted" | "invalid boolean" if written.is_empty() => {
            "the value is missing; write one after the =".into()
        }
        "string values must be quoted" | "invalid boolean" => {
            format!("`{written}` is not a value; write true, false, a number, or text in quotes")
        }
        "missing escaped value" | "too few unicode value digits" => {
            "a backslash in double quotes starts an escape; use 'single quotes', or write it twice".into()
        }
        "invalid basic string" | "invalid literal string" => "the text has no closing quote on this line".into(),
        "key with no value" => "this line is not `key = value`; write it so, or start a comment with #".into(),
        "invalid unquoted key" => "a key has only letters, digits, - and _, unless it is in quotes".into(),
        "duplicate key" => format!("`{written}` is there twice; keep one"),
        "unexpected key or value" => "something follows the value; put text in quotes, and a comment after #".into(),
        _ => message.to_owned(),
    }
}

/// The characters of a line that are neither in a string nor in a comment.
fn outside_quotes(line: &str) -> impl Iterator<Item = char> {
    let (mut quote, mut is_escaped) = (None, false);
    let is_outside = move |c: &char| {
        let was_outside = quote.is_none();
        match (quote, *c) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), c) if open == c => quote = None,
            (None, '"' | '\'') => quote = Some(*c),
            _ => {}
        }
        was_outside
    };
    line.chars().filter(is_outside).take_while(|c| *c != '#')
}

/// Web pages, word processors and some keyboards put these where TOML needs plain ones.
fn lookalike(c: char) -> Option<String> {
    let (what, remedy) = match c {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "type an ordinary space in its place"),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => {
            ("an invisible character", "type the line again")
        }
        _ if c.is_whitespace() && !c.is_ascii() => ("a special space", "type an ordinary space in its place"),
        '\u{2018}'..='\u{201f}' | '«' | '»' => ("a typographic quote", "use straight quotes, \" or '"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "type a plain - in its place"),
        '\u{ff01}'..='\u{ff5e}' => ("a full-width character", "type the ASCII one in its place"),
        _ => return None,
    };
    Some(format!("this line has {what} (U+{:04X}); {remedy}", u32::from(c)))
}

pub fn of_value(message: &str, place: &FaultSite<'_>) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let subject = place.key().map_or("this".into(), |key| format!("`{}`", text::one_line(key, LONGEST_QUOTE)));
    if message.starts_with("unknown field") || message.starts_with("unknown variant") {
        let (word, options): (&str, Vec<&str>) = (quoted.next().unwrap_or_default(), quoted.collect());
        let kind = if message.starts_with("unknown field") { "key" } else { "value" };
        return match text::nearest(word, options.iter().copied()) {
            Some(near) => format!("unknown {kind} `{word}`; did you mean `{near}`?"),
            None if options.is_empty() => format!("unknown {kind} `{word}`; remove it"),
            None => format!("unknown {kind} `{word}`; use {}", options.join(", ")),
        };
    }
    if message.starts_with("missing field") {
        return format!("the key `{}` is missing; add it", quoted.next().unwrap_or_default());
    }
    if message.starts_with("data did not match any variant") {
        return format!("{subject} cannot be {}; the manual shows the forms that it takes", place.quoted());
    }
    let is_mismatch = ["invalid type", "invalid value", "invalid length"].iter().any(|kind| message.starts_with(kind));
    match message.rsplit_once(", expected ").filter(|_| is_mismatch) {
        Some((_, expected)) => mismatch(&subject, expected, place),
        None => message.to_owned(),
    }
}

fn mismatch(subject: &str, expected: &str, place: &FaultSite<'_>) -> String {
    let written = place.quoted();
    let bare = written.trim_matches(['"', '\'']);
    let (wanted, fits_unquoted) = match expected {
        "u8" => ("a whole number from 0 to 255", bare.parse::<u8>().is_ok()),
        "u16" => ("a whole number from 0 to 65535", bare.parse::<u16>().is_ok()),
        "u32" if written.parse::<u64>().is_ok() => ("a smaller number", false),
        "u32" | "u64" | "usize" => ("a whole number from 0 up", bare.parse::<u64>().is_ok()),
        "i16" | "i32" if written.parse::<i64>().is_ok() => ("a number nearer to 0", false),
        "i16" | "i32" | "i64" => ("a whole number", bare.parse::<i64>().is_ok()),
        "f32" | "f64" => ("a number", bare.parse::<f64>().is_ok()),
        "a boolean" => ("true or false", bare.parse::<bool>().is_ok()),
        "a string" | "a borrowed string" | "string only" | "string or table" => ("text in quotes", false),
        "a sequence" | "a list" => ("a list in [ ]", false),
        _ if expected == "a map" || expected.starts_with("struct ") => ("a table of keys", false),
        _ if expected.contains("enum ") => ("another form of value", false),
        other => (other, false),
    };
    let remedy = if fits_unquoted && bare != written { "; remove the quotes" } else { "" };
    format!("{subject} takes {wanted}, not {written}{remedy}")
}
