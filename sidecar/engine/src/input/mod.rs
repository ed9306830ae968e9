//! What may be typed into an agent: a manifest's `[input]` and `[answer]`, read against a screen.

mod answering;
mod dialog;
mod menu;
mod sent;
mod styled;
mod survey;

pub use answering::{Answering, Step};
pub use dialog::{Answers, Dialog, Offer};
pub use menu::Options;
pub use sent::SentPrompt;
use serde::Deserialize;
use styled::Look;
pub use styled::Styled;
pub use survey::Survey;

use crate::manifest::{Manifest, Pattern, RegionName};
use crate::user_file::list;
use crate::{rules, text};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    #[serde(default)]
    pub region: RegionName,
    /// Matches while the box takes a prompt. Its first group is what the box holds.
    pub draft: Pattern,
    /// Hints that are not drawn faint.
    #[serde(default, deserialize_with = "list")]
    pub placeholder: Vec<Pattern>,
    /// A text that matches is a hint if it is drawn in a colour, with the cursor on its first letter.
    pub suggestion: Option<Pattern>,
    /// The first group of its last match on the screen is the start of the latest prompt.
    pub sent: Option<Pattern>,
    /// Matches what the box shows in place of a long text.
    pub pasted: Option<Pattern>,
    /// A sent prompt looks like a draft for a while, so Enter is pressed only once.
    #[serde(default)]
    pub keeps_sent_text: bool,
    /// Matches the screen while the agent shows its box but is still starting.
    pub loading: Option<Pattern>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InterruptKeys {
    /// Stops a turn while the agent works.
    pub key: String,
    /// Matches the screen while the agent asks for that key once more.
    pub again: Option<Pattern>,
    /// Matches the screen while that key may only leave the insert mode of a vim-like editor.
    pub insert_mode: Option<Pattern>,
    /// Dismisses a dialog in a turn.
    pub at_dialog: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum InputBox {
    /// The input box is not shown, as during a dialog.
    Absent,
    Empty,
    Draft(String),
}

/// Returns a slice of the screen's text, so that its styles can be looked up.
fn region_of<'a>(manifest: &'a Manifest, screen: &'a Styled, name: &'a RegionName) -> Option<&'a str> {
    rules::region(manifest, &screen.text[..0], &screen.text, &name.0)
}

pub fn input_box(manifest: &Manifest, screen: &Styled) -> InputBox {
    let Some(input) = &manifest.input else { return InputBox::Absent };
    let region = region_of(manifest, screen, &input.region);
    let Some(held) = region.and_then(|region| input.draft.last_group(region)) else { return InputBox::Absent };
    let cells: Vec<_> = screen.cells(held).collect();
    // A drawn cursor stands on the first letter of a hint.
    let is_hint =
        |at: usize| cells[at].1.faint || cells[at].1.inverse && cells.get(at + 1).is_some_and(|next| next.1.faint);
    let typed = (0..cells.len()).map(|at| if is_hint(at) || text::is_border(cells[at].0) { ' ' } else { cells[at].0 });
    match text::one_line(&typed.collect::<String>(), 200) {
        draft if draft.is_empty() || input.placeholder.iter().any(|hint| hint.is_match(&draft)) => InputBox::Empty,
        draft if input.suggestion.as_ref().is_some_and(|hint| is_suggestion(&cells) && hint.is_match(&draft)) => {
            InputBox::Empty
        }
        draft => InputBox::Draft(draft),
    }
}

fn is_suggestion(cells: &[(char, Look)]) -> bool {
    let mut letters = cells.iter().filter(|(c, _)| !c.is_whitespace()).map(|(_, look)| look).peekable();
    let has_cursor = letters.next().is_some_and(|first| first.highlighted || first.inverse);
    has_cursor && letters.peek().is_some() && letters.all(|look| look.coloured)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::Catalog;

    #[test]
    fn a_footer_is_no_draft_whatever_it_starts_with() {
        let catalog = Catalog::built_in();
        let read = |held: &str| {
            let screen = format!("──────────\n\n > {held}\n\n sandbox\n no sandbox  …");
            input_box(catalog.get("gemini").unwrap(), &Styled::parse(&screen))
        };
        assert_eq!(read("  Type your\n   message or\n   @path/to/file"), InputBox::Empty);
        assert_eq!(read("one\n\n   two"), InputBox::Draft("one two".into()));
    }

    #[test]
    fn a_coloured_suggestion_is_no_draft() {
        let (catalog, rule) = (Catalog::built_in(), "─".repeat(40));
        let read = |held: &str| {
            let held = held.replace('<', "\x1b[48;5;252m").replace('>', "\x1b[m").replace('~', "\x1b[38;5;103m");
            let screen = format!("{rule}\n\x1b[38;5;183m> \x1b[m{held}\x1b[m\n{rule}\n  ⏸ Ask permissions");
            input_box(catalog.get("qwen").unwrap(), &Styled::parse(&screen))
        };
        assert_eq!(read("<r>~un the tests"), InputBox::Empty);
        for (held, draft) in [("<m>y draft", "my draft"), ("mine< >", "mine"), ("<y>", "y"), ("~</>~help", "/help")] {
            assert_eq!(read(held), InputBox::Draft(draft.into()));
        }
    }
}
