//! Carries out the state's effects on the real machine.

use std::cell::RefCell;

use tokio::sync::watch;
use zentry_engine::fact::Need;
use zentry_engine::memory::Memory;
use zentry_platform::clock;
use zentry_wire::{Entry, Millis};

use super::memory::MemorySaver;
use crate::callers::Registry;
use crate::config::Config;
use crate::effects::Alerts;
use crate::runtime::World;
use crate::sources::tasks::index;

pub struct RealWorld {
    pub memory: RefCell<MemorySaver>,
    callers: watch::Sender<Registry>,
    alerts: RefCell<Alerts>,
}

impl RealWorld {
    pub fn new() -> Self {
        Self { memory: RefCell::default(), callers: Registry::saver(), alerts: RefCell::new(Alerts::new()) }
    }
}

impl World for RealWorld {
    fn now(&self) -> Millis {
        clock::now()
    }

    fn save_memory(&self, memory: Memory) {
        self.memory.borrow_mut().save(memory);
    }

    fn save_callers(&self, callers: Registry) {
        self.callers.send_replace(callers);
    }

    fn unlist_task(&self, id: String) {
        index().remove(&id);
    }

    fn alert(&self, config: &Config, need: Need, entry: &Entry) {
        self.alerts.borrow_mut().raise(clock::now(), config, need, entry);
    }
}
