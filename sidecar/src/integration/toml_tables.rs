//! Hooks in TOML settings, as `[[hooks]]` tables or as items of `hooks = […]`.
//!
//! It splices the text, because the parser's own editor changes line ends and the order of dotted keys.

use std::ops::Range;

use toml_edit::{Document, Item, Table, TableLike, Value};
use zentry_engine::user_file::Fault;

use super::format::{Format, Presence, Wanted, line_end, line_start};
use super::receipt::Receipt;

const HOOKS: &str = "hooks";
const KEYS: [&str; 4] = ["event", "matcher", "command", "timeout"];

pub struct TomlTables<'a> {
    pub wanted: Wanted<'a>,
    pub timeout: u32,
}

impl Format for TomlTables<'_> {
    fn presence(&self, text: &str) -> Result<Presence, Fault> {
        let document = parse(text)?;
        let hooks = document.get(HOOKS);
        let tables =
            hooks.and_then(Item::as_array_of_tables).into_iter().flatten().map(|table| table as &dyn TableLike);
        let items = hooks.and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_inline_table);
        let ours = tables.chain(items.map(|item| item as &dyn TableLike)).filter(|hook| self.is_ours(*hook));
        Ok(self.wanted.presence(&ours.map(|hook| (word(hook, "event"), word(hook, "command"))).collect::<Vec<_>>()))
    }

    fn add(&self, text: &str, _: &mut Receipt) -> Result<String, Fault> {
        let (document, eol) = (parse(text)?, line_end(text));
        // JSON's escapes are also TOML's, and keep the command on one line.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let hooks = self.wanted.events.iter().map(|event| {
            let (event, command) = (quoted(event), quoted(&self.wanted.command));
            [format!("event = {event}"), format!("command = {command}"), format!("timeout = {}", self.timeout)]
        });
        match document.get_key_value(HOOKS) {
            None | Some((_, Item::ArrayOfTables(_))) => {
                let tables = hooks.map(|keys| format!("[[{HOOKS}]] # Added by zentry{eol}{}", keys.join(eol)));
                let tables = tables.collect::<Vec<_>>().join(&eol.repeat(2));
                Ok(match text {
                    "" => format!("{tables}{eol}"),
                    _ if text.ends_with('\n') => format!("{text}{eol}{tables}{eol}"),
                    _ => format!("{text}{eol}{eol}{tables}"),
                })
            }
            Some((_, Item::Value(Value::Array(list)))) => {
                let (before, after) = text.split_at(list.span().unwrap_or_default().start + 1);
                let items: String = hooks.map(|keys| format!("{eol}  {{ {} }},", keys.join(", "))).collect();
                Ok(format!("{before}{items}{after}"))
            }
            Some((key, _)) => {
                let at = key.span().unwrap_or_default().start;
                Err(Fault::at(text, at, "`hooks` is not a list; write each hook as a [[hooks]] table"))
            }
        }
    }

    fn remove(&self, text: &str, _: &Receipt) -> Result<String, Fault> {
        let mut text = text.to_owned();
        while let Some(shorter) = self.remove_last(&text)? {
            text = shorter;
        }
        Ok(text)
    }
}

impl TomlTables<'_> {
    fn is_ours(&self, hook: &dyn TableLike) -> bool {
        self.wanted.is_ours(word(hook, "command"))
    }

    fn remove_last(&self, text: &str) -> Result<Option<String>, Fault> {
        Ok(match parse(text)?.get(HOOKS) {
            Some(Item::ArrayOfTables(tables)) => {
                tables.iter().filter(|table| self.is_ours(*table)).last().and_then(|table| without_table(text, table))
            }
            Some(Item::Value(Value::Array(list))) => {
                let ours = list.iter().filter_map(Value::as_inline_table).filter(|item| self.is_ours(*item));
                ours.last().and_then(|item| item.span()).map(|span| without_item(text, span))
            }
            _ => None,
        })
    }
}

fn parse(text: &str) -> Result<Document<&str>, Fault> {
    Document::parse(text).map_err(|error| {
        Fault::at(text, error.span().unwrap_or_default().start, format!("{}; mend the TOML", error.message()))
    })
}

fn word<'a>(hook: &'a dyn TableLike, key: &str) -> &'a str {
    hook.get(key).and_then(Item::as_str).unwrap_or_default()
}

/// Goes line by line, so that a setting which the user appended to the file stays.
fn without_table(text: &str, table: &Table) -> Option<String> {
    let header = table.span()?.start;
    let mut spans: Vec<Range<usize>> = KEYS.iter().filter_map(|key| table.get(key)?.span()).collect();
    spans.push(header..header);
    spans.sort_by_key(|span| span.start);
    let mut text = text.to_owned();
    let gap = line_start(&text, header);
    for span in spans.into_iter().rev() {
        let start = line_start(&text, span.start);
        match text[span.end..].find('\n') {
            Some(end) => text.replace_range(start..=span.end + end, ""),
            None => text.truncate(without_line_end(&text[..start]).len()),
        }
    }
    // The blank line above it.
    let (before, after) = text.split_at(gap.min(text.len()));
    let shorter = without_line_end(before);
    let is_blank = gap > text.len() || shorter.is_empty() || shorter.ends_with('\n');
    Some(format!("{}{after}", if is_blank { shorter } else { before }))
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}

fn without_item(text: &str, item: Range<usize>) -> String {
    let (before, after) = (&text[..item.start], &text[item.end..]);
    let after = after.trim_start().strip_prefix(',').unwrap_or(after);
    // A comment on the line above must not swallow what follows the item.
    let trimmed = before.trim_end();
    let safe = trimmed.ends_with(['[', ',']) && !ends_in_comment(trimmed) || after.starts_with(['\r', '\n']);
    format!("{}{after}", if safe { trimmed } else { before })
}

/// Errs towards yes when a string on the line holds a `#`.
fn ends_in_comment(text: &str) -> bool {
    text[line_start(text, text.len())..].contains('#')
}
