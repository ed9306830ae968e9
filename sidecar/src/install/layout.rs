//! The layout that Zentry's sessions start from: the user's default one, with the sidebar added.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use kdl::KdlDocument;

use super::{assets, dock};
use crate::config::Sidebar;
use crate::paths;
use crate::zellij::config::{ZellijConfig, parse_kdl, read_kdl};
use crate::zellij::program::Zellij;

/// The name under which `zentry setup` installs it.
pub const NAME: &str = "zentry";
pub const HEADER: &str = "// Made by Zentry from your default layout, and made again when that changes. Do not edit.\n";

pub fn generate(zellij: &Zellij, sidebar: Sidebar) -> Result<String> {
    let config = ZellijConfig::load()?;
    let base = config.options("default_layout").find(|name| *name != NAME).unwrap_or("default");
    ensure!(
        !base.contains("://"),
        "your default layout is the URL {base}; save it as a file, so that Zentry can add the sidebar"
    );
    let (mut document, swaps) = read(zellij, base, &config)?;
    let layout =
        document.get_mut("layout").with_context(|| format!("your default layout, {base}, has no `layout` node"))?;
    layout.ensure_children().nodes_mut().extend(swaps.into_iter().flatten());
    dock::add_sidebar(layout, &format!("file:{}", paths::short(&assets::plugin_path())), sidebar);
    document.clear_fmt_recursive();
    document.fmt();
    Ok(format!("{HEADER}{document}"))
}

/// A layout and its swap layouts, found as Zellij finds them.
fn read(zellij: &Zellij, name: &str, config: &ZellijConfig) -> Result<(KdlDocument, Option<KdlDocument>)> {
    let given = paths::expand_home(name, &paths::home());
    let is_path = given.extension().is_some() || given.components().count() > 1;
    let in_dir = config.layout_dir().join(&given);
    let candidates =
        [is_path.then(|| given.clone()), is_path.then(|| in_dir.clone()), Some(in_dir.with_extension("kdl"))];
    if let Some(path) = candidates.into_iter().flatten().find(|path| path.is_file()) {
        return Ok((read_kdl(&path)?.unwrap_or_default(), read_kdl(&path.with_extension("swap.kdl"))?));
    }
    let built_in = |flag: &str| parse_kdl(&zellij.output(&["setup", &format!("{flag}={name}")])?, Path::new(name));
    let layout = built_in("--dump-layout").with_context(|| format!("your default layout, {name}, cannot be found"))?;
    Ok((layout, built_in("--dump-swap-layout").ok()))
}
