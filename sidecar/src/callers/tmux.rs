//! Callers that run in tmux: finding their pane, and going there. This blocks.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use zentry_engine::text;
use zentry_wire::caller::TmuxPane;

/// Printable, since tmux replaces control characters in what it prints.
const SEPARATOR: &str = " |:| ";

pub struct Listed {
    pub pane: TmuxPane,
    pub cwd: String,
    pub title: String,
}

fn tmux(socket: &str, args: &[&str]) -> Result<String> {
    let mut command = Command::new("tmux");
    // With -N it starts no server.
    let output = command.args(["-N", "-u", "-S", socket]).args(args).env_remove("TMUX").stdin(Stdio::null()).output();
    let output = output.context("cannot run tmux; put it on PATH")?;
    ensure!(output.status.success(), "tmux says: {}", text::title(&String::from_utf8_lossy(&output.stderr)));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn panes(socket: &str) -> Result<Vec<Listed>> {
    let fields =
        ["pid", "session_id", "window_id", "pane_id", "pane_pid", "session_name", "pane_current_path", "pane_title"];
    let format = fields.map(|field| format!("#{{{field}}}")).join(SEPARATOR);
    let parse = |line: &str| {
        let values: Vec<String> = line.splitn(fields.len(), SEPARATOR).map(text::path).collect();
        let [server, session_id, window_id, pane_id, first, session_name, cwd, title] = values.try_into().ok()?;
        let (socket, server_pid, pane_pid) = (socket.into(), server.parse().ok()?, first.parse().ok()?);
        let pane = TmuxPane { socket, server_pid, session_id, session_name, window_id, pane_id, pane_pid };
        Some(Listed { pane, cwd, title })
    };
    Ok(tmux(socket, &["list-panes", "-a", "-F", &format])?.lines().filter_map(parse).collect())
}

/// All the panes of the server that this environment names.
pub fn panes_near(environment: &HashMap<String, String>) -> Vec<Listed> {
    let socket = environment.get("TMUX").and_then(|value| value.rsplitn(3, ',').nth(2));
    socket.and_then(|socket| panes(socket).ok()).unwrap_or_default()
}

/// Moves the client on `tty`, or else the one that was last used, preferring those in that session.
pub fn focus(origin: &TmuxPane, tty: Option<&str>) -> Result<()> {
    // A new server gives out the same ids again.
    let is_it = |pane: &TmuxPane| {
        (pane.server_pid, &pane.pane_id, pane.pane_pid) == (origin.server_pid, &origin.pane_id, origin.pane_pid)
    };
    let found = panes(&origin.socket)?.into_iter().map(|listed| listed.pane).filter(is_it);
    let pane = found.max_by_key(|pane| pane.session_id == origin.session_id);
    let pane = pane.context("the caller's tmux pane has closed; its next call will name its new one")?;
    let place = format!("{}:{}.{}", pane.session_id, pane.window_id, pane.pane_id);
    tmux(&pane.socket, &["select-window", "-t", &place, ";", "select-pane", "-t", &place])?;
    let clients = tmux(&pane.socket, &["list-clients", "-F", "#{client_activity} #{session_id} #{client_tty}"])?;
    let clients =
        clients.lines().filter_map(|line| <[&str; 3]>::try_from(line.splitn(3, ' ').collect::<Vec<_>>()).ok());
    let chosen = clients.max_by_key(|[active, session, on]| (Some(*on) == tty, *session == pane.session_id, *active));
    match chosen {
        Some([_, _, on]) => tmux(&pane.socket, &["switch-client", "-c", on, "-t", &place]).map(drop),
        None => Ok(()),
    }
}
