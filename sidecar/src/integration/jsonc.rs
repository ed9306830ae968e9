//! Adds and removes items of JSON with comments, so that removing undoes adding to the byte.
//!
//! It splices the text, because the parser's own editor lays out one-line objects anew.

use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use zentry_engine::user_file::Fault;

use super::format::{line_end, line_start};

/// Only comments are allowed beyond JSON, because the agent would reject anything looser too.
const COMMENTS_ONLY: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document<'a> {
    pub text: &'a str,
    pub root: Option<Value<'a>>,
    tokens: Vec<TokenAndRange<'a>>,
}

/// Where an object or a list is, and each of its items.
#[derive(Clone)]
pub struct Container {
    pub range: Range,
    pub items: Vec<Range>,
}

impl From<&Object<'_>> for Container {
    fn from(object: &Object<'_>) -> Self {
        Self { range: object.range, items: object.properties.iter().map(Ranged::range).collect() }
    }
}

impl From<&Array<'_>> for Container {
    fn from(list: &Array<'_>) -> Self {
        Self { range: list.range, items: list.elements.iter().map(Ranged::range).collect() }
    }
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Fault> {
        let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = parse_to_ast(text, &collect, &COMMENTS_ONLY).map_err(|error| {
            let cause = format!("{} at column {}; mend the JSON", error.kind(), error.column_display());
            Fault::at(text, error.range().start, cause)
        })?;
        Ok(Self { text, root: parsed.value, tokens: parsed.tokens.unwrap_or_default() })
    }

    pub fn has_comment(&self, range: Range) -> bool {
        let mut inside = self.tokens.iter().filter(|token| (range.start..range.end).contains(&token.range.start));
        inside.any(|token| matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_)))
    }

    /// The white space before the closing bracket.
    pub fn tail(&self, container: &Container) -> &'a str {
        let close = container.range.end - 1;
        &self.text[self.space_before(close)..close]
    }

    /// The text with one more item at the end of the container, laid out like its neighbours.
    pub fn append(&self, container: &Container, key: Option<&str>, value: &impl Serialize) -> String {
        let (text, eol, close) = (self.text, line_end(self.text), container.range.end - 1);
        let key = key.map(|key| format!("{}: ", serde_json::Value::from(key))).unwrap_or_default();
        let on_own_line =
            |indent: &str| format!("\n{key}{}", self.pretty(value)).replace('\n', &format!("{eol}{indent}"));
        let end = self.space_before(close);
        let Some(last) = container.items.last() else {
            let outer = self.indent_of_line(container.range.start);
            let item = on_own_line(&format!("{outer}{}", self.indent_step()));
            return format!("{}{item}{eol}{outer}{}", &text[..end], &text[close..]);
        };
        let indent = self.indent_of_line(last.start);
        if line_start(text, last.start) + indent.len() == last.start {
            // The comma goes before a comment on the last item, and the new item after it.
            return format!("{},{}{}{}", &text[..last.end], &text[last.end..end], on_own_line(indent), &text[end..]);
        }
        let value = serde_json::to_string(value).unwrap_or_default();
        format!("{}, {key}{value}{}", &text[..last.end], &text[last.end..])
    }

    /// The text without this item. If it was the only one, `tail` goes before the closing bracket.
    pub fn remove(&self, container: &Container, index: usize, tail: Option<&str>) -> String {
        let (item, close) = (container.items[index], container.range.end - 1);
        let mut text = self.text.to_owned();
        let is_comma = |token: &&TokenAndRange<'_>| token.token == Token::Comma;
        let comma = if index + 1 < container.items.len() {
            self.tokens.iter().filter(is_comma).find(|token| token.range.start >= item.end)
        } else {
            self.tokens.iter().filter(is_comma).rfind(|token| index > 0 && token.range.start < item.start)
        };
        let comma = comma.map(|token| token.range.start);
        if let Some(comma) = comma.filter(|comma| *comma >= item.end) {
            text.remove(comma);
        }
        if let Some(tail) = tail.filter(|_| container.items.len() == 1) {
            text.replace_range(self.space_before(close)..close, tail);
        }
        // A line comment must not swallow what follows the item.
        let after_comment =
            self.token_before(item.start).is_some_and(|token| matches!(token.token, Token::CommentLine(_)));
        let keeps_line = after_comment && !text[item.end..].starts_with(['\r', '\n']);
        text.replace_range(if keeps_line { item.start } else { self.space_before(item.start) }..item.end, "");
        if let Some(comma) = comma.filter(|comma| *comma < item.start) {
            text.remove(comma);
        }
        text
    }

    fn token_before(&self, at: usize) -> Option<&TokenAndRange<'a>> {
        self.tokens.iter().rfind(|token| token.range.end <= at)
    }

    /// Where the white space before `at` starts.
    fn space_before(&self, at: usize) -> usize {
        self.token_before(at).map_or(0, |token| token.range.end)
    }

    fn indent_of_line(&self, at: usize) -> &'a str {
        let line = &self.text[line_start(self.text, at)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn indent_step(&self) -> &'a str {
        let first = self.root.as_ref().and_then(|root| root.as_object()?.properties.first());
        first.map(|member| self.indent_of_line(member.start())).filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn pretty(&self, value: &impl Serialize) -> String {
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent_step().as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter)).expect("hooks are plain data");
        String::from_utf8_lossy(&bytes).into()
    }
}
