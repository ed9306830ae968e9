//! `zentry zellij`

use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};
use zentry_zellij::program::Zellij;
use zentry_zellij::sessions;
use zentry_zellij::variables::PaneVariables;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Zellij's own arguments, after `--`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

/// Becomes Zellij, so its streams, signals and status are the caller's.
pub fn run(Args { args }: Args) -> Result<()> {
    let mut zellij = Zellij::find()?.command();
    let runs = |socket: &sessions::Socket| socket.name == "zentry" && UnixStream::connect(&socket.path).is_ok();
    // Only these act on a session; given one, `attach` would think itself inside it.
    let acts = args.first().is_some_and(|verb| ["action", "run", "edit", "plugin", "pipe"].iter().any(|v| verb == v));
    if acts && PaneVariables::own().session.is_none() && sessions::sockets().iter().any(runs) {
        zellij.args(["--session", "zentry"]);
    }
    Err(zellij.args(args).exec()).context("cannot run Zellij")
}
