//! The parts of the `zentry` binary that the targets need, and what their checks share.

// The binary uses what the targets do not.
#![allow(dead_code, unused_imports)]

// The included modules get the real platform, but for `files`.
extern crate self as zentry_platform;
pub use platform::*;

#[path = "../../sidecar/src/config/mod.rs"]
pub mod config;
#[path = "../../sidecar/src/api/envelope.rs"]
pub mod envelope;
pub mod files;
#[path = "../../sidecar/src/project/settings.rs"]
pub mod task_settings;
#[path = "../../sidecar/engine/tests/engine/world.rs"]
pub mod world;

#[path = "../../sidecar/src/integration"]
pub mod integration {
    mod command;
    pub mod format;
    mod json_groups;
    mod jsonc;
    mod own_file;
    pub mod payload;
    pub mod receipt;
    pub mod status_line;
    mod toml_tables;
}

// The review page, whose modules name each other from the crate's root.
#[path = "../../sidecar/review/src/comments.rs"]
pub mod comments;
#[path = "../../sidecar/review/src/diff.rs"]
pub mod diff;
#[path = "../../sidecar/review/src/page/mod.rs"]
pub mod page;
pub mod syntax;
#[path = "../../sidecar/review/src/text.rs"]
pub mod text;
#[path = "../../sidecar/review/src/words.rs"]
pub mod words;

use zentry_wire::git::Since;

/// The part of the review crate's own that its page reads.
#[derive(Default)]
pub struct Changes {
    pub since: Since,
    pub files: Vec<ChangedFile>,
    pub patch: String,
    pub notes: Vec<String>,
}

pub struct ChangedFile {
    pub path: String,
    pub status: String,
}

/// None of these can steer a terminal.
#[track_caller]
pub fn assert_plain<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) {
    for text in texts {
        assert!(!text.as_ref().contains(char::is_control), "a control character in {:?}", text.as_ref());
    }
}

/// As [`assert_plain`], but for line ends and tabs.
#[track_caller]
pub fn assert_prose(text: &str) {
    assert_plain(text.split(['\n', '\t']));
}

/// The bytes, cut at places that follow from them.
pub fn pieces(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = 1 + (usize::from(*bytes.first()?) + bytes.len()) % 13;
        bytes.split_off(..length.min(bytes.len()))
    })
}

/// A clean text file as Notepad would save it.
pub fn with_bom_and_crlf(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains(['\r', '\u{feff}']))?;
    Some(format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes())
}
