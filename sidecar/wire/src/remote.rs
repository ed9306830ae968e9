//! The link to another machine: one JSON value a line, over one ssh stream. The near end asks, and the far end tells.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Entry, Error, Millis};

/// Both ends must have the same. Raised when a message changes in a way that an older reader would misread.
pub const LINK: u32 = 1;
/// The far end sends a [`Up::Commit`] at least this often.
pub const BEAT: Millis = 2000;
/// The longest line that crosses, in bytes.
pub const MAX_LINE: usize = 2 << 20;
/// The most agents and tasks that one machine lists.
pub const MAX_ITEMS: usize = 500;
/// The most requests that one link carries at a time.
pub const MAX_CALLS: usize = 256;

/// The far end's first line, after whatever its shell prints. It never changes, so that a gap can be named.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub zentry_link: u32,
    pub version: String,
    pub now: Millis,
}

/// From another machine's link. It is answered with the [`Up`] messages that keep that one's list current.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feed {}

/// The field beside `method` with which the far end tells its sidecar that a person makes the call.
pub const BY_PERSON: &str = "by_person";

/// From the near end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Down {
    Call {
        call: u64,
        request: Value,
        /// A person at the sidebar or the switcher makes it.
        #[serde(default)]
        by_person: bool,
    },
    Cancel(u64),
}

/// From the far end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Up {
    Item(Box<Item>),
    Gone(String),
    /// The items so far are the whole truth.
    Commit,
    /// A call may have any number.
    Reply {
        call: u64,
        reply: Value,
    },
    Closed(u64),
}

/// An agent, a task, or a command that needs attention.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Item {
    pub entry: Entry,
    /// These four are as in its row.
    pub group: String,
    pub forkable: bool,
    pub parent: Option<String>,
    pub owner: Option<String>,
    /// A task's start.
    pub started: Option<Millis>,
    /// When it last raised an alert. No two alerts have the same time.
    pub alerted: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "query", rename_all = "snake_case", deny_unknown_fields)]
pub enum Query {
    /// Answers with a [`Remotes`].
    List,
    /// Connects to this host now, unless it is linked. Answers with its [`Remote`], once that has worked or failed.
    Try { host: String },
    /// Leads the next client of this entry's session to its pane. Answers with the `Entry`.
    #[serde(rename = "usher")]
    FocusNextClient { id: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum QueryResult {
    Remotes(Remotes),
    Remote(Remote),
    Entry(Box<Entry>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remotes {
    pub remotes: Vec<Remote>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remote {
    pub host: String,
    pub state: LinkState,
    pub since: Millis,
    /// Of the Zentry there.
    pub version: Option<String>,
    /// `None` unless it is up.
    pub agents: Option<usize>,
    pub tasks: Option<usize>,
    /// Why it is down.
    pub error: Option<Error>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkState {
    /// The first attempt has not ended.
    Connecting,
    Up,
    Down,
}
