//! What a person does in the plugin.

use std::time::Duration;

use anyhow::Result;
use tokio::task::JoinSet;
use zentry_wire::plugin::{Intent, KeyAction, PluginCommand, PluginEvent, Report, Role, Setting, UserAction};
use zentry_wire::request::Origin;
use zentry_wire::{Entry, Error};
use zentry_zellij::listing::PaneId;

use super::Session;
use super::commands::{self, Command, Link};
use super::instances::Address;
use crate::daemon::core::{Core, Handle};
use crate::daemon::{requests, settings, view};
use crate::effects::chime::Chime;
use crate::effects::sound;

const PREVIEW_INTERVAL: Duration = Duration::from_millis(250);

impl Session {
    pub(super) async fn take_report(&mut self, Report { plugin, client, role, event }: Report) -> Result<()> {
        let from = Address { plugin, client };
        log::debug!("{role:?} {plugin} of client {client}: {event:?}");
        self.observer.has_plugin = Some(true);
        // A holder that announces itself may have been loaded again, and then waits for nothing.
        if role == Role::Keys
            && matches!(event, PluginEvent::Shown | PluginEvent::Key(_) | PluginEvent::LeaderCancelled)
        {
            self.keys.awaiting_letter.remove(&client);
        }
        match event {
            PluginEvent::Shown => {
                self.instances.register(from, role, true);
                self.keys.want();
                if role == Role::Switcher {
                    tokio::spawn(settings::look_at_integrations(self.handle.clone()));
                }
                self.observer.look_again();
                if let Some(intent) = (role == Role::Switcher).then(|| self.instances.intents.remove(&client)).flatten()
                {
                    self.order(from, &PluginCommand::Start(intent)).await?;
                }
            }
            PluginEvent::SessionChanged => self.observer.list_again(),
            PluginEvent::Hidden => self.instances.register(from, role, false),
            PluginEvent::Closed => self.instances.all.retain(|address, _| address.plugin != plugin),
            PluginEvent::Jump(id) => self.jump(from, move |core| core.reach(&id, &Origin::default())).await?,
            PluginEvent::Key(action) => self.press(from, action).await?,
            PluginEvent::LeaderCancelled => {}
            PluginEvent::OpenSwitcher(intent) => self.open_switcher(client, intent).await?,
            PluginEvent::Act(id, action) => {
                if let Err(error) = self.handle.call(move |core| core.act(&id, &Origin::default(), action)).await {
                    self.order(from, &PluginCommand::Say(error.message)).await?;
                }
            }
            PluginEvent::Preview { id, lines, columns } => {
                let Some(instance) = self.instances.all.get_mut(&from) else { return Ok(()) };
                instance.preview = JoinSet::new();
                if let Some(id) = id {
                    instance.preview.spawn(feed_preview(
                        self.handle.clone(),
                        self.link.clone(),
                        from,
                        id,
                        (lines, columns),
                    ));
                }
            }
            PluginEvent::Set(setting) => {
                self.save_in_turn(save_setting(self.handle.clone(), self.link.clone(), from, setting))
            }
            PluginEvent::Pids(pids) => {
                self.observer.watch.finder.add_answers(&pids);
                self.observe().await?;
            }
            PluginEvent::History(search) => self.feed_history(from, search),
            PluginEvent::ShowAll(all) => self.show_all = all,
            PluginEvent::Hide { key, hidden } => self.hide(from, key, hidden),
            PluginEvent::Do(deed) => self.perform(from, deed),
            PluginEvent::TestSound => {
                let (settings, link) =
                    (self.handle.call(|core| core.preferences.config.sound.clone()).await, self.link.clone());
                tokio::spawn(async move {
                    let outcome = sound::play(Chime::Done, &settings).await;
                    link.tell(Command::PluginCommand(from, PluginCommand::Say(format!("Chime {outcome}"))));
                });
            }
            PluginEvent::Holding(pane) => self.note_holding(from, pane),
            PluginEvent::HeldOff(pane) => self.explain_held_key(from, pane).await?,
            PluginEvent::TakeBack(pane) => self.perform(from, UserAction::TakeBack(self.entry_id(pane))),
            PluginEvent::Typed => self.note_typed(from),
            PluginEvent::Bound { keys, taken } => (self.keys.bound, self.keys.taken) = (keys, taken),
        }
        Ok(())
    }

