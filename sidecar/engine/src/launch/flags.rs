//! Sorts a command line into what a later launch keeps, and what it must not repeat.

use super::Launch;

const SECRET_WORDS: [&str; 10] =
    ["key", "apikey", "token", "secret", "password", "passwd", "authorization", "bearer", "credentials", "sk"];

#[derive(Debug, Default, PartialEq)]
pub struct Sorted {
    /// Each flag with its values.
    pub kept: Vec<Vec<String>>,
    /// Flags that the manifest does not know, followed by a word that may be their value or a prompt.
    pub unclear: Vec<String>,
    /// It was started on an earlier conversation.
    pub selects: bool,
}

fn has(list: &[String], word: &str) -> bool {
    list.iter().any(|listed| listed == word)
}

impl Launch {
    fn knows(&self, flag: &str) -> bool {
        [&self.switches, &self.values, &self.lists, &self.selectors, &self.once, &self.bypass]
            .iter()
            .any(|list| has(list, flag))
    }

    /// The flag in `--model=m` or `-mm`, and whether its value is attached.
    pub(super) fn flag_in<'a>(&self, arg: &'a str) -> (&'a str, bool) {
        let short = arg.get(..2).filter(|short| !self.knows(arg) && self.knows(short) && !has(&self.switches, short));
        short.or_else(|| Some(arg.split_once('=')?.0)).map_or((arg, false), |flag| (flag, true))
    }

    /// The flags among these arguments that a later launch would keep.
    pub fn lasting_flags(&self, args: &[String]) -> Vec<Vec<String>> {
        self.sort(args).kept
    }

    /// A word that belongs to no flag is a prompt, a subcommand or an id, and is never kept.
    pub(super) fn sort(&self, args: &[String]) -> Sorted {
        let mut sorted = Sorted::default();
        let mut args = args.iter().take_while(|arg| *arg != "--").peekable();
        let is_word = |arg: &&String| !arg.starts_with('-');
        while let Some(arg) = args.next() {
            let (flag, attached) = self.flag_in(arg);
            let selects = has(&self.selectors, flag);
            sorted.selects |= selects;
            let mut group = vec![arg.clone()];
            if is_word(&arg) || flag.contains(char::is_whitespace) {
                continue;
            } else if !attached && has(&self.values, flag) {
                group.extend(args.next().cloned());
            } else if !attached && has(&self.lists, flag) {
                group.extend(std::iter::from_fn(|| args.next_if(is_word)).cloned());
            } else if !attached && !self.knows(flag) && args.peek().is_some_and(is_word) {
                sorted.unclear.push(flag.into());
                continue;
            }
            if !selects && !has(&self.once, flag) {
                sorted.kept.push(group);
            }
        }
        sorted
    }

    /// `bypass` lists flags, and the values that make a flag one.
    pub(super) fn bypasses(&self, group: &[String]) -> bool {
        let mut words = group.iter().flat_map(|arg| arg.split(['=', '"', '\'']));
        words.any(|word| {
            let attached = word.strip_prefix('-').and_then(|rest| rest.get(1..));
            has(&self.bypass, word) || attached.is_some_and(|value| has(&self.bypass, value))
        })
    }
}

/// Errs on the side of yes: inline JSON and addresses with a user count too.
pub fn may_hold_secret(arg: &str) -> bool {
    let is_path = arg.starts_with('/');
    let named = |word: &str| SECRET_WORDS.iter().any(|secret| secret.eq_ignore_ascii_case(word));
    let with_user = arg.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
    !is_path && (with_user || arg.contains('{') || arg.split(|c: char| !c.is_ascii_alphanumeric()).any(named))
}
