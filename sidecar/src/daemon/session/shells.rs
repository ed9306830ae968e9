//! Opens the shells that agents are launched from.

use std::time::Duration;

use anyhow::Result;
use zentry_engine::launch::shown;
use zentry_wire::{Code, Error};

use super::Session;
use crate::sources::processes;
use crate::zellij::config::ZellijConfig;
use crate::zellij::connection::Actor;
use crate::zellij::listing::{PaneDetail, PaneId, PaneRow};
use crate::zellij::proto::{self, Action};

/// How often to look for a pane that Zellij has not named.
const LOOKS: usize = 20;

#[derive(Debug, Clone)]
pub enum Placement {
    /// To the right of this pane, if there is room.
    Beside(u32),
    /// In this pane's tab, or with none in the tab in front.
    Near(Option<u32>),
    Instead(u32),
    /// In the tab of this name, which is made if it is not there.
    Tab(String),
}

impl Session {
    /// The focus stays where it is.
    pub(super) async fn open_shell(&mut self, placement: Placement, cwd: String) -> Result<Result<u32, Error>> {
        self.observer.look_again();
        self.observe().await?;
        let command =
            Some(proto::RunCommand { program: self.shell(), cwd: Some(cwd.clone()), use_terminal_title: true });
        let tiled = |near: Option<u32>, direction| {
            let action = proto::NewTiledPane { direction, command: command.clone(), no_focus: true };
            (near.map_or(Actor::LastActive, Actor::Pane), Action::NewTiledPane(action))
        };
        let attempts = match placement {
            Placement::Beside(pane) => {
                vec![tiled(Some(pane), Some(proto::NewTiledPane::RIGHT)), tiled(Some(pane), None)]
            }
            Placement::Near(pane) => vec![tiled(pane.or_else(|| self.pane_near(None)), None)],
            Placement::Instead(pane) => {
                let replaced = Some(proto::Terminal { id: Some(pane) });
                let action =
                    proto::NewInPlacePane { command: command.clone(), replaced, close_replaced: true, no_focus: true };
                vec![(Actor::Pane(pane), Action::NewInPlacePane(action))]
            }
            Placement::Tab(name) => {
                let tab = self.observer.tabs.iter().find(|tab| zentry_engine::text::title(&tab.name) == name);
                let within = tab.and_then(|tab| self.pane_in(tab.tab_id)).map(|pane| tiled(Some(pane), None));
                let new_tab = proto::NewTab { name: Some(name).filter(|name| !name.is_empty()), cwd: Some(cwd) };
                // With no client to take its size from, a new tab would stay empty.
                let otherwise = match self.observer.clients.first() {
                    Some(client) => (Actor::Client(client.id), Action::NewTab(new_tab)),
                    None => tiled(self.pane_near(None), None),
                };
                within.into_iter().chain([otherwise]).collect()
            }
        };
        for (actor, action) in attempts {
            if let Some(pane) = self.new_pane(actor, action).await? {
                self.observer.look_again();
                self.observe().await?;
                return Ok(Ok(pane));
            }
        }
        Ok(Err(Error::new(Code::ZellijUnavailable, "Zellij opened no pane; make room in that tab, and try again")))
    }

    async fn new_pane(&mut self, actor: Actor, action: Action) -> Result<Option<u32>> {
        let before: Vec<PaneId> = self.connection.panes().await?.iter().map(|row| row.id).collect();
        let is_tab = matches!(action, Action::NewTab(_));
        let named = self.connection.answers(actor, action).await?.iter().find_map(|line| PaneId::parse(line.trim()));
        for _ in 0..LOOKS {
            let mut new = self.connection.panes().await?;
            new.retain(|row| row.id.terminal().is_some() && !before.contains(&row.id));
            // Something is about to be typed into it, so it must not be a pane that the user has just opened.
            let is_ours =
                |row: &&PaneRow| named.map_or(new.len() == 1 || is_tab && row.focused, |named| named == row.id);
            if let Some(row) = new.iter().find(is_ours) {
                return Ok(row.id.terminal());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(None)
    }

    /// The one that Zellij would open.
    fn shell(&self) -> String {
        let configured =
            ZellijConfig::load().ok().and_then(|config| config.options("default_shell").next().map(String::from));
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
        if save && ZellijConfig::load().unwrap_or_default().saves_sessions() {
            self.connection.act(Actor::Nobody, Action::SaveSession(())).await?;
        }
        self.connection.pane_details().await
    }
}
