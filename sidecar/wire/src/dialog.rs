//! The params and results of the methods that show and answer an agent's dialog.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// This once.
    Approve,
    Deny,
    /// The option with this number.
    #[serde(untagged)]
    Number(u32),
    /// These options and no others, where several may be chosen.
    #[serde(untagged)]
    Numbers(Vec<u32>),
    /// The option with this label.
    #[serde(untagged)]
    Label(String),
}

impl Choice {
    /// Reads `approve`, `deny`, `2`, `1,3` or a label.
    pub fn parse(text: &str) -> Self {
        let numbers: Result<Vec<u32>, _> = text.split(',').map(|number| number.trim().parse()).collect();
        match (text.trim().to_lowercase().as_str(), numbers.as_deref()) {
            ("approve", _) => Self::Approve,
            ("deny", _) => Self::Deny,
            (_, Ok([number])) => Self::Number(*number),
            (_, Ok(numbers)) => Self::Numbers(numbers.to_vec()),
            (_, Err(_)) => Self::Label(text.trim().into()),
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approve => f.write_str("approve"),
            Self::Deny => f.write_str("deny"),
            Self::Number(number) => number.fmt(f),
            Self::Numbers(numbers) => f.write_str(&numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(",")),
            Self::Label(label) => f.write_str(label),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub target: String,
    pub choice: Choice,
    /// Answer only the dialog that `question` named so.
    pub dialog: Option<String>,
    /// The words for an option that takes text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// With `deny`: what the model is told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Needed for a lasting option.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub yes: bool,
}

impl Answer {
    pub fn new(target: String, choice: Choice, dialog: Option<String>) -> Self {
        Self { target, choice, dialog, text: None, reason: None, yes: false }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dialog {
    pub target: String,
    /// Differs for any other dialog.
    pub dialog: String,
    /// As the pane shows it.
    pub question: String,
    /// `approve` and `deny` for a request to be allowed something once. For other dialogs the options' labels come first.
    pub choices: Vec<String>,
    /// Every option that is on the screen.
    #[serde(default)]
    pub options: Vec<DialogOption>,
    /// Several options may be chosen.
    #[serde(default)]
    pub multiple: bool,
    /// The agent has scrolled some options out of view. Ask again with `all_options`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_more_options: bool,
    /// The agent shows only a part of the question, as of a long plan. The rest can be read in its pane.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
}

impl Dialog {
    /// Shown under a question that [`Self::is_cut`].
    pub const CUT_NOTE: &str = "The agent shows only a part of this. Its pane has the rest.";

    /// Whether `approve` or `deny` is among the choices.
    pub fn offers(&self, word: &Choice) -> bool {
        self.choices.contains(&word.to_string())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DialogOption {
    pub number: u32,
    pub label: String,
    pub description: Option<String>,
    /// It grants rights beyond this one request, or is not known not to.
    pub lasting: bool,
    /// It is answered with words of your own.
    pub takes_text: bool,
    /// It is ticked now.
    pub checked: bool,
}
