//! Turns an answer into keys, one at a time. Each is given only once the screen shows what the last one did.

use zentry_wire::dialog::{Answer, Choice, DialogOption};
use zentry_wire::{Code, Error};

use super::Dialog;
use super::dialog::normalized;
use super::menu::{Cursor, Select};
use crate::text;

const UP: &str = "\x1b[A";
pub(super) const DOWN: &str = "\x1b[B";
const ENTER: &str = "\r";
const MAX_TEXT: usize = 4000;
/// More than any list needs. A cursor that skips an option would go to and fro for ever.
pub(super) const MAX_KEYS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Type this, and ask again.
    Type(String),
    /// Type this, which gives the answer.
    Finish(String),
    /// The screen does not show the last key yet.
    Wait,
    /// This is another dialog, or it does not follow the keys.
    Lost,
}

#[derive(Debug)]
pub struct Answering {
    first: Dialog,
    goal: Goal,
    field: Field,
    /// The screen's state when the last key was given.
    last: Option<Seen>,
    keys: usize,
    /// A reason that this dialog has no field for. It is to be sent as a prompt.
    pub follow_up: Option<String>,
}

#[derive(Debug)]
struct Seen {
    cursor: Option<Cursor>,
    options: Vec<DialogOption>,
    /// Only after a key for the text field. Otherwise a spinner would pass for a key's effect, and the key be repeated.
    text: Option<String>,
}

impl Seen {
    fn is_unchanged(&self, now: &Dialog) -> bool {
        (self.cursor, &self.options) == (now.options.cursor, &now.options.list)
            && self.text.as_ref().is_none_or(|text| *text == now.normalized())
    }
}

#[derive(Debug)]
enum Goal {
    Key(String),
    One(u32),
    Several(Vec<u32>),
}

/// How far the option that takes text has come.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Field {
    Unused,
    Closed(u32, String),
    Open(u32, String),
    Typed(u32),
}

fn refusal(code: Code, message: impl Into<String>) -> Error {
    Error::new(code, message)
}

impl Answering {
    /// Nothing needs to be typed to find that an answer does not fit.
    pub fn new(dialog: Dialog, answer: &Answer) -> Result<Self, Error> {
        if answer.reason.is_some() && answer.choice != Choice::Deny {
            return Err(refusal(Code::BadRequest, "a reason goes only with `deny`; for an option's text use --text"));
        }
        let field = dialog.options.list.iter().find(|option| option.takes_text).map(|option| option.number);
        let fits_field = |reason: &&String| dialog.menu.text_denies && field.is_some() && checked(reason).is_ok();
        let (numbers, text) = match (&answer.choice, answer.reason.as_ref().filter(fits_field)) {
            (Choice::Deny, Some(reason)) => (field.into_iter().collect(), Some(reason)),
            (Choice::Approve | Choice::Deny, _) => return Self::with_word(dialog, answer),
            // A label may be a number too, and the option that has that number comes first.
            (Choice::Number(number), _) => {
                let is_label =
                    |it: &&DialogOption| it.label == number.to_string() && numbered(&dialog, *number).is_err();
                (vec![dialog.options.list.iter().find(is_label).map_or(*number, |it| it.number)], answer.text.as_ref())
            }
            (Choice::Numbers(numbers), _) => (numbers.clone(), answer.text.as_ref()),
            (Choice::Label(label), _) => (vec![labelled(&dialog, label)?], answer.text.as_ref()),
        };
        let chosen: Vec<&DialogOption> = numbers.iter().map(|it| numbered(&dialog, *it)).collect::<Result<_, _>>()?;
        let field = match (chosen.iter().find(|option| option.takes_text), text) {
            (Some(option), Some(text)) => Field::Closed(option.number, checked(text)?),
            (Some(option), None) => {
                let message = format!("choice {} ({}) takes text; give it with --text", option.number, option.label);
                return Err(refusal(Code::BadRequest, message));
            }
            (None, Some(_)) => return Err(takes_no_text()),
            (None, None) => Field::Unused,
        };
        let goal = match (&chosen[..], dialog.options.multiple) {
            ([], _) => return Err(refusal(Code::BadRequest, "no choice was given; name one, or `deny`")),
            (_, true) => Goal::Several(numbers),
            ([option], false) => {
                let place = dialog.options.list.iter().position(|listed| listed == *option);
                let key = place.and_then(|place| dialog.options.keys.get(place));
                key.map_or(Goal::One(option.number), |key| Goal::Key(key.clone()))
            }
            _ => return Err(refusal(Code::BadRequest, "this question takes only one choice; name one")),
        };
        let is_out_of_reach = |option: &&DialogOption| match dialog.menu.select {
            Select::Cursor => dialog.options.cursor.is_none(),
            Select::Number => option.number > 9,
        };
        if !matches!(goal, Goal::Key(_)) && chosen.iter().any(is_out_of_reach) {
            return Err(refusal(
                Code::AnswerUnsupported,
                "no key is known to reach that choice; answer it in its pane",
            ));
        }
        if let Some(DialogOption { number, label, .. }) = chosen.iter().find(|it| it.lasting && !answer.yes) {
            let message = format!("choice {number} ({label}) may grant lasting rights; add --yes to choose it");
            return Err(refusal(Code::ConfirmationNeeded, message));
        }
        Ok(Self { first: dialog, goal, field, last: None, keys: 0, follow_up: None })
    }

