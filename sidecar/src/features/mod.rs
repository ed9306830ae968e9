//! Each folder handles some of the table's methods. None imports another: they use `Handle::call`.

mod drive;
mod git;
mod handover;
mod history;
mod launch;
mod locks;
mod navigate;
pub mod plugin;
mod quota;
mod remote;
mod reports;
mod settings;
mod sidebar;
mod status;
mod tasks;
mod usage;
mod worktrees;

use crate::runtime::Handle;

/// Starts what the features do unasked.
pub fn start(handle: &Handle) {
    // First, since the others need the manifests.
    settings::start(handle);
    git::start(handle);
    launch::start(handle);
    drive::start(handle);
    quota::start(handle);
    navigate::start(handle);
    remote::start(handle);
}
