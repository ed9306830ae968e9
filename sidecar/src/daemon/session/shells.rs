//! Opens the shells that agents are launched from.

use std::time::Duration;

use anyhow::Result;
use zentry_engine::launch::shown;
use zentry_platform::processes;
use zentry_wire::{Code, Error};
use zentry_zellij::config::ZellijConfig;
use zentry_zellij::connection::{Actor, Connection};
use zentry_zellij::listing::{PaneDetail, PaneId, PaneRow};
use zentry_zellij::proto::{self, Action};

use super::Session;

const LOOK: Duration = Duration::from_millis(50);
/// How often to look for a pane that Zellij has not named.
const LOOKS: usize = 20;
/// A new tab waits for its plugins.
const TAB_LOOKS: usize = 160;
/// Zellij fits the tab to the first client that comes.
const DETACHED_SIZE: proto::Size = proto::Size { columns: 160, rows: 48 };

/// Where there is no room, the shell gets a new tab.
#[derive(Debug, Clone)]
pub enum Placement {
    /// To the right of this pane, if there is room.
    Beside(u32),
    /// In this pane's tab, or with none in the tab in front.
    Near(Option<u32>),
    /// In place of this pane, or else in the tab of this name.
    Instead { pane: u32, tab: String },
    /// In the tab of this name, which is made if it is not there.
    Tab(String),
}

async fn zellij_config() -> ZellijConfig {
    tokio::task::spawn_blocking(|| ZellijConfig::load().unwrap_or_default()).await.unwrap_or_default()
}

impl Session {
    /// The focus stays where it is.
    pub(super) async fn open_shell(&mut self, placement: Placement, cwd: String) -> Result<Result<u32, Error>> {
        self.observer.look_again();
        self.observe().await?;
        let command =
            Some(proto::RunCommand { program: self.shell().await, cwd: Some(cwd.clone()), use_terminal_title: true });
        let tiled = |near: Option<u32>, direction| {
            let action = proto::NewTiledPane { direction, command: command.clone(), no_focus: true };
            (near.map_or(Actor::LastActive, Actor::Pane), Action::NewTiledPane(action))
        };
        let in_tab = |name: &str| {
            let tab = self.observer.tabs.iter().find(|tab| zentry_engine::text::title(&tab.name) == name);
            tab.and_then(|tab| self.pane_in(tab.tab_id)).map(|pane| tiled(Some(pane), None))
        };
        let (attempts, tab_name) = match placement {
            Placement::Beside(pane) => {
                (vec![tiled(Some(pane), Some(proto::NewTiledPane::RIGHT)), tiled(Some(pane), None)], None)
            }
            Placement::Near(pane) => (vec![tiled(pane.or_else(|| self.pane_near(None)), None)], None),
            Placement::Instead { pane, tab } => {
                let replaced = Some(proto::Terminal { id: Some(pane) });
                let action =
                    proto::NewInPlacePane { command: command.clone(), replaced, close_replaced: true, no_focus: true };
                let is_there = self.observer.panes.iter().any(|row| row.id == PaneId::Terminal(pane));
                let instead = is_there.then_some((Actor::Pane(pane), Action::NewInPlacePane(action)));
                (instead.into_iter().chain(in_tab(&tab)).collect(), Some(tab))
            }
            Placement::Tab(name) => (in_tab(&name).into_iter().collect(), Some(name)),
        };
        let (mut opened, mut missed) = (None, Vec::new());
        for (actor, action) in attempts {
            let before = self.connection.panes().await?;
            let answers = self.connection.answers(actor, action).await?;
            let named = answers.iter().find_map(|line| PaneId::parse(line.trim()));
            opened = self
                .find_new(&before, LOOKS, |new| new.iter().find(|row| named.map_or(new.len() == 1, |id| id == row.id)))
                .await?;
            match opened {
                Some(_) => break,
                None => missed.extend(named.and_then(PaneId::terminal)),
            }
        }
        if opened.is_none() {
            opened =
                self.new_tab(proto::NewTab { name: tab_name.filter(|name| !name.is_empty()), cwd: Some(cwd) }).await?;
        }
        // A busy Zellij may have opened one of them after all.
        for pane in missed {
            self.close_pane(pane).await?;
        }
        self.observer.look_again();
        self.observe().await?;
        Ok(opened.ok_or_else(|| Error::new(Code::ZellijUnavailable, "Zellij opened no pane; try again")))
    }

