//! The user's Zellij configuration. Only `zentry setup` ever changes it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use kdl::{KdlDocument, KdlNode};
use zentry_engine::user_file::{self, Fault};
use zentry_platform::{files, os, paths};

use crate::Key;

/// Zellij's own `Alt` bindings, which hold unless the configuration clears or unbinds them.
const DEFAULT_KEYS: &str = "f,n,i,o,h,j,k,l,p,Shift p,Left,Right,Up,Down,=,+,-,[,]";

pub fn dir() -> PathBuf {
    let usual = paths::home().join(".config/zellij");
    let found = || {
        [usual.clone(), os::system().zellij_dirs().config, "/etc/zellij".into()].into_iter().find(|dir| dir.exists())
    };
    env::var_os("ZELLIJ_CONFIG_DIR").map(PathBuf::from).or_else(found).unwrap_or(usual)
}

pub fn file() -> PathBuf {
    env::var_os("ZELLIJ_CONFIG_FILE").map_or_else(|| dir().join("config.kdl"), PathBuf::from)
}

pub(crate) fn parse_kdl(source: &str, path: &Path) -> Result<KdlDocument> {
    source.parse().map_err(|error: kdl::KdlError| {
        let cause = format!("{error} {}", error.help.unwrap_or("Mend the file so that Zellij can read it."));
        anyhow!(Fault::at(source, error.span.offset(), cause).in_file(paths::short(path)))
    })
}

/// `None` if there is no such file.
pub fn read_kdl(path: &Path) -> Result<Option<KdlDocument>> {
    let Some(bytes) = files::read_if_present(path)? else { return Ok(None) };
    let source = user_file::decode(&bytes).map_err(|fault| anyhow!(fault.in_file(paths::short(path))))?;
    parse_kdl(&source, path).map(Some)
}

pub(crate) fn string_args(node: &KdlNode) -> impl Iterator<Item = &str> {
    node.entries().iter().filter(|entry| entry.name().is_none()).filter_map(|entry| entry.value().as_string())
}

pub fn children(node: &KdlNode) -> &[KdlNode] {
    node.children().map_or(&[], KdlDocument::nodes)
}

#[derive(Debug, Default)]
pub struct ZellijConfig(KdlDocument);

impl ZellijConfig {
    pub fn load() -> Result<Self> {
        Ok(Self(read_kdl(&file())?.unwrap_or_default()))
    }

    /// Zellij takes the first.
    pub fn options(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0
            .nodes()
            .iter()
            .filter(move |node| node.name().value() == name)
            .filter_map(|node| string_args(node).next())
    }

    pub(crate) fn saves_sessions(&self) -> bool {
        self.0.get_arg("session_serialization").and_then(kdl::KdlValue::as_bool) != Some(false)
    }

    /// Zellij expands no `~` in it.
    pub(crate) fn layout_dir(&self) -> PathBuf {
        self.options("layout_dir").next().map_or_else(|| dir().join("layouts"), PathBuf::from)
    }

    /// Whether the key does something in any of Zellij's modes.
    pub fn binds(&self, key: &Key) -> bool {
        let keybinds = self.0.get("keybinds");
        let top = keybinds.map_or(&[][..], children);
        let names = |node: &KdlNode, verb: &str| {
            node.name().value() == verb
                && string_args(node).any(|spelled| spelled.parse().is_ok_and(|other: Key| other == *key))
        };
        if top.iter().any(|node| names(node, "unbind")) {
            return false;
        }
        let in_modes = |verb: &str| top.iter().flat_map(children).any(|node| names(node, verb));
        let cleared = keybinds.and_then(|node| node.get("clear-defaults")?.value().as_bool()) == Some(true);
        let by_default =
            DEFAULT_KEYS.split(',').any(|rest| format!("Alt {rest}").parse().is_ok_and(|other: Key| other == *key));
        in_modes("bind") || by_default && !cleared && !in_modes("unbind")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binds(config: &str, key: &str) -> bool {
        ZellijConfig(config.parse().unwrap()).binds(&key.parse().unwrap())
    }

    #[test]
    fn a_key_is_taken_when_any_mode_binds_it() {
        assert!(binds(r#"keybinds { tab { bind "x" "Alt a" { NewTab; }; }; }"#, "alt+a"));
        assert!(!binds("keybinds {\n // bind \"Alt a\"\n /-tab { bind \"Alt a\" { NewTab; }; }\n}", "Alt a"));
        assert!(binds("", "Alt n"));
        assert!(!binds("keybinds clear-defaults=true { }", "Alt n"));
        assert!(!binds(r#"keybinds { unbind "Alt n"; }"#, "Alt n"));
    }
}
