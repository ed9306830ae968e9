//! Opens the shells that agents are launched from, and tells where they are for a later restore.

use std::time::Duration;

use anyhow::Result;
use zentry_host::{Placement, SeatedPane};
use zentry_platform::processes;

use super::observer::Observer;
use super::server::Server;
use crate::config::ZellijConfig;
use crate::connection::{Actor, Connection};
use crate::listing::{self, PaneDetail, PaneId, PaneRow};
use crate::proto::{self, Action};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How often to look for a pane that Zellij has not named.
const PANE_POLLS: usize = 20;
/// A new tab waits for its plugins.
const TAB_POLLS: usize = 160;
/// Zellij fits the tab to the first client that comes.
const DETACHED_SIZE: proto::Size = proto::Size { columns: 160, rows: 48 };

async fn zellij_config() -> ZellijConfig {
    tokio::task::spawn_blocking(|| ZellijConfig::load().unwrap_or_default()).await.unwrap_or_default()
}

/// Returns the new pane, if Zellij opened one. The focus stays where it is.
pub async fn open(server: &mut Server, placement: Placement, cwd: String) -> Result<Option<u32>> {
    server.refresh().await?;
    let program = default_shell(server.pid).await;
    let command =
        proto::RunCommand { program, cwd: Some(cwd.clone()).filter(|cwd| !cwd.is_empty()), use_terminal_title: true };
    let (mut opened, mut missed) = (None, Vec::new());
    let mut ways = attempts(&server.observer, &placement, &command);
    if !has_room_for_new_tab(server) {
        ways.extend(attempts(&server.observer, &Placement::Near(None), &command));
    }
    for (actor, action) in ways {
        let before = server.connection.panes().await?;
        let answers = server.connection.answers(actor, action).await?;
        let named = answers.iter().find_map(|line| PaneId::parse(line.trim()));
        opened = find_new(&mut server.connection, &before, PANE_POLLS, |new| {
            new.iter().find(|row| named.map_or(new.len() == 1, |id| id == row.id))
        })
        .await?;
        match opened {
            Some(_) => break,
            None => missed.extend(named.and_then(PaneId::terminal)),
        }
    }
    if opened.is_none() {
        let name = match placement {
            Placement::Instead { tab, .. } | Placement::Tab(tab) => Some(tab).filter(|name| !name.is_empty()),
            Placement::NewTab(name) => Some(free_tab_name(&server.observer, &name)),
            Placement::Beside(_) | Placement::Near(_) => None,
        };
        opened = new_tab(server, proto::NewTab { name, cwd: Some(cwd) }).await?;
    }
    // A busy Zellij may have opened one of them after all.
    for pane in missed {
        server.connection.close_pane(pane).await?;
    }
    server.refresh().await?;
    Ok(opened)
}

/// A restore finds an agent's tab by its name.
fn free_tab_name(observer: &Observer, name: &str) -> String {
    let mut names = [name.to_owned()].into_iter().chain((2..).map(|number: u32| format!("{name} {number}")));
    names.find(|name| observer.tabs.iter().all(|tab| tab.name != *name)).unwrap_or_default()
}

/// Zellij drops a new tab whose sidebar does not fit the client, as on a phone.
fn has_room_for_new_tab(server: &Server) -> bool {
    let sidebar = u32::from(server.context.board.borrow().settings.sidebar_width);
    let tab = server.observer.first_client().and_then(|client| server.observer.tab_of_client(client));
    tab.is_none_or(|tab| tab.display_area_columns > sidebar)
}