    /// In a task of its own, since the disk may be slow, and after the one before, since both may write one file.
    pub(super) fn save_in_turn(&mut self, save: impl Future<Output = ()> + Send + 'static) {
        let earlier = self.saving.take();
        self.saving = Some(tokio::spawn(async move {
            if let Some(earlier) = earlier {
                earlier.await.ok();
            }
            save.await;
        }));
    }

    async fn press(&mut self, from: Address, action: KeyAction) -> Result<()> {
        // Both depend on where the client is at this very moment.
        self.observer.look_again();
        self.observe().await?;
        let focus = self.observer.focus_of(from.client);
        let is_focused =
            |address: &Address| address.client == from.client && focus == Some(PaneId::Plugin(address.plugin));
        let switcher = self.instances.with_role(Role::Switcher).find(is_focused);
        match (action, switcher) {
            (KeyAction::Leader, _) => {
                self.keys.awaiting_letter.insert(from.client);
                Ok(())
            }
            (KeyAction::Switcher, Some(switcher)) => self.order(switcher, &PluginCommand::Close).await,
            (KeyAction::Switcher, None) => self.open_switcher(from.client, Intent::Inbox).await,
            (KeyAction::History, Some(switcher)) => self.order(switcher, &PluginCommand::Start(Intent::History)).await,
            (KeyAction::History, None) => self.open_switcher(from.client, Intent::History).await,
            (KeyAction::Fork, _) => {
                if let Some(id) = self.focused_entry(from.client) {
                    self.perform(from, UserAction::Fork { id, confirmed: None });
                }
                Ok(())
            }
            (KeyAction::Next, _) => {
                let here = self.focused_entry(from.client);
                self.jump(switcher.unwrap_or(from), move |core| core.next_waiting(here.as_deref())).await
            }
        }
    }

    pub(super) async fn jump(
        &mut self,
        from: Address,
        choose: impl FnOnce(&Core) -> Result<Entry, Error> + Send + 'static,
    ) -> Result<()> {
        let server = self.connection.server;
        let choose = move |core: &mut Core| {
            let entry = choose(core)?;
            commands::check_reachable(&entry, server)?;
            core.expect_visit(&entry, Some(server));
            Ok::<_, Error>(entry)
        };
        let chosen = self.handle.call(choose).await;
        self.observer.look_again();
        match chosen {
            Ok(entry) => self.order(from, &commands::jump(&entry, server)).await,
            Err(error) => self.say(from.client, error.message).await,
        }
    }

    /// In all that the client sees, since the instance that holds the keys has no pane to say it in.
    pub(super) async fn say(&mut self, client: u32, words: String) -> Result<()> {
        let shown = self.instances.all.iter().filter(|(address, instance)| address.client == client && instance.shown);
        for address in shown.map(|(address, _)| *address).collect::<Vec<_>>() {
            self.order(address, &PluginCommand::Say(words.clone())).await?;
        }
        Ok(())
    }
}

async fn save_setting(handle: Handle, link: Link, from: Address, setting: Setting) {
    let tell = |order: PluginCommand| link.tell(Command::PluginCommand(from, order));
    match settings::apply(&handle, setting).await {
        Ok(note) => note.map(PluginCommand::Say).into_iter().for_each(tell),
        Err(error) => {
            tell(PluginCommand::Say(format!("{error:#}")));
            tell(PluginCommand::Settings(handle.view.borrow().settings.clone()));
        }
    }
}

async fn feed_preview(handle: Handle, link: Link, to: Address, id: String, (lines, columns): (usize, usize)) {
    let mut sent = None;
    while let Ok((entry, screen)) = requests::screen(&handle, id.clone(), Origin::default()).await {
        let preview = view::preview(&entry, &screen.text, lines, columns);
        if sent.as_ref() != Some(&preview) {
            link.tell(Command::PluginCommand(to, PluginCommand::Preview(sent.insert(preview).clone())));
        }
        tokio::time::sleep(PREVIEW_INTERVAL).await;
    }
}
