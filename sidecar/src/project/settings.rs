//! `.zentry.toml`, as `docs/tasks.md` describes it.

use std::ops::RangeInclusive;
use std::time::Duration;

use bytesize::ByteSize;
use serde_json::Value;
use zentry_engine::text;
use zentry_engine::user_file::{self, Fault};
use zentry_tasks::{Limits, Size};

const FORMAT: u64 = 1;
/// The user approves a command by reading it, so all of it must fit on a small screen.
const LONGEST_SETUP: usize = 400;
const KEYS: [&str; 11] = [
    "format",
    "root",
    "interval",
    "history_limit",
    "completed_ttl",
    "cancel_grace",
    "output_limit",
    "transcript_limit",
    "terminal_size.cols",
    "terminal_size.rows",
    "worktree.setup",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub root: Option<String>,
    pub interval: Duration,
    pub completed_ttl: Duration,
    pub cancel_grace: Duration,
    pub output_limit: Option<u64>,
    pub limits: Limits,
    /// A line for `sh`.
    pub worktree_setup: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            root: None,
            interval: Duration::from_secs(180),
            completed_ttl: Duration::from_secs(24 * 3600),
            cancel_grace: Duration::from_secs(5),
            output_limit: None,
            worktree_setup: None,
            limits: Limits { history_lines: 100_000, transcript_bytes: 16 << 20, size: Size { cols: 120, rows: 40 } },
        }
    }
}

impl Settings {
    /// Also returns the keys that were ignored.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Vec<Fault>), Fault> {
        let source = user_file::decode(bytes)?;
        let table = user_file::parse(&source)?;
        let keys = user_file::leaf_keys(table.get_ref());
        let values: Value = user_file::deserialize(&source, table)?;
        let (mut settings, mut unknown) = (Self::default(), Vec::new());
        for (key, at) in keys {
            let spelled = match key.split('.').fold(&values, |table, name| &table[name]) {
                Value::Object(_) if key == "terminal_size" || key == "worktree" => continue,
                Value::String(text) => text.trim().to_owned(),
                _ if key == "worktree.setup" => {
                    return Err(Fault::at(&source, at, format!("{key}: write it as one string, such as \"npm ci\"")));
                }
                other => other.to_string(),
            };
            if KEYS.contains(&key.as_str()) || key == "terminal_size" {
                settings.set(&key, &spelled).map_err(|cause| Fault::at(&source, at, format!("{key}: {cause}")))?;
            } else {
                unknown.push((key, at));
            }
        }
        Ok((settings, user_file::unknown_keys(&source, unknown, &KEYS)))
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let side = || number(value, 2..=Size::LARGEST.into()).map(|side| side as u16);
        match key {
            "format" if value.parse() == Ok(FORMAT) => {}
            "format" => return Err(format!("{value} is not known; this Zentry reads format {FORMAT}")),
            "root" if value.is_empty() => return Err("it is empty; name a folder, or remove the key".into()),
            "root" if value.contains(char::is_control) => {
                return Err("it holds a control character; remove that".into());
            }
            "root" => self.root = Some(value.into()),
            "interval" => self.interval = duration(value)?,
            "completed_ttl" => self.completed_ttl = duration(value)?,
            "cancel_grace" => self.cancel_grace = duration(value)?,
            "history_limit" => self.limits.history_lines = number(value, 1..=100_000_000)?,
            "output_limit" => self.output_limit = Some(bytes(value)?),
            "transcript_limit" => self.limits.transcript_bytes = bytes(value)?,
            "terminal_size.cols" => self.limits.size.cols = side()?,
            "terminal_size.rows" => self.limits.size.rows = side()?,
            "worktree.setup" if value.contains(text::is_unsafe) || value.chars().count() > LONGEST_SETUP => {
                return Err(format!("it must be one plain line of at most {LONGEST_SETUP} characters; call a script"));
            }
            "worktree.setup" => self.worktree_setup = Some(value.to_owned()).filter(|line| !line.is_empty()),
            _ => return Err("write it as { cols = 120, rows = 40 }".into()),
        }
        Ok(())
    }
}

/// In lower case, or `3M` would be three months.
pub fn duration(spelled: &str) -> Result<Duration, String> {
    humantime::parse_duration(&spelled.trim().to_lowercase()).map_err(|_| {
        format!("`{spelled}` is not a duration; give it a unit, as in \"500ms\", \"30s\", \"3m\" or \"24h\"")
    })
}

fn number(spelled: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let number = spelled.parse().ok().filter(|number| range.contains(number));
    number
        .ok_or_else(|| format!("`{spelled}` will not do; use a whole number from {} to {}", range.start(), range.end()))
}

fn bytes(spelled: &str) -> Result<u64, String> {
    // A bare `k`, `m` or `g` is a power of two, which the library spells with `ib`.
    let suffix = if spelled.to_lowercase().ends_with(['k', 'm', 'g']) { "ib" } else { "" };
    let size = format!("{spelled}{suffix}").parse().ok().map(|ByteSize(size)| size);
    // The library gives the largest number for one that overflows.
    let size = size.filter(|size| (1..u64::MAX).contains(size));
    size.ok_or_else(|| format!("`{spelled}` is not a size; use a number of bytes above 0, or \"64KiB\" or \"2MB\""))
}
