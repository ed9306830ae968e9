//! The plugin's instances in a session: opening them, and keeping the visible ones up to date.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_host::{Board, Instance};
use zentry_wire::plugin::{Context, Intent, PluginCommand, Role};
use zentry_wire::request::{Opened, Surface};

use super::observer::Observer;
use super::server::Server;
use super::updates::Sent;
use super::{floats, limits};
use crate::assets;
use crate::connection::Layer;
use crate::listing::PaneId;

/// How long `zentry` may take from asking for a sidebar to being attached.
const ATTACH_TIMEOUT: Duration = Duration::from_secs(15);

/// What the instance that holds the keys has reported.
#[derive(Debug, Default)]
pub struct KeyStatus {
    pub bound: Vec<String>,
    /// These are left to the user's own bindings.
    pub taken: Vec<String>,
    /// The clients that have pressed the leader, and no letter yet.
    pub awaiting_letter: BTreeSet<u32>,
}

#[derive(Debug)]
struct Known {
    role: Role,
    shown: bool,
    sent: Option<Sent>,
}

impl Known {
    fn is_visible(&self) -> bool {
        self.shown && self.role != Role::Keys
    }
}

#[derive(Debug, Default)]
pub struct Instances {
    all: BTreeMap<Instance, Known>,
    /// For each client, where the switcher that is opening for it should start.
    intents: HashMap<u32, Intent>,
    /// A floating sidebar is wanted as soon as a client attaches, until this time.
    float_until: Option<Instant>,
    /// The sidebars list past conversations too.
    pub show_all: bool,
    /// The names of the groups that the sidebars have folded.
    pub folded: BTreeSet<String>,
}

impl Instances {
    /// It will be sent everything anew.
    pub async fn show(&mut self, server: &mut Server, instance: Instance, role: Role) -> Result<()> {
        self.all.insert(instance, Known { role, shown: true, sent: None });
        server.observer.invalidate();
        if role == Role::Switcher
            && let Some(intent) = self.intents.remove(&instance.client)
        {
            server.send(instance, &PluginCommand::Start(intent)).await?;
        }
        Ok(())
    }

    pub fn hide(&mut self, instance: Instance, role: Role) {
        self.all.insert(instance, Known { role, shown: false, sent: None });
    }

    pub fn forget(&mut self, plugin: u32) {
        self.all.retain(|instance, _| instance.plugin != plugin);
    }

    pub fn forget_all(&mut self) {
        self.all.clear();
        self.intents.clear();
    }

