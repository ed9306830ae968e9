//! The command that opens the user's editor at a line.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// The editors that do not take `+LINE FILE`, by what they take instead.
const TAKE_GOTO: &str = "code code-insiders codium cursor windsurf";
const TAKE_COLON: &str = "hx helix subl zed zeditor";
const TAKE_LINE: &str = "idea pycharm webstorm goland rustrover clion kate mate xed";

pub fn configured() -> String {
    let set = |variable| env::var(variable).ok().filter(|editor| !editor.trim().is_empty());
    set("VISUAL").or_else(|| set("EDITOR")).unwrap_or_else(|| "vi".into())
}

/// A shell reads `editor`, as it does for git. The path is only ever an argument.
pub fn command(editor: &str, path: &Path, line: u32) -> Command {
    let mut with_line = OsString::from(path);
    with_line.push(format!(":{line}"));
    let arguments_for = |word: &String| -> Option<Vec<OsString>> {
        let is_among = |editors: &str| editors.split(' ').any(|name| name == zentry_engine::text::file_name(word));
        Some(match () {
            _ if is_among(TAKE_GOTO) => vec!["--goto".into(), with_line.clone()],
            _ if is_among(TAKE_COLON) => vec![with_line.clone()],
            _ if is_among(TAKE_LINE) => vec!["--line".into(), line.to_string().into(), path.into()],
            _ => return None,
        })
    };
    let known = shlex::split(editor).unwrap_or_default().iter().find_map(arguments_for);
    let mut command = Command::new("sh");
    // A path with spaces is often left unquoted.
    let script = if Path::new(editor).is_absolute() && Path::new(editor).is_file() { "\"$0\"" } else { editor };
    command.args(["-c", &format!("{script} \"$@\""), editor]);
    command.args(known.unwrap_or_else(|| vec![format!("+{line}").into(), path.into()]));
    command
}
