//! A manifest's `[[answer.menu]]`: one kind of dialog, and how its options are read from the screen.

use serde::Deserialize;
use zentry_wire::dialog::DialogOption;

use super::dialog::normalized;
use super::{Offer, Styled};
use crate::manifest::{Pattern, RegionName};
use crate::text;
use crate::user_file::list;

const MAX_OPTIONS: usize = 50;
const MAX_LABEL: usize = 300;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Menu {
    /// The whole question. By default that of `[answer]`.
    pub region: Option<RegionName>,
    /// Matches only in this kind of dialog.
    pub shown: Option<Pattern>,
    /// No option is above the start of its last match.
    pub from: Option<Pattern>,
    /// An option's first line, with the groups `label` and any of `number`, `selected`, `checked` and `unchecked`.
    pub option: Option<Pattern>,
    /// In place of `option`, for options that each have a key.
    #[serde(deserialize_with = "list")]
    pub buttons: Vec<Button>,
    pub select: Select,
    /// Matches while some options are out of view. Down must then lead from the last row to the first.
    pub scrolls: Option<Pattern>,
    /// The lines under an option describe it, and are not the rest of its label.
    pub described: bool,
    /// The options that grant nothing lasting.
    #[serde(deserialize_with = "list")]
    pub once: Vec<Pattern>,
    /// The option that is answered with text.
    pub text: Option<Pattern>,
    /// That option must be chosen before it takes text.
    pub text_opens: bool,
    /// That option refuses, and its text is the reason.
    pub text_denies: bool,
    /// Where several options may be chosen, the row below them that ends the question. It has the group `selected`.
    pub submit_row: Option<Pattern>,
    /// The key that ends such a question, if it is not Enter.
    pub submit: Option<String>,
    /// The key that declines.
    pub deny: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Select {
    /// Move the cursor there, and press Enter.
    #[default]
    Cursor,
    /// Press its number.
    Number,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Button {
    pub label: String,
    /// As in an [`Offer`].
    pub shown: Pattern,
    #[serde(default)]
    pub highlighted: bool,
    pub key: String,
}

/// A menu as it stands on the screen.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    pub list: Vec<DialogOption>,
    pub multiple: bool,
    /// Some are out of view.
    pub scrolls: bool,
    pub(super) cursor: Option<Cursor>,
    /// The question above the options.
    pub(super) heading: String,
    /// For buttons, the key of each in the list.
    pub(super) keys: Vec<String>,
}

impl Options {
    /// As a list scrolls its height changes, which can push the top of its heading out of the pane.
    pub(super) fn has_heading(&self, other: &str) -> bool {
        let [own, other] = [self.heading.as_str(), other].map(|heading| text::letters(&normalized(heading)));
        own == other || self.scrolls && (own.ends_with(&other) || other.ends_with(&own))
    }

    /// The agent adds its own field below the model's options, which may be worded alike.
    pub(super) fn keep_last_field(&mut self) {
        let field = self.list.iter().rposition(|option| option.takes_text);
        self.list[..field.unwrap_or(0)].iter_mut().for_each(|option| option.takes_text = false);
    }
}

/// In the order of the rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cursor {
    On(u32),
    Submit,
}

/// A blank line ends an option, and so does a hint such as "enter to confirm".
fn is_option_text(line: &&str) -> bool {
    !line.is_empty()
        && !["enter to ", "esc to ", "shift+tab to "].iter().any(|hint| line.trim_start().starts_with(hint))
}

/// An option's first line.
struct Row<'a> {
    line: usize,
    number: Option<u32>,
    label: &'a str,
    has_cursor: bool,
    checked: Option<bool>,
}

