//! A person's forks, resumes and restores, and the history that they choose from.

use std::time::Duration;

use anyhow::Result;
use tokio::task::JoinSet;
use zentry_platform::clock;
use zentry_wire::Millis;
use zentry_wire::plugin::{Intent, PluginCommand, Question, Role, Search, UserAction};
use zentry_wire::request::Origin;

use super::instances::Address;
use super::{Command, Session};
use crate::daemon::launches::{self, Outcome};
use crate::resume::hidden;

const HISTORY_INTERVAL: Duration = Duration::from_secs(2);
/// A session older than this is in use, and gets only the sidebar's note of who waits to be restored.
const JUST_STARTED: Millis = 120_000;

impl Session {
    /// In a task of its own, since it comes back to this session for its pane.
    pub(super) fn perform(&mut self, from: Address, deed: UserAction) {
        let pane = self.pane_near(Some(from.client));
        let origin = Origin { ancestors: vec![self.connection.server], session: Some(self.name()), pane };
        let (handle, link) = (self.handle.clone(), self.link.clone());
        tokio::spawn(async move { link.tell(Command::Conclude(from, launches::perform(&handle, deed, origin).await)) });
    }

    pub(super) async fn conclude(&mut self, from: Address, outcome: Outcome) -> Result<()> {
        let in_switcher = self.instances.all.get(&from).is_some_and(|instance| instance.role == Role::Switcher);
        match outcome {
            Outcome::Visit(id) => self.jump(from, move |core| core.reach(&id, &Origin::default())).await,
            Outcome::Answered => self.order(from, &PluginCommand::Start(Intent::Inbox)).await,
            Outcome::Ask(question) if in_switcher => {
                self.order(from, &PluginCommand::Start(Intent::Ask(question))).await
            }
            Outcome::Ask(question) => self.open_switcher(from.client, Intent::Ask(question)).await,
            Outcome::Done if in_switcher => self.order(from, &PluginCommand::Close).await,
            Outcome::Done => Ok(()),
            Outcome::Refused(why) => self.say(from.client, why).await,
        }
    }

    pub(super) fn keep_offer(&mut self, question: Question) {
        self.offer = Some(question).filter(|_| clock::now() < self.socket.borrow().created + JUST_STARTED);
    }

    pub(super) async fn offer_if_wanted(&mut self) -> Result<()> {
        let mut clients = self.observer.clients.iter().map(|client| client.id);
        let Some(client) = clients.find(|client| self.instances.of_client(*client).is_some()) else { return Ok(()) };
        let Some(question) = self.offer.take() else { return Ok(()) };
        if self.handle.view.borrow().returning.contains(&self.name()) {
            self.open_switcher(client, Intent::Ask(question)).await?;
        }
        Ok(())
    }

    pub(super) fn feed_history(&mut self, to: Address, search: Option<Search>) {
        let Some(instance) = self.instances.all.get_mut(&to) else { return };
        (instance.history, instance.search) = (JoinSet::new(), search.clone());
        let Some(search) = search else { return };
        let (handle, link) = (self.handle.clone(), self.link.clone());
        instance.history.spawn(async move {
            let mut sent = None;
            loop {
                let page = launches::page(&handle, search.clone()).await;
                if sent.as_ref() != Some(&page) {
                    link.tell(Command::PluginCommand(to, PluginCommand::History(sent.insert(page).clone())));
                }
                tokio::time::sleep(HISTORY_INTERVAL).await;
            }
        });
    }

    pub(super) fn hide(&mut self, from: Address, key: String, hidden: bool) {
        let link = self.link.clone();
        self.save_in_turn(async move {
            let saved = tokio::task::spawn_blocking(move || hidden::set(key, hidden)).await;
            let complaint = saved.unwrap_or(Ok(None)).unwrap_or_else(|error| Some(format!("{error:#}")));
            link.tell(Command::FeedHistory(from));
            complaint
                .into_iter()
                .for_each(|complaint| link.tell(Command::PluginCommand(from, PluginCommand::Say(complaint))));
        });
    }
}
