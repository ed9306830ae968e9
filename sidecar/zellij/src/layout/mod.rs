//! The layout that Zentry's sessions start from: the user's default one, with the sidebar added.

mod dock;
mod extra_tabs;
mod nodes;
pub(crate) mod rearrange;
pub(crate) mod splits;
mod widths;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kdl::{KdlDocument, KdlEntry, KdlNode};
use zentry_platform::{files, paths};

pub use self::dock::{Dock, Side};
use self::nodes::{PANE_TEMPLATE, TAB_TEMPLATE, Templates, children, children_mut, name, text_property, visit};
use crate::assets;
use crate::config::{ZellijConfig, parse_kdl, read_kdl};
use crate::program::Zellij;

/// The name under which `zentry setup` installs it.
pub const NAME: &str = "zentry";
pub const HEADER: &str = "// Made by Zentry from your default layout, and made again when that changes. Do not edit.\n";
const DEFAULT: &str = "default";
const WELCOME: &str = "welcome";
/// Zellij does not print this one. Its own also turns off saving, which would keep agents from being restored.
const WELCOME_LAYOUT: &str = r#"layout { pane borderless=true { plugin location="welcome-screen"; }; }"#;

/// What a layout is made for.
#[derive(Debug, Clone, Copy)]
pub enum Purpose<'a> {
    /// A session that the user is about to see.
    Attaching,
    /// A session with no client, to which Zellij cannot add these tabs later.
    Background { tabs: &'a [&'a str] },
    /// Plain `zellij`.
    Setup,
}

impl Purpose<'_> {
    /// The width that the session starts with, if that is known.
    fn columns(self) -> Option<u16> {
        const WITH_NO_CLIENT: u16 = 50;
        match self {
            Self::Attaching => {
                rustix::termios::tcgetwinsize(std::io::stdin()).ok().map(|size| size.ws_col).filter(|width| *width > 0)
            }
            Self::Background { .. } => Some(WITH_NO_CLIENT),
            Self::Setup => None,
        }
    }
}

/// Where `zentry setup` puts it if Zellij's folder of layouts will not do.
pub(crate) fn spare_path() -> PathBuf {
    paths::data_dir().join(format!("{NAME}.kdl"))
}

pub(crate) fn is_generated(path: &Path) -> bool {
    files::read_limited(path, HEADER.len()).is_ok_and(|start| start.starts_with(HEADER.as_bytes()))
}

/// Whether a `default_layout` means the layout that `zentry setup` installs, even if that has gone.
pub(crate) fn names_ours(value: &str, config: &ZellijConfig) -> bool {
    find(value, config).map_or(value == NAME || Path::new(value) == spare_path(), |path| is_generated(&path))
}

fn users_default(config: &ZellijConfig) -> &str {
    config.options("default_layout").find(|value| !names_ours(value, config)).unwrap_or(DEFAULT)
}

/// The user starts at Zellij's welcome screen, which has no shell and leads to other sessions.
pub(crate) fn starts_at_welcome(config: &ZellijConfig) -> bool {
    users_default(config) == WELCOME && find(WELCOME, config).is_none()
}

/// A layout that Zellij has accepted.
pub fn generate(zellij: &Zellij, sidebar: Dock, purpose: Purpose<'_>) -> Result<String> {
    let config = ZellijConfig::load()?;
    let skips_welcome = starts_at_welcome(&config) && !matches!(purpose, Purpose::Attaching);
    let base = if skips_welcome { DEFAULT } else { users_default(&config) };
    ensure!(
        !base.contains("://"),
        "your default layout is the URL {base}; save it as a file, so that Zentry can add the sidebar"
    );
    let file = find(base, &config);
    let (mut document, swaps) = match &file {
        Some(path) => (read_kdl(path)?.unwrap_or_default(), read_kdl(&path.with_extension("swap.kdl"))?),
        None => built_in(zellij, base, &config)?,
    };
    let layout =
        document.get_mut("layout").with_context(|| format!("your default layout, {base}, has no `layout` node"))?;
    add_swaps(layout, swaps.unwrap_or_default());
    if let Some(folder) = file.as_deref().and_then(Path::parent) {
        anchor_contents(layout, &std::path::absolute(folder)?);
    }
    if !dock::has_sidebar(layout) {
        dock::add_sidebar(layout, &format!("file:{}", paths::short(&assets::plugin_path())), sidebar);
        widths::fit(layout, purpose.columns());
    }
    if let Purpose::Background { tabs } = purpose {
        extra_tabs::add(layout, tabs);
    }
    document.clear_fmt_recursive();
    document.fmt();
    let text = format!("{HEADER}{document}");
    check(zellij, &text, file.as_deref().unwrap_or(Path::new(DEFAULT)))?;
    Ok(text)
}

