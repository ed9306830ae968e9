//! `zentry demo`: recordings of real agents, played in real panes and read by the real detector.
//!
//! The demo has folders, a Zellij server and a sidecar of its own, all removed at the end.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use signal_hook::consts::SIGHUP;
use zentry_engine::cast::{Cast, CastEvent};
use zentry_engine::launch::file_variables;
use zentry_engine::manifest::Catalog;
use zentry_engine::player::Player;
use zentry_platform::{files, paths};
use zentry_zellij::config as zellij_config;
use zentry_zellij::program::Zellij;
use zentry_zellij::sessions;
use zentry_zellij::variables::{is_inside_zellij, is_zellij_variable};

use crate::config;

const SESSION: &str = "zentry-demo";
const SOCKETS: &str = "zellij";
const LAYOUT: &str = include_str!("../../../layouts/demo/layout.kdl");
const WELCOME: &str = include_str!("../../../layouts/demo/welcome.txt");
const RECORDINGS: &[(&str, &str)] = include!("../../../layouts/demo/recordings.in");
/// How long a recording's last screen stays before it starts again.
const REST: Duration = Duration::from_secs(20);
const ENDS_WITHIN: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Be one of the demo's panes
    #[arg(long, hide = true)]
    play: Option<String>,
    #[arg(long, hide = true, default_value_t = 0)]
    after: u64,
}

pub fn run(args: Args) -> Result<()> {
    match args.play {
        Some(name) => play(&name, Duration::from_secs(args.after)),
        None => open(),
    }
}

fn open() -> Result<()> {
    let zellij = Zellij::find()?;
    ensure!(!is_inside_zellij(), "the demo is a session of its own; run it outside Zellij");
    ensure!(io::stdin().is_terminal(), "the demo needs a terminal; run it in one");
    // Short, since it will hold sockets.
    let folder = tempfile::Builder::new().prefix("zentry-demo-").tempdir_in("/tmp")?;
    let home = folder.path();
    write_files(home)?;
    let zentry = |args: &[&str]| {
        let mut command = Command::new(env::current_exe()?);
        sandboxed(&mut command, home).args(args).output()
    };
    let setup = zentry(&["setup"])?;
    ensure!(setup.status.success(), "cannot prepare the demo: {}", String::from_utf8_lossy(&setup.stderr));
    // When the terminal closes, Zellij's client ends, and the rest is still to be removed.
    signal_hook::flag::register(SIGHUP, Arc::default())?;
    zentry(&["sidecar", "start"])?;
    let shown = sandboxed(&mut zellij.command(), home).args(["--session", SESSION]).status();
    // The session still runs if the user detached.
    sandboxed(&mut zellij.command(), home).args(["kill-session", SESSION]).output()?;
    zentry(&["sidecar", "stop"])?;
    remove(home);
    ensure!(shown.context("cannot run Zellij")?.success(), "Zellij could not show the demo; run `zentry doctor`");
    Ok(())
}

/// Zellij would make the folder again until its socket has gone, and a shell that exits adds its history to it.
fn remove(home: &Path) {
    let deadline = Instant::now() + ENDS_WITHIN;
    let is_removed = || sessions::sockets_under(&home.join(SOCKETS)).is_empty() && fs::remove_dir_all(home).is_ok();
    while !is_removed() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn sandboxed<'a>(command: &'a mut Command, home: &Path) -> &'a mut Command {
    let inherited = env::vars_os().map(|(name, _)| name);
    for name in
        inherited.filter(|name| name.to_str().is_some_and(|name| is_zellij_variable(name) || name.starts_with("XDG_")))
    {
        command.env_remove(name);
    }
    // These would lead to the user's real conversations.
    for name in Catalog::built_in().manifests().flat_map(|manifest| file_variables(manifest)) {
        command.env_remove(name);
    }
    let path = [home.join("bin")]
        .into_iter()
        .chain(env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>());
    command.env("PATH", env::join_paths(path).unwrap_or_default());
    command.env(sessions::SOCKET_VARIABLE, home.join(SOCKETS));
    command.env("HOME", home).env("XDG_RUNTIME_DIR", home).env("TMPDIR", home).current_dir(home)
}

fn write_files(home: &Path) -> Result<()> {
    let theme =
        zellij_config::ZellijConfig::load().ok().and_then(|config| config.options("theme").next().map(str::to_owned));
    let theme = theme
        .filter(|_| !zellij_config::dir().join("themes").exists())
        .map(|name| format!("theme {}\n", kdl::KdlValue::from(name)));
    let config = format!(
        "show_startup_tips false\nshow_release_notes false\nsession_serialization false\n{}",
        theme.unwrap_or_default()
    );
    files::write(&home.join(".config/zellij/config.kdl"), config.as_bytes())?;
    files::write(&home.join(".config/zellij/layouts/default.kdl"), LAYOUT.as_bytes())?;
    // The user's own command would take the recordings' alerts for real ones.
    if let Some(settings) =
        files::read_if_present(&paths::config_file())?.and_then(|it| config::without_alert_command(&it))
    {
        files::write(&home.join(".config/zentry/config.toml"), settings.as_bytes())?;
    }
    for folder in ["bin", "demo-shop", "demo-api"] {
        fs::create_dir(home.join(folder))?;
    }
    // The players run under the agents' names, which is how the sidecar knows any agent.
    let programs = RECORDINGS.iter().filter_map(|(name, _)| name.split('/').next()).chain(["zentry"]);
    let links: std::collections::BTreeSet<PathBuf> = programs.map(|program| home.join("bin").join(program)).collect();
    links.into_iter().try_for_each(|link| Ok(std::os::unix::fs::symlink(env::current_exe()?, link)?))
}

fn play(name: &str, after: Duration) -> Result<()> {
    let Some((_, recording)) = RECORDINGS.iter().find(|(known, _)| *known == name) else {
        print!("{WELCOME}");
        io::stdout().flush()?;
        return Ok(io::copy(&mut io::stdin(), &mut io::sink()).map(drop)?);
    };
    let cast = Cast::parse(recording.as_bytes()).map_err(|fault| anyhow!(fault.in_file(name)))?;
    let mut modes = rustix::termios::tcgetattr(io::stdin())?;
    modes.make_raw();
    rustix::termios::tcsetattr(io::stdin(), rustix::termios::OptionalActions::Now, &modes)?;
    std::thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    std::thread::sleep(after);
    loop {
        let (start, mut player) = (Instant::now(), Player::new(cast.size));
        for (at, event) in cast.events.iter().filter(|(_, event)| *event != CastEvent::Other) {
            std::thread::sleep(Duration::from_millis(*at).saturating_sub(start.elapsed()));
            player.feed(event);
            let size = rustix::termios::tcgetwinsize(io::stdout())?;
            io::stdout().write_all(&player.paint(size.ws_row, size.ws_col))?;
            io::stdout().flush()?;
        }
        std::thread::sleep(REST);
    }
}