    async fn close_pane(&mut self, pane: u32) -> Result<()> {
        let pane = proto::Pane { pane: Some(proto::Terminal { id: Some(pane) }) };
        self.connection.act(Actor::Nobody, Action::ClosePane(pane)).await
    }

    /// Returns its shell.
    async fn new_tab(&mut self, tab: proto::NewTab) -> Result<Option<u32>> {
        let (before, client) = (self.connection.panes().await?, self.observer.clients.first().map(|client| client.id));
        // A tab takes its size from a client. With none attached, Zellij takes this connection for one.
        let path = self.socket.borrow().path.clone();
        let (mut stand_in, _) = Connection::open(&path).await?;
        stand_in.tell_size(DETACHED_SIZE).await?;
        stand_in.act(client.map_or(Actor::Nobody, Actor::Client), Action::NewTab(tab)).await?;
        let is_in_new_tab = |row: &&PaneRow| before.iter().all(|old| old.tab != row.tab);
        let shell = self.find_new(&before, TAB_LOOKS, |new| {
            new.iter().filter(is_in_new_tab).min_by_key(|row| (row.floating, !row.focused))
        });
        let shell = shell.await?;
        drop(stand_in);
        // Until it has left, the pane that it landed in would count as seen.
        for _ in (0..LOOKS).take_while(|_| client.is_none()) {
            if self.connection.tabs().await?.iter().all(|tab| !tab.active) {
                break;
            }
            tokio::time::sleep(LOOK).await;
        }
        Ok(shell)
    }

    /// Something is about to be typed into it, so `ours` must not choose a pane that the user has just opened.
    async fn find_new(
        &mut self,
        before: &[PaneRow],
        looks: usize,
        ours: impl Fn(&[PaneRow]) -> Option<&PaneRow>,
    ) -> Result<Option<u32>> {
        for _ in 0..looks {
            let mut new = self.connection.panes().await?;
            new.retain(|row| row.id.terminal().is_some() && before.iter().all(|old| old.id != row.id));
            if let Some(row) = ours(&new) {
                return Ok(row.id.terminal());
            }
            tokio::time::sleep(LOOK).await;
        }
        Ok(None)
    }

    /// The one that Zellij would open.
    async fn shell(&self) -> String {
        let configured = zellij_config().await.options("default_shell").next().map(String::from);
        let inherited = || processes::environment(self.connection.server).remove("SHELL");
        configured.or_else(inherited).unwrap_or_else(|| "/bin/sh".into())
    }

    /// A tiled terminal in the tab that this client is in, or with none in a tab in front.
    pub(super) fn pane_near(&self, client: Option<u32>) -> Option<u32> {
        let focus = client.and_then(|client| self.observer.focus_of(client));
        let own = self.observer.panes.iter().find(|row| Some(row.id) == focus).map(|row| row.tab);
        let in_front = || self.observer.tabs.iter().max_by_key(|tab| tab.active).map(|tab| tab.tab_id);
        self.pane_in(own.or_else(in_front)?)
    }

    fn pane_in(&self, tab: u32) -> Option<u32> {
        let tiled = self.observer.panes.iter().filter(|row| row.tab == tab && !row.floating);
        tiled.filter(|row| row.id.terminal().is_some()).max_by_key(|row| row.focused)?.id.terminal()
    }

    /// No outside text is typed: the pane asks the sidecar what to run. The space keeps it out of most histories.
    pub(super) async fn launch(&mut self, pane: u32) -> Result<()> {
        let binary = shown(&[crate::daemon::tasks::own_binary()]);
        let typed = proto::WriteChars {
            pane: Some(proto::Terminal { id: Some(pane) }),
            text: format!(" {binary} agent launch\r"),
        };
        self.connection.act(Actor::Nobody, Action::WriteChars(typed)).await
    }

    /// Left to itself, Zellij saves a session once a minute, and not as it ends.
    pub(super) async fn details(&mut self, save: bool) -> Result<Vec<PaneDetail>> {
        if save && zellij_config().await.saves_sessions() {
            self.connection.act(Actor::Nobody, Action::SaveSession(())).await?;
        }
        self.connection.pane_details().await
    }
}
