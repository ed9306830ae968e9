//! Launch details that can be learnt only while an agent runs: its erased arguments, and its modes.

use super::ShownModes;
use crate::fact::Process;
use crate::manifest::Manifest;
use crate::rules::Regions;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ObservedLaunch {
    /// The command line of an agent that erases it, from before it did.
    pub argv: Option<Vec<String>>,
    pub modes: ShownModes,
    /// The agent was watched from its start, so its first screen shows its initial modes.
    from_start: bool,
}

impl ObservedLaunch {
    pub fn new(from_start: bool) -> Self {
        Self { from_start, ..Self::default() }
    }

    pub fn read_process(&mut self, manifest: &Manifest, worker: &Process) {
        if manifest.launch.as_ref().is_some_and(|launch| launch.erases_argv && !launch.is_erased(worker)) {
            self.argv = Some(worker.argv.clone());
        }
    }

    pub fn read_screen(&mut self, regions: &mut Regions<'_>) {
        self.modes.read(regions, self.from_start);
    }
}
