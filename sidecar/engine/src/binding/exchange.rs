//! Enough of a conversation's latest prompt and answer to recognise it on a screen.

use crate::text;
use crate::transcript::Observation;

/// How many letters of a prompt's start, or of an answer's end, are compared.
const SAMPLE: usize = 48;
/// A shorter answer, such as "Done.", could be any conversation's.
const DISTINCT: usize = 24;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Exchange {
    pub prompt: Option<String>,
    answer_end: String,
}

impl Exchange {
    pub fn new(prompt: Option<String>, answer: &str) -> Self {
        Self { prompt, answer_end: text::letters(last_chars(answer, SAMPLE * 8)) }
    }

    pub fn of(observation: &Observation) -> Self {
        Self::new(observation.latest_prompt.clone(), observation.latest_answer.as_deref().unwrap_or_default())
    }

    pub fn is_answered(&self) -> bool {
        !self.answer_end.is_empty()
    }

    pub fn is_known(&self) -> bool {
        self.is_answered() || !self.prompt_start().is_empty()
    }

    /// `screen` has been through [`text::letters`].
    pub fn is_on(&self, screen: &str) -> bool {
        let is_distinct = self.answer_end.chars().count() >= DISTINCT;
        self.is_known()
            && screen.contains(last_chars(&self.answer_end, SAMPLE))
            && (is_distinct || screen.contains(&self.prompt_start()))
    }

    fn prompt_start(&self) -> String {
        text::letters(self.prompt.as_deref().unwrap_or_default()).chars().take(SAMPLE).collect()
    }
}

fn last_chars(text: &str, count: usize) -> &str {
    &text[text.char_indices().nth_back(count - 1).map_or(0, |(at, _)| at)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_recognised_however_it_is_wrapped_and_styled() {
        let exchange = Exchange::new(Some("why".into()), "The **total** in `cart.rs` left out the cafe\u{301}'s tax.");
        assert!(exchange.is_on(&text::letters("│ The total in cart.rs le │\n│ ft out the café's tax.  │")));
        assert!(!exchange.is_on(&text::letters("> why\nThe total in cart.rs was right.")));
    }

    #[test]
    fn a_short_answer_counts_only_with_its_prompt() {
        let exchange = Exchange::new(Some("add tests".into()), "Done.");
        assert!(exchange.is_on(&text::letters("> add tests\nDone.")));
        assert!(!exchange.is_on(&text::letters("> fix it\nDone.")));
        assert!(!Exchange::default().is_on("anything"));
    }
}
