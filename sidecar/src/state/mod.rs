//! All that the sidecar knows. It changes only in [`State::apply`], which does no I/O and is told the time.

mod alerts;
pub mod control;
mod event;
pub mod git;
pub mod launches;
pub mod mirror;
pub mod queue;
pub mod quota;
mod remotes;
mod targets;
mod tasks;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

pub use event::{Effect, Event};
pub use view::View;
use zentry_engine::Engine;
use zentry_engine::fact::{self, Fact, Interest, Need};
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::memory::Memory;
use zentry_wire::plugin::{Binding, Integration};
use zentry_wire::request::SessionHealth;
use zentry_wire::{Entry, Error, Millis};

use self::alerts::Withheld;
use self::control::Control;
use self::git::Checkouts;
use self::launches::Launches;
use self::queue::Queue;
use self::quota::Quota;
use self::remotes::Remotes;
use self::tasks::Tasks;
use crate::callers::Registry;
use crate::config::Config;

/// One moment on the clock that is shown, and on one that never jumps.
#[derive(Debug, Clone, Copy)]
pub struct Now {
    pub millis: Millis,
    pub instant: Instant,
}

#[derive(Debug, Default)]
pub struct Preferences {
    pub config: Config,
    /// The keys that the user's Zellij configuration leaves free.
    pub free_keys: Vec<Binding>,
    pub warnings: Vec<String>,
}

/// What the settings page says of other programs.
#[derive(Debug, Default)]
pub struct Installed {
    pub integrations: Vec<Integration>,
    pub has_notifier: bool,
}

pub struct Session {
    pub health: SessionHealth,
    warnings: Vec<String>,
}

pub struct State {
    pub engine: Engine,
    pub preferences: Preferences,
    /// By their servers' pids.
    pub sessions: BTreeMap<u32, Session>,
    pub tasks: Tasks,
    pub control: Control,
    pub launches: Launches,
    pub queue: Queue,
    pub quota: Quota,
    withheld: Withheld,
    pub remotes: Remotes,
    pub checkouts: Checkouts,
    installed: Installed,
    /// By their source.
    warnings: BTreeMap<&'static str, Vec<String>>,
    published: Published,
}

#[derive(Default)]
struct Published {
    view: Arc<View>,
    interest: Interest,
    /// The last step changed neither, so none of its consequences is still to come.
    is_settled: bool,
}

impl State {
    pub fn new(memory: Memory, callers: Registry) -> Self {
        Self {
            engine: Engine::new(Catalog::default(), memory),
            preferences: Preferences::default(),
            sessions: BTreeMap::new(),
            tasks: Tasks::default(),
            control: Control::new(callers),
            launches: Launches::default(),
            queue: Queue::default(),
            quota: Quota::default(),
            withheld: Withheld::default(),
            remotes: Remotes::default(),
            checkouts: Checkouts::default(),
            installed: Installed::default(),
            warnings: BTreeMap::new(),
            published: Published::default(),
        }
    }

    /// The manifest of an agent, or of a preset's agent with that preset's flags.
    pub fn agent_or_preset(&self, name: &str) -> Result<(Arc<Manifest>, Vec<String>), Error> {
        let (Preferences { config, warnings, .. }, catalog) = (&self.preferences, self.engine.catalog());
        if let Some(preset) = config.preset(name, catalog) {
            return Ok((catalog.get(&preset.agent)?.clone(), preset.flags.clone()));
        }
        catalog.get(name).map(|manifest| (manifest.clone(), Vec::new())).map_err(|Error { code, message, .. }| {
            let presets: String = config.presets.iter().map(|preset| format!(", {}", preset.name)).collect();
            // A new preset is not known while the config has a fault.
            let warning = warnings.first().map(|warning| format!(". Note: {warning}")).unwrap_or_default();
            Error::new(code, format!("{message}{presets}{warning}"))
        })
    }

    pub fn view(&self) -> &Arc<View> {
        &self.published.view
    }

    /// When the passing of time could next change something.
    pub fn deadline(&self) -> Option<Millis> {
        self.engine.deadline().into_iter().chain(self.quota.deadline()).min()
    }

