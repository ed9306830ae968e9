//! Everything that can change the state, and everything that the state can ask for.

use std::sync::Arc;

use zentry_engine::fact::{Fact, Interest, Need};
use zentry_engine::memory::Memory;
use zentry_wire::request::SessionHealth;
use zentry_wire::{Action, Entry, EntryId, PaneKey};

use super::control::ControlEvent;
use super::git::Checkouts;
use super::launches::{LaunchEvent, ParkEvent};
use super::mirror::RemoteEvent;
use super::queue::QueueEvent;
use super::quota::Account;
use super::{Installed, Preferences, View};
use crate::callers::Registry;
use crate::sources::tasks::TaskSnapshot;

pub enum Event {
    /// The engine's deadline has come.
    TimePassed,
    Observed(Vec<Fact>),
    PreferencesLoaded(Box<Preferences>),
    InstallsChecked(Installed),
    /// They replace the earlier ones from this source.
    Warned {
        source: &'static str,
        warnings: Vec<String>,
    },
    SessionDescribed {
        health: SessionHealth,
        warnings: Vec<String>,
    },
    SessionEnded {
        server: u32,
    },
    TasksSeen(Vec<TaskSnapshot>),
    /// On an entry of this machine.
    Acted {
        id: EntryId,
        action: Action,
    },
    /// Unlike marking it read, this keeps an ended task listed, so that it can still be attached to.
    TaskVisited(String),
    CheckoutsRead(Checkouts),
    /// All that panes use.
    AccountsRead(Vec<Account>),
    Control(ControlEvent),
    Launch(LaunchEvent),
    Queue(QueueEvent),
    Remote(RemoteEvent),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    PublishView(Arc<View>),
    PublishInterest(Interest),
    /// This pane has printed, and a caller may be waiting for text from it.
    WakeReader(PaneKey),
    SaveMemory(Memory),
    SaveCallers(Registry),
    /// Takes an ended task off the list. Its result stays for `task resume`.
    UnlistTask(String),
    Alert {
        need: Need,
        entry: Box<Entry>,
    },
}

impl From<ControlEvent> for Event {
    fn from(event: ControlEvent) -> Self {
        Self::Control(event)
    }
}

impl From<LaunchEvent> for Event {
    fn from(event: LaunchEvent) -> Self {
        Self::Launch(event)
    }
}

impl From<ParkEvent> for Event {
    fn from(event: ParkEvent) -> Self {
        Self::Launch(LaunchEvent::Parking(event))
    }
}

impl From<RemoteEvent> for Event {
    fn from(event: RemoteEvent) -> Self {
        Self::Remote(event)
    }
}

impl From<QueueEvent> for Event {
    fn from(event: QueueEvent) -> Self {
        Self::Queue(event)
    }
}