/// If Zellij rejects the user's own files too, its complaint about them names the right lines.
fn check(zellij: &Zellij, text: &str, original: &Path) -> Result<()> {
    let mut draft = tempfile::Builder::new().suffix(".kdl").tempfile().context("cannot make a temporary file")?;
    draft.write_all(text.as_bytes()).context("cannot write a temporary file")?;
    let Err(complaint) = zellij.check_layout(draft.path()) else { return Ok(()) };
    zellij.check_layout(original).context("mend this first, since Zellij rejects it")?;
    let original = paths::short(original);
    bail!(
        "Zellij rejects {original} with the sidebar added ({complaint}); place it yourself, as in layouts/snippet.kdl"
    )
}

/// The file that Zellij takes for a `default_layout`.
fn find(value: &str, config: &ZellijConfig) -> Option<PathBuf> {
    let given = paths::expand_home(value, &paths::home());
    let is_path = given.extension().is_some() || given.components().count() > 1;
    let places = [config.layout_dir().join(&given)].into_iter().chain(is_path.then_some(given));
    places.flat_map(|path| [path.clone(), path.with_extension("kdl")]).find(|path| path.is_file())
}

/// The layout and its swap layouts.
fn built_in(zellij: &Zellij, name: &str, config: &ZellijConfig) -> Result<(KdlDocument, Option<KdlDocument>)> {
    let dump = |flag: &str, name: &str| zellij.output(&["setup", &format!("{flag}={name}")]);
    let layout = match name {
        WELCOME => WELCOME_LAYOUT.into(),
        // Zellij prints it under another name than it loads it by.
        "disable-status-bar" => dump("--dump-layout", "disable-status")?,
        _ => dump("--dump-layout", name)?,
    };
    let folder = paths::short(&config.layout_dir());
    ensure!(!layout.is_empty(), "your default layout, {name}, is not in {folder}; add it, or change `default_layout`");
    let swaps = dump("--dump-swap-layout", name).ok().map(|swaps| parse_kdl(&swaps, Path::new(name))).transpose()?;
    Ok((parse_kdl(&layout, Path::new(name))?, swaps))
}

/// A file of swap layouts may use the name of one of the layout's pane templates for another; one file may not.
fn add_swaps(layout: &mut KdlNode, swaps: KdlDocument) {
    let kinds = ["swap_tiled_layout", "swap_floating_layout", TAB_TEMPLATE, PANE_TEMPLATE];
    let mut swaps: Vec<KdlNode> = swaps.into_iter().filter(|node| kinds.contains(&name(node))).collect();
    let both = [Templates::of(children(layout)), Templates::of(&swaps)];
    let other_name = |used: &str| {
        both.iter().all(|templates| templates.find(PANE_TEMPLATE, used).is_some()).then(|| format!("{used}-for-swaps"))
    };
    visit(&mut swaps, &mut |node| {
        if let Some(renamed) = other_name(name(node)) {
            node.set_name(renamed);
        } else if let Some(renamed) =
            text_property(node, "name").and_then(other_name).filter(|_| name(node) == PANE_TEMPLATE)
        {
            node.insert("name", renamed);
        }
    });
    children_mut(layout).extend(swaps);
}

/// A `contents_file` is found from the layout's own folder, which the generated one is not in.
fn anchor_contents(layout: &mut KdlNode, folder: &Path) {
    const KEY: &str = "contents_file";
    visit(children_mut(layout), &mut |node| {
        if let Some(path) = text_property(node, KEY).map(|file| folder.join(file)) {
            node.insert(KEY, KdlEntry::new_prop(KEY, path.to_string_lossy().into_owned()));
        }
    });
}
