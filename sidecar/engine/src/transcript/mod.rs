//! Parses an agent's transcript into the conversation's metadata, token counts and state.
//!
//! Bytes go into a [`Reader`], in chunks of any size, and a [`Digest`] comes out. Whatever a record does not say is `None`.

mod activity;
mod answers;
mod brief;
mod calls;
mod digest;
mod edits;
mod formats;
mod layout;
mod lines;
mod messages;
pub mod prompt;
mod reader;
mod record;
mod turn;
mod windows;
mod word;

pub use activity::Activity;
pub use answers::Answers;
pub use brief::Brief;
pub use calls::{Call, Calls, add, sum};
pub use digest::{About, Digest, Observation, Skipped, Summary};
pub use edits::{Edit, Edits};
pub use formats::{Companion, Format, QuotaFormat, Storage, claude, opencode, thread_title};
pub use layout::{Moved, StoreLayout};
pub use lines::{Lines, MAX_LINE};
pub use messages::{Message, MessageReader, Speaker};
pub use reader::{Depth, Reader};
pub use record::Record;
pub use windows::{Model, WindowFile};
pub use word::{Word, snippet};
