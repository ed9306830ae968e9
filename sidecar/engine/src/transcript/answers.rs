//! The final answer to one prompt. Only a reader that asks for it keeps any text.

use std::borrow::Cow;

use zentry_wire::Millis;

use crate::text;

#[derive(Debug, Clone, Default)]
pub struct Answers {
    wanted: Option<Wanted>,
    /// When the prompt that is being followed was given.
    asked: Option<Millis>,
    /// A later prompt has followed the wanted one.
    closed: bool,
    message: String,
    text: String,
}

#[derive(Debug, Clone, Copy)]
enum Wanted {
    Latest,
    FirstSince(Millis),
}

impl Answers {
    /// Follows the first prompt that was given at `since` or later, or else the latest.
    pub fn to(since: Option<Millis>) -> Self {
        Self { wanted: Some(since.map_or(Wanted::Latest, Wanted::FirstSince)), ..Self::default() }
    }

    /// `None` while that prompt has no answer in words.
    pub fn text(&self) -> Option<String> {
        Some(text::prose(self.text.trim())).filter(|text| !text.is_empty())
    }

    /// Some formats write a prompt again, or in several records.
    pub(super) fn ask(&mut self, at: Option<Millis>) {
        match self.wanted {
            _ if at.is_none() || at == self.asked => {}
            Some(Wanted::FirstSince(_)) if self.asked.is_some() => self.closed = true,
            Some(Wanted::FirstSince(since)) if at < Some(since) => {}
            Some(_) => (self.asked, self.text) = (at, String::new()),
            None => {}
        }
    }

    /// Adds to the text of the same message, or replaces that of an earlier one.
    pub(super) fn say<'a>(&mut self, message: &str, words: impl FnOnce() -> Cow<'a, str>) {
        if self.asked.is_none() || self.closed {
            return;
        }
        if self.message != message {
            (self.message, self.text) = (message.into(), String::new());
        }
        self.text.push_str(&words());
    }

    /// What came before a tool call was not final.
    pub(super) fn retract(&mut self) {
        if !self.closed {
            self.text.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heard(mut answers: Answers) -> Option<String> {
        for (at, words) in [(10, "old"), (20, "wanted\x1b"), (30, "later")] {
            answers.ask(Some(at));
            answers.say("a", || "Let me look.".into());
            answers.retract();
            answers.say("b", || "It is ".into());
            answers.ask(Some(at));
            answers.say("b", || words.into());
        }
        answers.text()
    }

    #[test]
    fn the_answer_is_that_of_the_wanted_prompt_without_its_preamble() {
        assert_eq!(heard(Answers::to(Some(15))).as_deref(), Some("It is wanted"));
        assert_eq!(heard(Answers::to(None)).as_deref(), Some("It is later"));
        assert_eq!([heard(Answers::to(Some(31))), heard(Answers::default())], [None, None]);
    }
}