    fn with_word(dialog: Dialog, answer: &Answer) -> Result<Self, Error> {
        if answer.text.is_some() {
            return Err(takes_no_text());
        }
        let Some(key) = dialog.key(&answer.choice).map(str::to_owned) else {
            let message = format!("no key is known to do that just once in this dialog; {}", remedy(&dialog));
            return Err(refusal(Code::AnswerUnsupported, message));
        };
        let follow_up = answer.reason.clone();
        Ok(Self { first: dialog, goal: Goal::Key(key), field: Field::Unused, last: None, keys: 0, follow_up })
    }

    /// Whether it takes more than one key, between which a person's typing would go astray.
    pub fn is_long(&self) -> bool {
        !matches!(self.goal, Goal::Key(_))
    }

    /// What to do, now that the screen shows `now`.
    pub fn step(&mut self, now: &Dialog) -> Step {
        if self.last.as_ref().is_some_and(|last| last.is_unchanged(now)) {
            return Step::Wait;
        }
        if !self.is_same(now) || self.keys >= MAX_KEYS {
            return Step::Lost;
        }
        let field = self.field.clone();
        let step = match &self.goal {
            Goal::Key(key) => Step::Finish(key.clone()),
            Goal::One(number) => self.choose(*number, now),
            Goal::Several(numbers) => self.tick(&numbers.clone(), now),
        };
        if step != Step::Wait {
            let text = (self.field != field).then(|| now.normalized());
            self.last = Some(Seen { cursor: now.options.cursor, options: now.options.list.clone(), text });
            self.keys += 1;
        }
        step
    }

    /// Ticks and typed text change a question's heading and its field, and a long list scrolls.
    fn is_same(&self, now: &Dialog) -> bool {
        if self.last.is_none() {
            return now.normalized() == self.first.normalized() && now.options.keys == self.first.options.keys;
        }
        let pairs = self.first.options.list.iter().filter(|option| !option.takes_text).filter_map(|before| {
            Some((before, now.options.list.iter().find(|option| option.number == before.number)?))
        });
        let mut pairs = pairs.peekable();
        let has_options = pairs.peek().is_some() || self.first.options.multiple && now.options.multiple;
        let letters = |dialog: &Dialog| text::letters(&normalized(&dialog.options.heading));
        let is_typing = matches!(self.field, Field::Open(..) | Field::Typed(_));
        has_options
            && pairs.all(|(before, now)| text::squash(&before.label) == text::squash(&now.label))
            && (now.options.has_heading(&self.first.options.heading)
                || is_typing && letters(now).starts_with(&letters(&self.first)))
    }

    fn choose(&mut self, number: u32, now: &Dialog) -> Step {
        match self.fill_field(now) {
            Some(step) => step,
            None if self.field != Field::Unused => Step::Finish(ENTER.into()),
            None => self.move_to(Cursor::On(number), now).unwrap_or_else(|| Step::Finish(self.press(number, ENTER))),
        }
    }

