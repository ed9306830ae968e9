//! Grants the plugin its permissions ahead of time. Otherwise the sidebar of every tab would ask separately.

use std::path::PathBuf;

use anyhow::Result;
use kdl::{KdlDocument, KdlNode};
use zentry_platform::files::FileState;
use zentry_platform::{files, os, paths};
use zentry_wire::plugin::PERMISSIONS;

use super::assets;
use crate::config::{children, read_kdl};

pub fn file() -> PathBuf {
    os::system().zellij_dirs().cache.join("permissions.kdl")
}

fn plugin_name() -> String {
    assets::plugin_path().to_string_lossy().into_owned()
}

fn has_all(grants: &KdlDocument) -> bool {
    let granted = grants.get(&plugin_name()).map_or(&[][..], children);
    PERMISSIONS.iter().all(|permission| granted.iter().any(|node| node.name().value() == permission.name))
}

pub fn are_granted() -> bool {
    read_kdl(&file()).is_ok_and(|grants| grants.is_some_and(|grants| has_all(&grants)))
}

/// What the user is told of a grant.
pub fn notice() -> String {
    let lines: String = PERMISSIONS.iter().map(|it| format!("\n  {} ({})", it.allows, it.name)).collect();
    format!("granted its sidebar these Zellij permissions, in {}:{lines}", paths::short(&file()))
}

pub fn grant() -> Result<FileState> {
    let mut grants = match read_kdl(&file()) {
        Ok(grants) => grants.unwrap_or_default(),
        // Zellij too reads a damaged file as an empty one.
        Err(_) => {
            std::fs::rename(file(), file().with_extension("kdl.damaged"))?;
            KdlDocument::new()
        }
    };
    if has_all(&grants) {
        return Ok(FileState::Unchanged);
    }
    let mut ours = KdlNode::new(plugin_name());
    ours.ensure_children().nodes_mut().extend(PERMISSIONS.map(|permission| KdlNode::new(permission.name)));
    grants.nodes_mut().retain(|node| node.name().value() != plugin_name());
    grants.nodes_mut().push(ours);
    grants.fmt();
    files::write(&file(), grants.to_string().as_bytes())?;
    Ok(FileState::Changed)
}
