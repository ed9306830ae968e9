//! The files that are embedded in the binary.

use std::borrow::Cow;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use zentry_platform::{files, paths};

use crate::sessions::{self, Socket};

pub const PLUGIN_FILE: &str = "zentry.wasm";
const PLUGIN: &[u8] = include_bytes!("../../../plugin/prebuilt/zentry.wasm");
const EXAMPLE_MANIFEST: &str = include_str!("../../../manifests/example.toml.txt");

pub fn plugin_path() -> PathBuf {
    paths::data_dir().join(PLUGIN_FILE)
}

pub fn plugin_url() -> String {
    format!("file:{}", plugin_path().display())
}

pub(crate) fn is_plugin(url: &str) -> bool {
    url.ends_with(PLUGIN_FILE)
}

/// `ZENTRY_PLUGIN` names a build to use in place of the embedded one.
fn plugin() -> Result<Cow<'static, [u8]>> {
    let Some(path) = env::var_os("ZENTRY_PLUGIN") else { return Ok(PLUGIN.into()) };
    Ok(fs::read(&path).with_context(|| format!("cannot read {}, which ZENTRY_PLUGIN names", path.display()))?.into())
}

pub fn is_current() -> bool {
    plugin().is_ok_and(|plugin| fs::read(plugin_path()).is_ok_and(|present| present == *plugin))
}

/// It is there while that session runs an earlier plugin than the installed one.
pub(crate) fn outdated_marker(session: &Socket) -> PathBuf {
    paths::runtime_dir().join(format!("outdated-{}-{}", session.inode, session.created))
}

pub fn install() -> Result<()> {
    let was_there = plugin_path().exists();
    if files::write_if_changed(&plugin_path(), &plugin()?)? && was_there {
        paths::make_private(&paths::runtime_dir())?;
        let mut sockets = sessions::folders().into_iter().flat_map(|folder| sessions::sockets_in(&folder));
        sockets.try_for_each(|socket| files::write_volatile(&outdated_marker(&socket), b""))?;
    }
    link_binary()?;
    // Only on the first run, so that a deleted example stays deleted. A read-only folder just goes without.
    if !paths::manifests_dir().exists() {
        files::write(&paths::manifests_dir().join("example.toml.txt"), EXAMPLE_MANIFEST.as_bytes()).ok();
    }
    Ok(())
}

/// The plugin and the hooks find the binary here, whatever their PATH is.
pub fn binary_link() -> PathBuf {
    paths::data_dir().join("zentry")
}

fn link_binary() -> Result<()> {
    let (link, binary) = (binary_link(), env::current_exe()?.canonicalize()?);
    if fs::read_link(&link).is_ok_and(|target| target == binary) || link == binary {
        return Ok(());
    }
    let draft = link.with_extension(std::process::id().to_string());
    let linked = std::os::unix::fs::symlink(&binary, &draft).and_then(|()| fs::rename(&draft, &link));
    linked.with_context(|| format!("cannot link {}", link.display()))
}
