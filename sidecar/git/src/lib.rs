//! Reads git checkouts through the `git` program, without changing them or running anything that they configure.
//!
//! Every call blocks. There are three ways to run git:
//!
//! - [`Checkout::git`] asks the repository about refs, commits and settings.
//! - [`Shadow::git`] reads the working files, compares and merges, in a private git folder that never sees the
//!   repository's configuration.
//! - [`Checkout::git_as_user`] makes a change that the user asked for.

mod base;
mod branch;
mod checkout;
mod diff;
mod run;
mod shadow;
mod snapshot;
mod store;
pub mod worktree;

pub use base::Base;
pub use branch::BranchStatus;
pub use checkout::{Checkout, Head};
pub use diff::{Diff, FileChange, FileStatus, note};
pub use run::{Git, Output};
pub use shadow::{Merge, Shadow};
pub use snapshot::Snapshot;
pub use store::{SnapshotId, prune_store};
