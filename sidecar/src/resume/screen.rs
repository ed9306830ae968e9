//! The last screens of parked agents, each in a private file.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use zentry_platform::{files, machine, paths};

/// Turns off what an agent may leave on: the alternate screen, extended keys, the mouse and a hidden cursor.
pub const PLAIN_TERMINAL: &str = "\x1b[?1049l\x1b[<u\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?25h";
const LONGEST: usize = 1 << 20;

fn folder() -> PathBuf {
    paths::state_dir().join(machine::state_file("parked")).with_extension("")
}

/// A conversation's id is plain, so it can name a file.
fn file(conversation: &str) -> PathBuf {
    folder().join(format!("{conversation}.screen"))
}

pub fn write(conversation: &str, dump: &str) -> Result<()> {
    paths::make_private(&folder())?;
    files::write_private(&file(conversation), only_styles(dump).as_bytes())
}

/// Empty if none was kept.
pub fn read(conversation: &str) -> String {
    String::from_utf8_lossy(&files::read_limited(&file(conversation), LONGEST).unwrap_or_default()).into_owned()
}

pub fn remove(conversation: &str) {
    std::fs::remove_file(file(conversation)).ok();
}

pub fn remove_all_but(conversations: &[String]) {
    let kept: Vec<PathBuf> = conversations.iter().map(|id| file(id)).collect();
    let found = std::fs::read_dir(folder()).into_iter().flatten().flatten().map(|entry| entry.path());
    found.filter(|path| !kept.contains(path)).for_each(|path| drop(std::fs::remove_file(path)));
}

/// Removes every control character and escape sequence but line ends and those that set styles.
fn only_styles(dump: &str) -> String {
    const PATTERN: &str = r"(\x1b\[[0-9;:]*m|\n)|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\p{Cc}";
    static CONTROL: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).expect("the pattern is valid"));
    CONTROL.replace_all(dump, "$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_screen_can_only_set_styles() {
        let dump = "\x1b[1;31mred\x1b[m\r\n\x1b]8;;http://a\x1b\\link\x1b]8;;\x07\x1b[6n\u{9b}";
        assert_eq!(only_styles(dump), "\x1b[1;31mred\x1b[m\nlink[6n");
    }
}
