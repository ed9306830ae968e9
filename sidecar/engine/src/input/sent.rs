//! Notices a prompt that an agent puts back in its input box, which may be the only sign of an interrupt.

use crate::manifest::Verdict;
use crate::rules::Regions;
use crate::text;

/// Each text is the start of the prompt, squashed.
#[derive(Debug, Default)]
pub enum SentPrompt {
    #[default]
    Unseen,
    /// A turn runs and the box holds no paste, but the prompt is out of view.
    OutOfView,
    InConversation(String),
    PutBack(String),
}

impl SentPrompt {
    /// Follows the prompt to this screen, which reads as `verdict`.
    pub fn look(&mut self, regions: &mut Regions<'_>, verdict: Verdict) {
        let (manifest, screen) = (regions.manifest, regions.screen);
        let Some((input, sent)) = manifest.input.as_ref().and_then(|input| Some((input, input.sent.as_ref()?))) else {
            return;
        };
        let shown = sent.last_group(screen).map(text::squash).filter(|prompt| !prompt.is_empty());
        let draft = regions.region(&input.region.0).and_then(|held| input.draft.last_group(held));
        let is_paste = draft.zip(input.pasted.as_ref()).is_some_and(|(draft, label)| label.is_match(draft.trim()));
        let draft = draft.map(text::squash).unwrap_or_default();
        // The user pressed Up: the turn goes on, and its prompt stays in the conversation.
        let is_recalled = |prompt: &String| !verdict.is_rest() && shown.as_ref() == Some(prompt);
        *self = match std::mem::take(self) {
            Self::InConversation(prompt) if draft.starts_with(&prompt) && !is_recalled(&prompt) => {
                Self::PutBack(prompt)
            }
            // A long prompt comes back as a label, at the very moment when the turn ends.
            Self::InConversation(_) | Self::OutOfView if is_paste && verdict.is_rest() => Self::PutBack(draft),
            Self::PutBack(prompt) if draft.starts_with(&prompt) => Self::PutBack(prompt),
            _ if verdict != Verdict::Working || is_paste => Self::Unseen,
            _ => shown.filter(|prompt| !draft.starts_with(prompt)).map_or(Self::OutOfView, Self::InConversation),
        };
    }

    pub fn is_put_back(&self) -> bool {
        matches!(self, Self::PutBack(_))
    }
}
