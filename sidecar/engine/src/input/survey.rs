//! Lists the options that an agent has scrolled out of view, by moving its cursor once around them.

use std::collections::BTreeMap;

use zentry_wire::dialog::DialogOption;

use super::answering::{DOWN, MAX_KEYS};
use super::menu::Cursor;
use super::{Dialog, Step};

#[derive(Debug)]
pub struct Survey {
    start: Cursor,
    /// Where the cursor was when the last key was given.
    left: Option<Cursor>,
    heading: String,
    found: BTreeMap<u32, DialogOption>,
    keys: usize,
}

impl Survey {
    /// `None` if all are in view, or there is no cursor to move.
    pub fn of(dialog: &Dialog) -> Option<Self> {
        let start = dialog.options.cursor.filter(|_| dialog.options.scrolls)?;
        Some(Self { start, left: None, heading: dialog.options.heading.clone(), found: BTreeMap::new(), keys: 0 })
    }

    /// Once the cursor is back it gives `now` every option, and finishes with no key.
    pub fn step(&mut self, now: &mut Dialog) -> Step {
        if now.options.cursor.is_none() || now.options.cursor == self.left {
            return Step::Wait;
        }
        if !now.options.has_heading(&self.heading) || self.keys >= MAX_KEYS {
            return Step::Lost;
        }
        self.found.extend(now.options.list.iter().map(|option| (option.number, option.clone())));
        if self.left.is_none() || now.options.cursor != Some(self.start) {
            (self.left, self.keys) = (now.options.cursor, self.keys + 1);
            return Step::Type(DOWN.into());
        }
        now.options.list = std::mem::take(&mut self.found).into_values().collect();
        now.options.keep_last_field();
        Step::Finish(String::new())
    }
}

#[cfg(test)]
mod tests {
    use zentry_wire::dialog::{Answer, Choice};

    use super::*;
    use crate::input::{Answering, Styled};
    use crate::manifest::Catalog;

    /// Gemini's list of five options and a last row, of which it shows three.
    #[derive(Default)]
    struct List {
        cursor: usize,
        top: usize,
        ticked: [bool; 5],
    }

    impl List {
        fn press(&mut self, key: &str) {
            match key {
                DOWN => self.cursor = (self.cursor + 1) % 6,
                " " => self.ticked[self.cursor] ^= true,
                _ => self.cursor -= 1,
            }
            self.top = self.top.clamp(self.cursor.saturating_sub(2), self.cursor);
        }

        fn read(&self, catalog: &Catalog) -> Dialog {
            let row = |at: usize| {
                let cursor = if at == self.cursor { '●' } else { ' ' };
                match self.ticked.get(at) {
                    Some(on) => format!("│ {cursor} {}. [{}] Option {at} │\n", at + 1, if *on { 'x' } else { ' ' }),
                    None => format!("│ {cursor}  Done │\n"),
                }
            };
            let rows: String = (self.top..self.top + 3).map(row).collect();
            let top = if self.top == 0 { "" } else { "╭───╮\n│ Answer Questions │\n" };
            let screen = format!("{top}│ Which? │\n│ ▲ │\n{rows}│ ▼ │\n│ Enter to select · Esc │\n╰───╯");
            Dialog::read(catalog.get("gemini").unwrap(), &Styled::parse(&screen))
        }
    }

    #[test]
    fn options_out_of_view_are_found_ticked_and_unticked() {
        let (catalog, mut list) =
            (Catalog::built_in(), List { ticked: [false, false, false, true, false], ..List::default() });
        let mut dialog = list.read(&catalog);
        let mut survey = Survey::of(&dialog).unwrap();
        while let Step::Type(key) = survey.step(&mut dialog) {
            list.press(&key);
            dialog = list.read(&catalog);
        }
        assert_eq!((dialog.options.list.len(), list.cursor), (5, 0));
        let mut keys = Answering::new(dialog, &Answer::new(String::new(), Choice::Numbers(vec![1, 5]), None)).unwrap();
        while let Step::Type(key) = keys.step(&list.read(&catalog)) {
            list.press(&key);
        }
        assert_eq!((list.ticked, list.cursor), ([true, false, false, false, true], 5));
    }
}
