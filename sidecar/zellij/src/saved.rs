//! The layouts that Zellij saves of its sessions.
//!
//! Zellij writes paths into them as they are, and expands `$` and `~` when it reads them back. It reads a session's
//! layout on every attach, and gives up at a variable that is not set.

use std::path::PathBuf;

use anyhow::{Context, Result};
use kdl::{KdlDocument, KdlEntry};
use zentry_platform::{files, paths};

use super::program::Zellij;
use super::sessions;

/// The first line of a layout that is escaped. Zellij drops it when it next saves.
const MARK: &str = "// Zentry has escaped the paths in this layout.\n";
const MAX_SIZE: usize = 16 << 20;

pub(crate) fn layout_file(session: &str) -> PathBuf {
    sessions::info_dir(session).join("session-layout.kdl")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paths {
    Plain,
    Escaped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SavedLayout {
    Usable,
    Missing,
}

/// Makes the paths in the session's layout read back as they were.
pub fn escape_paths(session: &str) -> Result<Paths> {
    let path = layout_file(session);
    let Ok(bytes) = files::read_limited(&path, MAX_SIZE) else { return Ok(Paths::Plain) };
    let source = String::from_utf8_lossy(&bytes);
    if source.starts_with(MARK) {
        return Ok(Paths::Escaped);
    }
    let Some(escaped) = escaped(&source) else { return Ok(Paths::Plain) };
    files::write_volatile(&path, escaped.as_bytes()).map(|()| Paths::Escaped)
}

/// Prepares the layout of a session that has ended. One that Zellij rejects is set aside.
pub fn make_ready(zellij: &Zellij, session: &str) -> Result<SavedLayout> {
    let path = layout_file(session);
    if !path.exists() {
        return Ok(SavedLayout::Missing);
    }
    escape_paths(session)?;
    if zellij.check_layout(&path).is_ok() {
        return Ok(SavedLayout::Usable);
    }
    // The fault may be in the user's configuration instead, and then the layout must stay.
    zellij.check_defaults()?;
    let aside = path.with_extension("rejected");
    std::fs::rename(&path, &aside).with_context(|| format!("cannot move {}; remove it", paths::short(&path)))?;
    eprintln!("zentry: Zellij cannot read its saved layout of {session}; it is set aside as {}", paths::short(&aside));
    Ok(SavedLayout::Missing)
}

/// `None` if nothing needs escaping, or it is no KDL.
fn escaped(source: &str) -> Option<String> {
    let mut document: KdlDocument = Some(source).filter(|source| source.contains(['$', '~']))?.parse().ok()?;
    (escape_within(&mut document) > 0).then(|| format!("{MARK}{document}"))
}

/// Returns how many paths it changed.
fn escape_within(document: &mut KdlDocument) -> usize {
    let mut count = 0;
    // A plugin's settings are its own, whatever their names.
    for node in document.nodes_mut().iter_mut().filter(|node| node.name().value() != "plugin") {
        let node_name = node.name().value().to_owned();
        for entry in node.entries_mut() {
            let key = entry.name().map(|name| name.value().to_owned());
            let is_path = matches!(key.as_deref().unwrap_or(&node_name), "cwd" | "command" | "edit");
            let Some(path) = entry.value().as_string().filter(|_| is_path) else { continue };
            let escaped = escaped_path(path);
            if escaped != path {
                *entry = match key {
                    Some(key) => KdlEntry::new_prop(key, escaped),
                    None => KdlEntry::new(escaped),
                };
                count += 1;
            }
        }
        count += node.children_mut().as_mut().map_or(0, escape_within);
    }
    count
}

fn escaped_path(path: &str) -> String {
    let here = if path == "~" || path.starts_with("~/") { "./" } else { "" };
    format!("{here}{}", path.replace('$', "$$"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_zellij_expands_is_escaped() {
        let layout = |[top, command, cwd, edit]: [&str; 4]| {
            format!(
                r#"layout {{
    cwd "{top}"
    tab name="$1 \"~\"" {{
        pane command="{command}" cwd="{cwd}" {{
            args "$HOME" "~"
        }}
        pane edit="{edit}" cwd="a~/~"
        pane {{
            plugin location="strider" {{
                cwd "$own"
            }}
        }}
    }}
}}
"#
            )
        };
        let saved = layout(["/srv/price$list", "/opt/${x}/run", "~", r"~/a\n$$"]);
        let wanted = layout(["/srv/price$$list", "/opt/$${x}/run", "./~", r"./~/a\n$$$$"]);
        assert_eq!(escaped(&saved), Some(format!("{MARK}{wanted}")));
        assert_eq!(escaped(&layout(["/srv", "vi", "shop", "notes"])), None);
        assert_eq!(escaped("layout { cwd \"$"), None);
    }
}
