//! `zentry [-s NAME]`

use std::env;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use zentry_platform::files::FileState;
use zentry_platform::{files, os, paths};
use zentry_wire::request::{CheckHealth, Open, Opened, Origin, SessionHealth, Surface};
use zentry_wire::{Code, Error};
use zentry_zellij::layout::{self, Purpose};
use zentry_zellij::program::Zellij;
use zentry_zellij::saved::SavedLayout;
use zentry_zellij::variables::{PANE_VARIABLES, is_inside_zellij};
use zentry_zellij::{assets, permissions};
use zentry_zellij::{saved, sessions};

use super::output::Output;
use crate::client::{self, Sidecar};
use crate::config::Config;
use crate::manifests;
use crate::resume::plan;

const DEFAULT_SESSION: &str = "zentry";
const STARTING: Duration = Duration::from_secs(20);
const HOW_TO_DOCK: &str = "The sidebar is floating over this session. To dock it, press Ctrl p and then e in it. \
                           `zentry setup` gives it to every tab of new sessions.";

/// Installs what the plugin needs, and returns what became of Zellij's file of permissions.
pub fn prepare() -> Result<FileState> {
    assets::install()?;
    let grants = permissions::grant()?;
    if grants == FileState::Changed {
        eprintln!("zentry: {}", permissions::notice());
    }
    Ok(grants)
}

pub fn run(name: Option<String>, output: Output) -> Result<()> {
    name.as_deref().map(check_name).transpose()?;
    let zellij = Zellij::find()?;
    let inside = is_inside_zellij();
    ensure!(inside || io::stdin().is_terminal(), "a session needs a terminal; run this in one, or see `zentry --help`");
    let granted = prepare()? == FileState::Changed;
    let mut sidecar = Sidecar::connect()?;
    let running = sidecar.ask(&CheckHealth {})?.sessions;
    let origin = client::origin();
    let own = running.iter().find(|session| origin.ancestors.contains(&session.pid)).map(|session| &session.name);
    if inside && (name.is_none() || name.as_ref() == own) {
        let opened: Opened = sidecar.ask(&Open { surface: Surface::Sidebar, origin })?;
        let said = if opened == Opened::AlreadyDocked { "This tab has the sidebar already." } else { HOW_TO_DOCK };
        return output.print(&json!({"sidebar": opened}), || said);
    }

    let name = name.unwrap_or_else(|| DEFAULT_SESSION.into());
    let mut is_running = running.iter().any(|session| session.name == name);
    if is_running {
        let origin = Origin { session: Some(name.clone()), ..Origin::default() };
        if let Err(error) = sidecar.ask(&Open { surface: Surface::Sidebar, origin }) {
            // A session that was quit a moment ago is still listed.
            is_running = sessions::sockets().iter().any(|socket| socket.name == name);
            if is_running {
                return Err(error);
            }
        }
    }
    let layout = if is_running || saved::make_ready(&zellij, &name)? == SavedLayout::Usable {
        None
    } else {
        Some(write_layout(&zellij, Purpose::Attaching)?)
    };
    let layout = layout.as_ref().map(|path| path.to_string_lossy());
    if inside {
        saved::escape_paths(&name)?;
        let cwd = env::current_dir().context("this folder is gone; change to another")?;
        let cwd = cwd.to_string_lossy();
        let with_layout = layout.iter().flat_map(|layout| ["--layout", layout, "--cwd", &cwd]);
        zellij.output(&["action", "switch-session", &name].into_iter().chain(with_layout).collect::<Vec<_>>())?;
        return output.print(&json!({"session": name}), || format!("Switched to {name}."));
    }
    if granted {
        // Zellij is about to cover the notice.
        std::thread::sleep(Duration::from_millis(1500));
    }
    let mut command = server_command(&zellij);
    match &layout {
        Some(layout) => command.args(["--session", &name, "--new-session-with-layout", layout]),
        // `attach` would first read the saved layout, which a running session keeps writing over.
        None if is_running => command.args(["options", "--session-name", &name, "--attach-to-session", "true"]),
        None => command.args(["attach", &name]),
    };
    Err(command.exec()).context("cannot run Zellij")
}

/// Starts or resurrects the session, unless it runs, and waits until the sidecar sees it. A new one also has `tabs`.
pub fn in_background(sidecar: &mut Sidecar, name: &str, tabs: &[&str]) -> Result<()> {
    // Two commands at once would start two servers of one name.
    let lock = File::create(paths::runtime_dir().join("start.lock"))?;
    lock.lock()?;
    // A session that has just been killed is still listed.
    let is_it = |session: &SessionHealth| session.name == name && os::stat(session.pid).is_some();
    let mut is_running = || anyhow::Ok(sidecar.ask(&CheckHealth {})?.sessions.iter().any(is_it));
    if is_running()? {
        return Ok(());
    }
    check_name(name)?;
    let zellij = Zellij::find()?;
    prepare()?;
    let mut command = server_command(&zellij);
    command.args(["attach", "--create-background", name]);
    if saved::make_ready(&zellij, name)? == SavedLayout::Missing {
        command.args(["options", "--default-layout"]).arg(write_layout(&zellij, Purpose::Background { tabs })?);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().context("cannot run Zellij")?;
    let deadline = Instant::now() + STARTING;
    while !is_running()? {
        ensure!(Instant::now() < deadline, "the session {name} did not start; run `zentry -s {name}` to see why");
        std::thread::sleep(Duration::from_millis(100));
    }
    // Zellij can keep its creator as a client, whose pane would count as watched. A connection that ends removes it.
    if sidecar.ask(&CheckHealth {})?.sessions.iter().any(|session| is_it(session) && session.clients > 0) {
        let socket = sessions::sockets().into_iter().find(|socket| socket.name == name);
        drop(socket.map(|socket| UnixStream::connect(socket.path)));
    }
    Ok(())
}

/// Gives a machine that nobody has a terminal on a session to start agents in.
pub fn unless_any_runs(name: Option<&str>) -> Result<()> {
    let mut sidecar = Sidecar::connect()?;
    if sidecar.ask(&CheckHealth {})?.sessions.is_empty() {
        in_background(&mut sidecar, name.unwrap_or(DEFAULT_SESSION), &[])?;
    }
    Ok(())
}

/// Every pane inherits the server's environment, which must name neither the caller's pane nor a calling agent.
fn server_command(zellij: &Zellij) -> Command {
    let (mut command, catalog) = (zellij.command(), manifests::catalog());
    for inherited in PANE_VARIABLES.into_iter().chain(plan::markers(&catalog)) {
        command.env_remove(inherited);
    }
    command.env(paths::SOCKET_VARIABLE, paths::socket());
    command
}

fn write_layout(zellij: &Zellij, purpose: Purpose<'_>) -> Result<PathBuf> {
    // The sidebar shows what is wrong with a broken file.
    let sidebar = Config::load().unwrap_or_default().sidebar;
    let path =
        paths::data_dir().join(if matches!(purpose, Purpose::Attaching) { "layout.kdl" } else { "restored.kdl" });
    files::write_if_changed(&path, layout::generate(zellij, sidebar.dock(), purpose)?.as_bytes())?;
    Ok(path)
}

fn check_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.starts_with(['-', '.']) || name.contains(|c: char| c == '/' || c.is_control()) {
        bail!(Error::new(
            Code::Usage,
            format!("{name:?} cannot name a session; start with a letter or digit, and use no `/`")
        ));
    }
    Ok(())
}