    fn tick(&mut self, numbers: &[u32], now: &Dialog) -> Step {
        // What is out of view is as it was last seen.
        for known in &mut self.first.options.list {
            known.checked = now.options.list.iter().find(|it| it.number == known.number).unwrap_or(known).checked;
        }
        let listed =
            if self.first.options.scrolls { self.first.options.list.clone() } else { now.options.list.clone() };
        let is_wrong = |option: &&DialogOption| option.checked != numbers.contains(&option.number);
        let typed_in = match self.field {
            Field::Closed(number, _) | Field::Open(number, _) | Field::Typed(number) => Some(number),
            Field::Unused => None,
        };
        let mut wrong = listed.iter().filter(is_wrong).map(|option| option.number);
        if let Some(number) = wrong.clone().find(|number| Some(*number) != typed_in) {
            return self.move_to(Cursor::On(number), now).unwrap_or_else(|| Step::Type(self.press(number, " ")));
        }
        if let Some(step) = self.fill_field(now) {
            return step;
        }
        // Only the field is left, which some agents tick as it is typed in and others at Enter.
        let menu = &self.first.menu;
        if wrong.next().is_some() && (menu.submit.is_some() || menu.submit_row.is_some()) {
            return Step::Type(ENTER.into());
        }
        let moved = menu.submit_row.as_ref().and_then(|_| self.move_to(Cursor::Submit, now));
        moved.unwrap_or_else(|| Step::Finish(menu.submit.as_deref().unwrap_or(ENTER).into()))
    }

    /// `None` once the text is in its field, or if there is none.
    fn fill_field(&mut self, now: &Dialog) -> Option<Step> {
        let (Field::Closed(number, text) | Field::Open(number, text)) = self.field.clone() else { return None };
        if matches!(self.field, Field::Closed(..)) {
            if let Some(step) = self.move_to(Cursor::On(number), now) {
                return Some(step);
            }
            if self.first.menu.text_opens {
                self.field = Field::Open(number, text);
                return Some(Step::Type(self.press(number, ENTER)));
            }
        }
        self.field = Field::Typed(number);
        Some(Step::Type(format!("\x1b[200~{text}\x1b[201~")))
    }

    /// `None` when the cursor is there, or need not be.
    fn move_to(&self, place: Cursor, now: &Dialog) -> Option<Step> {
        match now.options.cursor {
            _ if self.first.menu.select == Select::Number => None,
            None => Some(Step::Wait),
            Some(cursor) => (cursor != place).then(|| Step::Type(if cursor < place { DOWN } else { UP }.into())),
        }
    }

    fn press(&self, number: u32, at_cursor: &str) -> String {
        if self.first.menu.select == Select::Number { number.to_string() } else { at_cursor.into() }
    }
}

fn takes_no_text() -> Error {
    refusal(Code::BadRequest, "that choice takes no text; leave --text out, or use `deny --reason`")
}

fn remedy(dialog: &Dialog) -> String {
    let listed: Vec<String> =
        dialog.options.list.iter().map(|it| format!("{} ({})", it.number, text::one_line(&it.label, 40))).collect();
    if listed.is_empty() { "answer it in its pane".into() } else { format!("use --choice with {}", listed.join(", ")) }
}

fn no_such(dialog: &Dialog, choice: &str) -> Error {
    let message = format!("this dialog shows no choice `{}`; {}", text::one_line(choice, 60), remedy(dialog));
    refusal(Code::AnswerUnsupported, message)
}

fn numbered(dialog: &Dialog, number: u32) -> Result<&DialogOption, Error> {
    let found = dialog.options.list.iter().find(|option| option.number == number);
    found.ok_or_else(|| no_such(dialog, &number.to_string()))
}

fn labelled(dialog: &Dialog, label: &str) -> Result<u32, Error> {
    let wanted = text::squash(&text::composed(label));
    let mut found = dialog.options.list.iter().filter(|option| text::squash(&option.label) == wanted);
    match (found.next(), found.next()) {
        (Some(option), None) => Ok(option.number),
        (Some(_), Some(_)) => {
            Err(refusal(Code::BadRequest, format!("several choices have that label; {}", remedy(dialog))))
        }
        (None, _) => Err(no_such(dialog, label)),
    }
}

/// A field holds one line, and a control character could end the paste and press keys.
fn checked(text: &str) -> Result<String, Error> {
    let cause = match text.trim() {
        "" => "the text is empty; give some".into(),
        text if text.contains(char::is_control) => "the text must be one line with no control characters".into(),
        text if text.len() > MAX_TEXT => format!("the text is over {MAX_TEXT} bytes; put it in a file, and name that"),
        text => return Ok(text.into()),
    };
    Err(refusal(Code::BadRequest, cause))
}