impl Menu {
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let single =
            [&self.shown, &self.from, &self.option, &self.text, &self.submit_row, &self.scrolls].into_iter().flatten();
        single.chain(&self.once).chain(self.buttons.iter().map(|button| &button.shown))
    }

    /// What is wrong with it, once its patterns are known to compile.
    pub fn fault(&self) -> Option<&'static str> {
        let lacks = |pattern: &Pattern, group: &str| {
            pattern.compiled().is_ok_and(|regex| !regex.capture_names().any(|name| name == Some(group)))
        };
        match &self.option {
            None if self.buttons.is_empty() => Some("this menu has no options; add `option` or `buttons`"),
            Some(_) if !self.buttons.is_empty() => Some("this menu has both `option` and `buttons`; remove one"),
            Some(option) if lacks(option, "label") => Some("`option` has no label; put (?<label> and ) around it"),
            Some(option) if self.select == Select::Cursor && lacks(option, "selected") => {
                Some("`option` has no cursor; put (?<selected> and ) around it, or set select = \"number\"")
            }
            _ if self.submit_row.as_ref().is_some_and(|row| lacks(row, "selected")) => {
                Some("`submit_row` has no cursor; put (?<selected> and ) around it")
            }
            _ => None,
        }
    }

    /// `None` unless `region`, a slice of the screen's text, shows this menu.
    pub(super) fn read(&self, screen: &Styled, region: &str) -> Option<Options> {
        if self.shown.as_ref().is_some_and(|shown| !shown.is_match(region)) {
            return None;
        }
        let options = match &self.option {
            Some(option) => self.read_list(option, region)?,
            None => self.read_buttons(screen, region),
        };
        Some(options).filter(|options| (1..=MAX_OPTIONS).contains(&options.list.len()))
    }

    /// A button keeps its number when one before it is not offered.
    fn read_buttons(&self, screen: &Styled, region: &str) -> Options {
        let offered = (1..)
            .zip(&self.buttons)
            .filter(|(_, button)| Offer::is_shown(&button.shown, button.highlighted, screen, region));
        let (list, keys) =
            offered.map(|(number, button)| (self.describe(number, &button.label, ""), button.key.clone())).unzip();
        Options { list, keys, heading: region.into(), ..Options::default() }
    }

    fn read_list(&self, option: &Pattern, region: &str) -> Option<Options> {
        let start = self.from.as_ref().map_or(Some(0), |from| Some(from.last_match(region)?.start))?;
        let lines: Vec<String> = region[start..].lines().map(without_frame).collect();
        let rows = last_list(lines.iter().enumerate().filter_map(|(line, text)| Row::read(option, line, text)));
        let (first, last) = (rows.first()?.line, rows.last()?.line);
        let submit = self.submit_row.as_ref().and_then(|row| {
            let regex = row.compiled().ok()?;
            (last + 1..lines.len())
                .find_map(|line| Some((line, regex.captures(&lines[line])?.name("selected").is_some())))
        });
        let ends = rows.iter().skip(1).map(|row| row.line).chain([submit.map_or(lines.len(), |(line, _)| line)]);
        let mut options = Options { multiple: rows.iter().any(|row| row.checked.is_some()), ..Options::default() };
        let mut cursors: Vec<Cursor> = submit.iter().filter(|(_, is_on)| *is_on).map(|_| Cursor::Submit).collect();
        for ((position, row), end) in (1..).zip(&rows).zip(ends) {
            let below = lines[row.line + 1..end].iter().map(String::as_str).take_while(is_option_text);
            let below = below.collect::<Vec<_>>().join(" ");
            // Two spaces set a description off from its label.
            let (label, description) = match row.label.split_once("  ") {
                Some((label, beside)) => (label.into(), format!("{beside} {below}")),
                None if self.described => (row.label.into(), below),
                None => (format!("{} {below}", row.label), String::new()),
            };
            let number = row.number.unwrap_or(position);
            let checked = row.checked == Some(true);
            options.list.push(DialogOption { checked, ..self.describe(number, &label, &description) });
            cursors.extend(row.has_cursor.then_some(Cursor::On(number)));
        }
        options.cursor = cursors.first().copied().filter(|_| cursors.len() == 1);
        options.heading = format!("{}{}", &region[..start], lines[..first].join("\n"));
        options.scrolls = self.scrolls.as_ref().is_some_and(|scrolls| scrolls.is_match(region));
        options.keep_last_field();
        Some(options)
    }

    fn describe(&self, number: u32, label: &str, description: &str) -> DialogOption {
        let whole = text::one_line(&format!("{label} {description}"), usize::MAX);
        DialogOption {
            number,
            label: text::one_line(label, MAX_LABEL),
            description: Some(text::one_line(description, MAX_LABEL)).filter(|text| !text.is_empty()),
            lasting: !self.once.iter().any(|once| once.is_match(&whole)),
            takes_text: self.text.as_ref().is_some_and(|text| text.is_match(&whole)),
            checked: false,
        }
    }
}

impl<'a> Row<'a> {
    fn read(option: &Pattern, line: usize, text: &'a str) -> Option<Self> {
        let groups = option.compiled().ok()?.captures(text)?;
        let has = |name| groups.name(name).is_some();
        Some(Self {
            line,
            // A line whose number cannot be read would otherwise take that of another option.
            number: groups.name("number").map(|number| number.as_str().parse()).transpose().ok()?,
            label: groups.name("label")?.as_str(),
            has_cursor: has("selected"),
            checked: (has("checked") || has("unchecked")).then(|| has("checked")),
        })
    }
}

/// The rows that count up to the last one. A plan or a command above them may hold a numbered list of its own.
fn last_list<'a>(rows: impl DoubleEndedIterator<Item = Row<'a>>) -> Vec<Row<'a>> {
    let mut list: Vec<Row> = Vec::new();
    for row in rows.rev() {
        match (row.number, list.last().and_then(|below| below.number)) {
            (Some(number), Some(below)) if number.checked_add(1) != Some(below) => break,
            _ => list.push(row),
        }
    }
    list.reverse();
    list
}

/// With spaces for the border on the left, and without that on the right or a scroll bar.
fn without_frame(line: &str) -> String {
    let line = line.trim_end_matches(|c| text::is_border(c) || matches!(c, ' ' | '█' | '▄' | '▀' | '▲' | '▼'));
    let is_framed = line.trim_start().starts_with(text::is_border);
    let line = if is_framed { line.replacen(text::is_border, " ", 1) } else { line.into() };
    if line.chars().all(|c| c == ' ' || ('\u{2500}'..='\u{257f}').contains(&c)) { String::new() } else { line }
}
