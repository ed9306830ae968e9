//! Reads a command line as the agent's own parser does.

use std::iter::Peekable;
use std::slice::Iter;

use serde::Deserialize;

use super::Launch;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// `--name=value`, `-nVALUE` and `-abc`, as in commander, clap and argparse.
    #[default]
    Getopt,
    /// Also `--camelCase`, `--no-name` and `--switch false`. A value never starts with a dash.
    Yargs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// The next argument, unless that is a flag.
    Optional,
    One,
    Several,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Flag {
    /// As the manifest spells it.
    pub name: String,
    /// The flag and its values as they were written, but out of their cluster.
    pub words: Vec<String>,
    /// The value that is part of the first word.
    pub attached: Option<String>,
    /// As in `--no-yolo` and `--yolo=false`.
    pub is_off: bool,
    pub clarity: ParseCertainty,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ParseCertainty {
    Listed,
    /// It needs a value and has none, so it would take the next flag for one.
    Incomplete,
    /// The manifest does not list it, but it is plain where it ends.
    Unlisted,
    /// The manifest does not list it, and it may have a value or be followed by a prompt.
    Ambiguous,
}

#[derive(Debug, Default)]
pub(super) struct CommandLine {
    pub flags: Vec<Flag>,
    /// What belongs to no flag: subcommands, ids and prompts.
    pub words: Vec<String>,
    /// The first word, unless `--` came before it.
    pub subcommand: Option<String>,
}

pub(super) fn has(list: &[String], word: &str) -> bool {
    list.iter().any(|listed| listed == word)
}

impl Flag {
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.attached.iter().chain(&self.words[1..]).map(String::as_str)
    }

    /// The keys and strings within its values, as in `policy="never"`.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.values().flat_map(|value| value.split(['=', '"', '\''])).map(str::trim)
    }

    /// `list` has flags, pairs such as `--mode=auto`, and words that count within any flag's value.
    pub fn is_among(&self, list: &[String]) -> bool {
        let is_listed = |word: &str| list.iter().any(|listed| listed.eq_ignore_ascii_case(word));
        has(list, &self.name)
            || self
                .parts()
                .any(|part| !part.starts_with('-') && is_listed(part) || is_listed(&format!("{}={part}", self.name)))
    }
}

impl Launch {
    /// `None` for a flag that the manifest does not list.
    pub fn takes(&self, flag: &str) -> Option<Takes> {
        let tables = [
            (&self.values, Takes::One),
            (&self.lists, Takes::Several),
            (&self.optional, Takes::Optional),
            (&self.switches, Takes::Nothing),
            (&self.secrets, Takes::One),
            (&self.bypass, Takes::Nothing),
            (&self.selectors, Takes::Optional),
            (&self.once, Takes::Optional),
            (&self.unrepeatable, Takes::Optional),
        ];
        tables.into_iter().find(|(table, _)| has(table, flag)).map(|(_, takes)| takes)
    }

    pub(super) fn bypasses(&self, flag: &Flag) -> bool {
        !flag.is_off && flag.is_among(&self.bypass)
    }

    pub(super) fn parse(&self, args: &[String]) -> CommandLine {
        let (mut line, mut rest) = (CommandLine::default(), args.iter().peekable());
        while let Some(arg) = rest.next() {
            if arg == "--" {
                line.words.extend(rest.by_ref().cloned());
            } else if let Some(mut flags) = self.listed_in(arg) {
                if let Some(last) = flags.last_mut() {
                    self.take_values(last, &mut rest);
                }
                line.flags.extend(flags);
            } else if is_word(arg) || arg.split('=').next().is_some_and(|name| name.contains(char::is_whitespace)) {
                line.subcommand.get_or_insert_with(|| arg.clone());
                line.words.push(arg.clone());
            } else {
                line.flags.push(unlisted(arg, rest.peek().is_some_and(|next| is_word(next))));
            }
        }
        line
    }

