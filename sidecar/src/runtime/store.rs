//! Owns the state: applies events to it, publishes what it shows, and has its other effects carried out.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};
use zentry_engine::fact::{Interest, Need};
use zentry_engine::manifest::Catalog;
use zentry_engine::memory::Memory;
use zentry_host::Board;
use zentry_wire::{Entry, Error, Millis, PaneKey};

use crate::callers::Registry;
use crate::config::Config;
use crate::state::{Effect, Event, Now, State, View};

/// Timers stand still while the machine sleeps, so a deadline is looked at again this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);

/// The wall clock, and the effects that reach outside the process. Tests fake it.
pub trait World {
    fn now(&self) -> Millis;
    fn save_memory(&self, memory: Memory);
    fn save_callers(&self, callers: Registry);
    fn unlist_task(&self, id: String);
    fn alert(&self, config: &Config, need: Need, entry: &Entry);
}

pub struct Store {
    state: RefCell<State>,
    world: Rc<dyn World>,
    /// A slow reader gets the newest value of these, never a backlog.
    view: watch::Sender<Arc<View>>,
    pub board: watch::Sender<Arc<Board>>,
    pub interest: watch::Sender<Interest>,
    deadline: watch::Sender<Option<Millis>>,
    /// Marked after each event that is not a mere observation.
    changed: watch::Sender<()>,
    readers: RefCell<HashMap<PaneKey, Weak<Notify>>>,
}

impl Store {
    pub fn new(state: State, world: Rc<dyn World>) -> Self {
        let (view, board, interest, deadline, changed, readers) = Default::default();
        Self { state: RefCell::new(state), world, view, board, interest, deadline, changed, readers }
    }

    pub fn now(&self) -> Now {
        Now { millis: self.world.now(), instant: Instant::now().into_std() }
    }

    /// `read` must not dispatch.
    pub fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.state.borrow())
    }

    pub fn catalog(&self) -> Catalog {
        self.read(|state| state.engine.catalog().clone())
    }

    pub fn view(&self) -> Arc<View> {
        self.view.borrow().clone()
    }

    pub fn views(&self) -> watch::Receiver<Arc<View>> {
        self.view.subscribe()
    }

    /// For an event that is never refused.
    pub fn dispatch(&self, event: impl Into<Event>) {
        self.try_dispatch(event).unwrap_or_else(|error| log::warn!("an event was refused: {error}"));
    }

    /// The event and its effects have happened when this returns.
    pub fn try_dispatch(&self, event: impl Into<Event>) -> Result<(), Error> {
        let event = event.into();
        if !matches!(event, Event::Observed(_) | Event::TimePassed) {
            self.changed.send_replace(());
        }
        let effects = self.state.borrow_mut().apply(self.now(), event)?;
        publish(&self.deadline, self.read(State::deadline));
        effects.into_iter().for_each(|effect| self.perform(effect));
        Ok(())
    }

    fn perform(&self, effect: Effect) {
        match effect {
            Effect::PublishView(view) => {
                publish(&self.board, view.board.clone());
                self.view.send_replace(view);
            }
            Effect::PublishInterest(interest) => drop(self.interest.send_replace(interest)),
            Effect::WakeReader(pane) => {
                self.readers.borrow().get(&pane).and_then(Weak::upgrade).inspect(|reader| reader.notify_one());
            }
            Effect::SaveMemory(memory) => self.world.save_memory(memory),
            Effect::SaveCallers(callers) => self.world.save_callers(callers),
            Effect::UnlistTask(id) => self.world.unlist_task(id),
            Effect::Alert { need, entry } => {
                self.read(|state| self.world.alert(&state.preferences.config, need, &entry))
            }
        }
    }

    /// Observations do not wake this; to wait for a change in an entry, watch the views.
    pub async fn until(&self, is_met: impl Fn(&State) -> bool) {
        self.changed.subscribe().wait_for(|()| self.read(&is_met)).await.ok();
    }

    /// Notified whenever the pane prints. A pane has one reader at a time.
    pub fn on_output(&self, pane: PaneKey) -> Rc<Notify> {
        let (mut readers, reader) = (self.readers.borrow_mut(), Rc::default());
        readers.retain(|_, reader| reader.strong_count() > 0);
        readers.insert(pane, Rc::downgrade(&reader));
        reader
    }

    /// Lets time pass at each of the engine's deadlines.
    pub async fn keep_time(&self) {
        let mut deadlines = self.deadline.subscribe();
        loop {
            let Some(deadline) = *deadlines.borrow_and_update() else {
                deadlines.changed().await.ok();
                continue;
            };
            let wait = Duration::from_millis(deadline.saturating_sub(self.world.now())).min(LONGEST_SLEEP);
            if timeout(wait, deadlines.changed()).await.is_err() {
                self.dispatch(Event::TimePassed);
            }
        }
    }
}

fn publish<T: PartialEq>(channel: &watch::Sender<T>, value: T) {
    if *channel.borrow() != value {
        channel.send_replace(value);
    }
}