    /// Adds what the engine does not know.
    fn decorate(&self, entry: Entry) -> Entry {
        let entry = self.quota.describe(&self.engine, entry);
        self.checkouts.describe(self.queue.describe(&self.engine, self.control.describe(&self.engine, entry)))
    }

    /// An event that is refused changes nothing.
    pub fn apply(&mut self, now: Now, event: Event) -> Result<Vec<Effect>, Error> {
        let (mut facts, mut effects) = (Vec::new(), Vec::new());
        match event {
            Event::TimePassed => {}
            Event::Observed(observed) => facts = observed,
            Event::PreferencesLoaded(preferences) => self.preferences = *preferences,
            Event::InstallsChecked(installed) => self.installed = installed,
            Event::Warned { source, warnings } => drop(self.warnings.insert(source, warnings)),
            Event::SessionDescribed { health, warnings } => {
                self.sessions.insert(health.pid, Session { health, warnings });
            }
            Event::SessionEnded { server } => {
                self.sessions.remove(&server);
                facts.push(Fact::SessionEnded { server });
            }
            Event::TasksSeen(sightings) => effects = self.tasks.update(sightings),
            Event::Acted { id, action } => effects.extend(match id.task() {
                Some(task) => self.tasks.act(task, &action)?,
                None => self.engine.act(now.millis, &id, action).map(|()| None)?,
            }),
            Event::TaskVisited(task) => self.tasks.dismiss(&task),
            Event::CheckoutsRead(checkouts) => self.checkouts = checkouts,
            Event::AccountsRead(accounts) => self.quota.update(accounts),
            Event::Control(event) => effects.extend(self.control.apply(now, event)?),
            Event::Launch(event) => self.launches.apply(now, event, &mut self.engine)?,
            Event::Queue(event) => self.queue.apply(event)?,
            Event::Remote(event) => effects = self.remotes.apply(now.millis, event),
        }
        // The memory is saved before an alert goes out, so that the next sidecar cannot repeat the alert.
        effects.splice(..0, self.step(now.millis, facts));
        self.withheld.filter(&mut effects, &self.published.view, &self.launches);
        for effect in &effects {
            // Another machine would take an alert about an account for one about the entry's state.
            if let Effect::Alert { entry, need } = effect
                && !matches!(need, Need::NearLimit | Need::LimitReset)
            {
                self.remotes.note_alert(now.millis, entry);
            }
        }
        Ok(effects)
    }

    fn step(&mut self, now: Millis, facts: Vec<Fact>) -> Vec<Effect> {
        let printed = facts.iter().filter_map(|fact| match fact {
            Fact::Output { pane } | Fact::Screen { pane, .. } => Some(Effect::WakeReader(*pane)),
            _ => None,
        });
        let mut effects: Vec<Effect> = printed.collect();
        // Most of what a working agent prints changes nothing that is shown.
        let alerts = match self.engine.affected_panes(now, &facts).filter(|_| self.published.is_settled) {
            Some(panes) => {
                let before = self.engine.snapshots(&panes);
                let alerts = self.engine.step_within(now, facts, &panes);
                if alerts.is_empty() && before == self.engine.snapshots(&panes) {
                    return effects;
                }
                alerts
            }
            None => self.engine.step(now, facts),
        };
        self.quota.advance(now, &self.engine);
        let (view, interest) = (View::of(self), self.engine.interest());
        let published = &mut self.published;
        published.is_settled = true;
        if interest != published.interest {
            effects.push(Effect::PublishInterest(interest.clone()));
            (published.interest, published.is_settled) = (interest, false);
        }
        if view != *published.view {
            (published.view, published.is_settled) = (Arc::new(view), false);
            effects.push(Effect::PublishView(published.view.clone()));
        }
        effects.push(Effect::SaveMemory(self.engine.memory()));
        effects.extend(alerts.into_iter().map(|fact::Effect::Alert { need, entry }| Effect::Alert { need, entry }));
        self.quota.announce(&mut effects, &self.engine, &self.published.view);
        effects
    }
}
