//! The brief with which another agent takes over: quotations from a transcript, and nothing else.

use std::collections::VecDeque;
use std::fmt::Write;
use std::path::Path;

use super::{Edit, Message, Speaker};
use crate::text;

/// Sizes in bytes. A whole brief stays under 12 kB.
const ONE_PROMPT: usize = 1500;
const LATER_PROMPTS: usize = 4000;
const ANSWER: usize = 3000;
const FILES: usize = 2000;

#[derive(Debug, Default)]
pub struct Brief {
    first: Option<String>,
    later: VecDeque<String>,
    left_out: usize,
    last_prompt: Option<Message>,
    last_said: Option<String>,
}

impl Brief {
    pub fn add(&mut self, message: Message) {
        let said = message.text.trim();
        if message.speaker == Speaker::Agent {
            self.last_said = Some(quoted(said, ANSWER));
            return;
        }
        // Such as `/model`, which is about the agent and not about the work.
        let is_bare_command = said.strip_prefix('/').is_some_and(|name| !name.contains([' ', '\n', '/']));
        // Some formats write a prompt twice.
        let is_repeat = self.last_prompt.as_ref().is_some_and(|last| *last == message);
        if is_bare_command || is_repeat {
            return;
        }
        match self.first {
            None => self.first = Some(quoted(said, ONE_PROMPT)),
            Some(_) => self.later.push_back(quoted(said, ONE_PROMPT)),
        }
        while self.later.iter().map(|prompt| prompt.len() + 2).sum::<usize>() > LATER_PROMPTS {
            self.later.pop_front();
            self.left_out += 1;
        }
        self.last_prompt = Some(message);
    }

    /// `None` if nothing was asked. `answer` is the final answer to the last prompt, if it has one.
    pub fn write(self, agent: &str, cwd: &str, answer: Option<&str>, edits: &[Edit]) -> Option<String> {
        let mut brief = format!(
            "You are taking over work that {agent} began in this folder. What follows is quoted from its transcript.\n\n\
             The user's prompts, oldest first:\n\n{}",
            self.first?
        );
        if self.left_out > 0 {
            _ = write!(brief, "\n\n({} left out here)", self.left_out);
        }
        self.later.iter().for_each(|prompt| _ = write!(brief, "\n\n{prompt}"));
        _ = match (answer, self.last_said) {
            (Some(answer), _) => write!(brief, "\n\nIts last answer:\n\n{}", quoted(answer, ANSWER)),
            (None, Some(said)) => write!(brief, "\n\nThe last prompt has no final answer. It last said:\n\n{said}"),
            (None, None) => write!(brief, "\n\nIt has not answered."),
        };
        if !edits.is_empty() {
            brief += "\n\nFiles that it edited, latest first (shell commands may have changed others):\n";
            let (limit, mut unlisted) = (brief.len() + FILES, edits.iter().rev().peekable());
            while let Some(edit) = unlisted.next_if(|edit| brief.len() + edit.path.len() < limit) {
                let path = Path::new(&edit.path);
                _ = write!(brief, "\n- {}", path.strip_prefix(cwd).unwrap_or(path).display());
            }
            if unlisted.peek().is_some() {
                _ = write!(brief, "\n- and {} more", unlisted.count());
            }
        }
        Some(brief + "\n\nLook at the folder as it is now, and carry on from there.")
    }
}

/// A long text keeps its start and its end.
fn quoted(said: &str, limit: usize) -> String {
    let said = text::prose(said);
    let whole = said.lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n");
    if whole.len() <= limit {
        return whole;
    }
    let (head, tail) = (whole.floor_char_boundary(limit * 2 / 3), whole.ceil_char_boundary(whole.len() - limit / 4));
    format!("{}\n(part left out)\n> {}", &whole[..head], &whole[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(speaker: Speaker, text: &str, at: u64) -> Message {
        Message { speaker, text: text.into(), at: Some(at) }
    }

    #[test]
    fn a_long_conversation_keeps_its_first_and_latest_prompts_within_the_bound() {
        let mut brief = Brief::default();
        for turn in 0..500 {
            brief.add(said(Speaker::User, &format!("prompt {turn}. {}\x1b the end", "ü\n".repeat(5000)), turn));
        }
        let edits: Vec<Edit> = (0..500).map(|file| Edit { path: format!("/shop/src/{file}.rs"), at: None }).collect();
        let text = brief.write("claude", "/shop", Some(&"é".repeat(99_000)), &edits).unwrap();
        assert!(text.len() < 12_000 && !text.contains('\x1b'), "{}", text.len());
        for part in ["> prompt 0.", "(497 left out here)", "> prompt 499.", "the end\n", "\n- src/499.rs", " more\n"] {
            assert!(text.contains(part), "{part}");
        }
    }

    #[test]
    fn an_earlier_answer_is_not_passed_off_as_the_last() {
        let mut brief = Brief::default();
        assert_eq!(Brief::default().write("pi", "/shop", None, &[]), None);
        for (speaker, text, at) in [
            (Speaker::User, "/model", 1),
            (Speaker::User, "one", 2),
            (Speaker::User, "one", 2),
            (Speaker::Agent, "Done.", 3),
            (Speaker::User, "two", 4),
        ] {
            brief.add(said(speaker, text, at));
        }
        let text = brief.write("pi", "/shop", None, &[]).unwrap();
        let middle =
            "first:\n\n> one\n\n> two\n\nThe last prompt has no final answer. It last said:\n\n> Done.\n\nLook";
        assert!(text.contains(middle), "{text}");
    }
}
