//! Commands in a terminal of their own, which outlive whoever started them.
//!
//! Each task has a folder and a detached [`holder`] process, which alone writes there. The holder keeps a lock on the
//! folder while it lives, so nothing rests on a process id. A folder that no holder has may have come with a repository, and
//! is only ever read as text.

mod attach;
mod files;
mod group;
pub mod holder;
mod index;
mod keys;
mod log;
mod output;
mod playback;
mod project;
mod protocol;
mod question;
mod record;
mod store;
mod task;
pub mod terminal;

pub use attach::{AttachEnd, DETACH_KEY, wait_for_closing_key};
pub use holder::control::TAKE_CONTROL_KEY;
pub use index::Index;
pub use keys::Key;
pub use log::RawOutput;
pub use output::Text;
pub use project::{FolderId, Origin};
pub use record::{Exit, Limits, Millis, Progress, Record, Size, Starter, State, now};
pub use store::{NoSuchTask, Registry, Store};
pub use task::Task;
