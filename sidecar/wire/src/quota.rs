//! Subscriptions' limits, and going on after one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

/// From this share of a window on, the user is warned.
pub const NEARLY_SPENT: u8 = 90;

/// The `queue_paused` of an agent that is to go on at the reset, while nothing else is in the way.
pub const WAITS_FOR_RESET: &str = "it waits for the reset";

/// The limit of its plan has stopped an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// When the last of the spent windows resets. `None` if the agent has not recorded that.
    pub resets_at: Option<Millis>,
    /// The agent shows that it will go on by itself.
    pub continues_itself: bool,
}

/// What an agent has used within its account's present window of this length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WindowTokens {
    pub minutes: u32,
    pub tokens: u64,
}

/// The last that an agent said of one of its account's windows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub minutes: u32,
    pub used_percent: f64,
    pub resets_at: Millis,
    pub as_of: Millis,
}

impl Window {
    /// `None` once it has reset.
    pub fn percent_at(&self, now: Millis) -> Option<f64> {
        (now < self.resets_at).then_some(self.used_percent)
    }

    pub fn is_spent(&self) -> bool {
        self.used_percent >= 100.0
    }

    pub fn start(&self) -> Millis {
        self.resets_at.saturating_sub(Millis::from(self.minutes) * 60_000)
    }
}

/// An account, as the sidebar shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    pub label: String,
    pub windows: Vec<Window>,
}

/// Has a limited agent prompted to go on once its limit has reset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContinueAtReset {
    pub target: String,
    /// Take that back.
    #[serde(default)]
    pub cancel: bool,
}

/// A window's length, such as `5h` or `7d`.
pub fn window_name(minutes: u32) -> String {
    match minutes {
        _ if minutes.is_multiple_of(1440) => format!("{}d", minutes / 1440),
        _ if minutes.is_multiple_of(60) => format!("{}h", minutes / 60),
        _ => format!("{minutes}m"),
    }
}