    fn matching(&self, is_wanted: impl Fn(&Known) -> bool) -> impl Iterator<Item = Instance> {
        self.all.iter().filter(move |(_, known)| is_wanted(known)).map(|(instance, _)| *instance)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = Instance> {
        self.matching(move |known| known.role == role)
    }

    pub fn visible(&self) -> impl Iterator<Item = Instance> {
        self.matching(Known::is_visible)
    }

    /// All but the switchers, which soon close.
    pub fn lasting(&self) -> impl Iterator<Item = Instance> {
        self.matching(|known| known.role != Role::Switcher)
    }

    pub fn key_holder(&self, client: u32) -> Option<Instance> {
        self.with_role(Role::Keys).find(|instance| instance.client == client)
    }

    /// One that can act for this client.
    pub fn of_client(&self, client: u32) -> Option<Instance> {
        let own = self.lasting().filter(|instance| instance.client == client);
        own.max_by_key(|instance| (self.all[instance].role == Role::Keys, self.all[instance].shown))
    }

    pub fn focused_switcher(&self, observer: &Observer, client: u32) -> Option<Instance> {
        let focus = observer.focus_of(client);
        self.with_role(Role::Switcher).find(|it| it.client == client && focus == Some(PaneId::Plugin(it.plugin)))
    }

    /// A visible sidebar reports each change in the session. With no client there is none, unless one is awaited.
    pub fn will_report_moves(&self, observer: &Observer) -> bool {
        let is_awaited = self.float_until.is_some_and(|until| Instant::now() < until);
        self.visible().any(|it| observer.is_attached(it.client)) || observer.clients.is_empty() && !is_awaited
    }

    pub fn next_update(&self) -> Option<Instant> {
        self.all.values().filter_map(|known| known.sent.as_ref()).map(Sent::next_update).min()
    }

    /// Any instance can ask Zellij, even one whose client has left.
    pub async fn ask_for_pids(&self, server: &mut Server) -> Result<()> {
        if let Some(instance) = self.all.keys().max_by_key(|it| server.observer.is_attached(it.client))
            && let Some(panes) = server.observer.watch.finder.question(Instant::now())
        {
            server.send(*instance, &PluginCommand::FindPids(panes)).await?;
        }
        Ok(())
    }

    /// In all that the client sees, since the instance that holds the keys has no pane to say it in.
    pub async fn say(&self, server: &mut Server, client: u32, words: String) -> Result<()> {
        for instance in self.matching(|known| known.shown).filter(|instance| instance.client == client) {
            server.send(instance, &PluginCommand::Say(words.clone())).await?;
        }
        Ok(())
    }

    /// Also to an instance whose client has left: if it heard nothing, it would keep starting the sidecar.
    pub async fn present(&mut self, server: &mut Server, board: &Arc<Board>, keys: &KeyStatus) -> Result<()> {
        for (instance, known) in self.all.iter_mut().filter(|(_, known)| known.is_visible()) {
            let session = server.name();
            let has_row = |id: &String| board.machines.first().is_some_and(|own| own.iter().any(|row| row.id == *id));
            let context = Context {
                all: self.show_all,
                returning: board.returning.iter().filter(|name| **name == session).count(),
                returning_elsewhere: limits::returning_elsewhere(board, &session),
                folded: self.folded.iter().cloned().collect(),
                session,
                // A move between panes that have no row must cost no drawing.
                focused: server.focused_entry(instance.client).filter(has_row),
                warnings: limits::warnings(board),
                meters: board.meters.clone(),
                keys: board.keys.iter().filter(|binding| !keys.taken.contains(&binding.key)).cloned().collect(),
                awaits_letter: keys.awaiting_letter.contains(&instance.client),
            };
            for command in Sent::catch_up(&mut known.sent, known.role, board, context) {
                server.send(*instance, &command).await?;
            }
        }
        Ok(())
    }

    pub async fn open(&mut self, server: &mut Server, surface: Surface, from_pane: Option<u32>) -> Result<Opened> {
        server.refresh().await?;
        match (surface, server.observer.client_at(from_pane).or(server.observer.first_client())) {
            (Surface::Sidebar, _) if has_docked_sidebar(server, from_pane).await? => return Ok(Opened::AlreadyDocked),
            (Surface::Sidebar, Some(client)) => float(server, client, Role::Floating).await?,
            (Surface::Sidebar, None) => self.float_until = Some(Instant::now() + ATTACH_TIMEOUT),
            (Surface::Switcher, Some(client)) => self.open_switcher(server, client, Intent::Inbox).await?,
            (Surface::Switcher, None) => return Ok(Opened::NoClient),
        }
        Ok(Opened::Floating)
    }

    pub async fn float_if_wanted(&mut self, server: &mut Server) -> Result<()> {
        if let Some(client) = server.observer.first_client()
            && self.float_until.take().is_some_and(|until| Instant::now() < until)
        {
            float(server, client, Role::Floating).await?;
        }
        Ok(())
    }

    pub async fn open_switcher(&mut self, server: &mut Server, client: u32, intent: Intent) -> Result<()> {
        if let Some(open) = self.focused_switcher(&server.observer, client) {
            return server.send(open, &PluginCommand::Start(intent)).await;
        }
        // One left open in another tab, or under hidden floating panes, is of no use there.
        for left_open in self.with_role(Role::Switcher).filter(|instance| instance.client == client) {
            let pane = PaneId::Plugin(left_open.plugin);
            if !server.observer.clients.iter().any(|other| other.id != client && other.focus == pane) {
                server.send(left_open, &PluginCommand::Close).await?;
            }
        }
        self.intents.insert(client, intent);
        let launch = PluginCommand::Launch { role: Role::Switcher, url: assets::plugin_url() };
        match (floats::layer(server, client).await?, self.of_client(client)) {
            (Layer::Floating, Some(launcher)) => server.send(launcher, &launch).await,
            (layer, _) => server.connection.open_plugin(client, &assets::plugin_path(), Role::Switcher, layer).await,
        }
    }
}

async fn float(server: &mut Server, client: u32, role: Role) -> Result<()> {
    server.connection.open_plugin(client, &assets::plugin_path(), role, Layer::Floating).await
}

/// In the tab of `pane`, or with none in any tab.
async fn has_docked_sidebar(server: &mut Server, pane: Option<u32>) -> Result<bool> {
    let details = server.connection.pane_details().await?;
    let tab = details.iter().find(|it| !it.is_plugin && Some(it.id) == pane).map(|it| it.tab_id);
    let mut docked = details.iter().filter(|it| !it.is_floating && !it.is_suppressed);
    Ok(docked
        .any(|it| tab.is_none_or(|tab| tab == it.tab_id) && it.plugin_url.as_deref().is_some_and(assets::is_plugin)))
}