    /// The flags in one argument. `None` unless the manifest lists them all.
    fn listed_in(&self, arg: &str) -> Option<Vec<Flag>> {
        let flag = |name: String, word: &str, attached: Option<&str>| Flag {
            name,
            words: vec![word.into()],
            attached: attached.map(String::from),
            is_off: false,
            clarity: ParseCertainty::Listed,
        };
        let letters = arg.strip_prefix('-').filter(|_| !is_word(arg))?;
        let (name, attached) = arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
        if let Some(name) = self.spelling(name) {
            return Some(vec![flag(name, arg, attached)]);
        }
        if letters.starts_with('-') {
            let negated = name.strip_prefix("--no-").filter(|_| self.syntax == Syntax::Yargs && attached.is_none())?;
            return Some(vec![Flag { is_off: true, ..flag(self.spelling(&format!("--{negated}"))?, arg, None) }]);
        }
        let mut cluster = Vec::new();
        for (at, letter) in letters.char_indices() {
            let (name, tail) = (format!("-{letter}"), &letters[at + letter.len_utf8()..]);
            if tail.is_empty() || self.takes(&name)? == Takes::Nothing && !tail.starts_with('=') {
                self.takes(&name)?;
                cluster.push(flag(name.clone(), &name, None));
                continue;
            }
            // To yargs, letters after a flag are more flags, and leave this one without its value.
            if self.syntax == Syntax::Yargs && tail.starts_with(char::is_alphabetic) {
                return None;
            }
            let word = format!("{name}{tail}");
            cluster.push(flag(name, &word, Some(tail.strip_prefix('=').unwrap_or(tail))));
            break;
        }
        Some(cluster)
    }

    /// The manifest's spelling of a flag.
    fn spelling(&self, name: &str) -> Option<String> {
        let mut spellings = vec![name.to_owned()];
        if let Some(long) = name.strip_prefix("--").filter(|_| self.syntax == Syntax::Yargs) {
            let dashed = |c: char| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase());
            spellings.extend([name.chars().flat_map(dashed).collect(), format!("-{long}")]);
        }
        spellings.into_iter().find(|spelling| self.takes(spelling).is_some())
    }

    fn take_values(&self, flag: &mut Flag, rest: &mut Peekable<Iter<'_, String>>) {
        let Some(takes) = self.takes(&flag.name).filter(|_| !flag.is_off) else { return };
        let is_yargs = self.syntax == Syntax::Yargs;
        let count = match takes {
            Takes::Several if is_yargs || flag.attached.is_none() => usize::MAX,
            _ => usize::from(flag.attached.is_none()),
        };
        let is_value = |arg: &&String| match takes {
            Takes::Nothing => is_yargs && ["true", "false"].contains(&arg.as_str()),
            Takes::One if !is_yargs => true,
            _ => is_word(arg),
        };
        flag.words.extend(std::iter::from_fn(|| rest.next_if(is_value)).take(count).cloned());
        flag.is_off = takes == Takes::Nothing && flag.values().eq(["false"]);
        if matches!(takes, Takes::One | Takes::Several) && flag.values().next().is_none() {
            flag.clarity = ParseCertainty::Incomplete;
        }
    }
}

fn is_word(arg: &str) -> bool {
    arg.strip_prefix('-').is_none_or(|rest| rest.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

fn unlisted(arg: &str, is_before_word: bool) -> Flag {
    // Anything after one letter may be a value, which may be a secret.
    let end = if arg.starts_with("--") { arg.find('=') } else { arg.char_indices().nth(2).map(|(at, _)| at) };
    let (name, tail) = arg.split_at(end.unwrap_or(arg.len()));
    let attached = tail.strip_prefix('=').map(String::from);
    let is_plain = attached.is_some() || tail.is_empty() && !is_before_word;
    Flag {
        name: if attached.is_some() || tail.is_empty() { name.into() } else { format!("{name}…") },
        words: vec![arg.into()],
        attached,
        is_off: false,
        clarity: if is_plain { ParseCertainty::Unlisted } else { ParseCertainty::Ambiguous },
    }
}