/// The ways to open a pane in a tab that is there, the best first.
fn attempts(observer: &Observer, placement: &Placement, command: &proto::RunCommand) -> Vec<(Actor, Action)> {
    let tiled = |near: Option<u32>, direction| {
        let action = proto::NewTiledPane { direction, command: Some(command.clone()), no_focus: true };
        (near.map_or(Actor::LastActive, Actor::Pane), Action::NewTiledPane(action))
    };
    let in_tab = |name: &str| {
        let tab = observer.tabs.iter().find(|tab| zentry_engine::text::title(&tab.name) == name);
        tab.and_then(|tab| observer.pane_in(tab.tab_id)).map(|pane| tiled(Some(pane), None))
    };
    match *placement {
        Placement::Beside(pane) => vec![tiled(Some(pane), Some(proto::NewTiledPane::RIGHT)), tiled(Some(pane), None)],
        Placement::Near(pane) => vec![tiled(pane.or_else(|| observer.pane_near(None)), None)],
        Placement::Instead { pane, ref tab } => {
            let (command, replaced) = (Some(command.clone()), Some(proto::Terminal { id: Some(pane) }));
            let action = proto::NewInPlacePane { command, replaced, close_replaced: true, no_focus: true };
            let is_there = observer.panes.iter().any(|row| row.id == PaneId::Terminal(pane));
            let instead = is_there.then_some((Actor::Pane(pane), Action::NewInPlacePane(action)));
            instead.into_iter().chain(in_tab(tab)).collect()
        }
        Placement::Tab(ref name) => in_tab(name).into_iter().collect(),
        Placement::NewTab(_) => Vec::new(),
    }
}

/// Returns its shell.
async fn new_tab(server: &mut Server, tab: proto::NewTab) -> Result<Option<u32>> {
    let (before, client) = (server.connection.panes().await?, server.observer.first_client());
    // A tab takes its size from a client. With none attached, Zellij takes this connection for one.
    let path = server.socket.borrow().path.clone();
    let (mut temporary, _) = Connection::open(&path).await?;
    temporary.tell_size(DETACHED_SIZE).await?;
    temporary.act(client.map_or(Actor::Nobody, Actor::Client), Action::NewTab(tab)).await?;
    let is_in_new_tab = |row: &&PaneRow| before.iter().all(|old| old.tab != row.tab);
    let shell = find_new(&mut server.connection, &before, TAB_POLLS, |new| {
        new.iter().filter(is_in_new_tab).min_by_key(|row| (row.floating, !row.focused))
    });
    let shell = shell.await?;
    drop(temporary);
    // Until it has left, the pane that it landed in would count as seen.
    for _ in (0..PANE_POLLS).take_while(|_| client.is_none()) {
        if server.connection.tabs().await?.iter().all(|tab| !tab.active) {
            break;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(shell)
}

/// Something is about to be typed into it, so `ours` must not choose a pane that the user has just opened.
async fn find_new(
    connection: &mut Connection,
    before: &[PaneRow],
    polls: usize,
    ours: impl Fn(&[PaneRow]) -> Option<&PaneRow>,
) -> Result<Option<u32>> {
    for _ in 0..polls {
        let mut new = connection.panes().await?;
        new.retain(|row| row.id.terminal().is_some() && before.iter().all(|old| old.id != row.id));
        if let Some(row) = ours(&new) {
            return Ok(row.id.terminal());
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(None)
}

/// The one that Zellij would open.
async fn default_shell(server: u32) -> String {
    let configured = zellij_config().await.options("default_shell").next().map(String::from);
    configured.or_else(|| processes::environment(server).remove("SHELL")).unwrap_or_else(|| "/bin/sh".into())
}

pub async fn seats(server: &mut Server) -> Result<Vec<SeatedPane>> {
    let seated = |(detail, seat): (&PaneDetail, _)| {
        let held_command = detail.terminal_command.clone().filter(|_| detail.is_held && !detail.exited);
        SeatedPane { pane: detail.id, seat, is_floating: detail.is_floating, held_command }
    };
    Ok(listing::seats(&server.connection.pane_details().await?).into_iter().map(seated).collect())
}

/// Left to itself, Zellij saves a session once a minute, and not as it ends.
pub async fn save_session(server: &mut Server) -> Result<()> {
    if zellij_config().await.saves_sessions() {
        server.connection.act(Actor::Nobody, Action::SaveSession(())).await?;
    }
    Ok(())
}

pub async fn rename_tab(server: &mut Server, pane: u32, name: String) -> Result<()> {
    let Some(id) = server.observer.tab_of_pane(pane).map(|tab| tab.tab_id) else { return Ok(()) };
    server.observer.invalidate();
    server.connection.act(Actor::Nobody, Action::RenameTab(proto::RenameTab { id, name })).await
}
