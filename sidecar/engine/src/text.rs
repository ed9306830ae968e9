//! Outside text, made safe to show and easy to compare.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Text that was read from a file or a pipe.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    /// Some bytes were no text, and U+FFFD stands for them.
    pub is_damaged: bool,
}

/// UTF-8, unless a byte order mark says otherwise. The mark is no part of the text.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    Decoded { text, is_damaged }
}

/// Characters that would let text steer a terminal or reorder what is around it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// One line of at most `limit` characters, with single spaces and no control characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_unsafe(c)).filter(|word| !word.is_empty());
    let mut chars = words.flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// In Unicode's composed form, in which screens and rules are compared.
pub fn composed(text: &str) -> Cow<'_, str> {
    // Most of a screen is Latin letters, box drawing and symbols, none of which can change.
    let others = text.chars().filter(|c| !matches!(c, ..'\u{300}' | '\u{2500}'..'\u{2900}'));
    if is_nfc_quick(others) == IsNormalized::Yes { text.into() } else { text.nfc().collect::<String>().into() }
}

/// A window title, as rules see it.
pub fn title(text: &str) -> String {
    one_line(&composed(text), 300)
}

/// A path or a name, whose spaces are part of it.
pub fn path(text: &str) -> String {
    text.replace(is_unsafe, "\u{fffd}")
}

/// Text of several lines, whose tabs and line ends are part of it.
pub fn prose(text: &str) -> String {
    text.chars().filter(|c| matches!(c, '\n' | '\t') || !is_unsafe(*c)).collect()
}

/// A composed screen with no control characters, trailing spaces or trailing blank lines.
pub fn screen(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for line in composed(text.trim_end()).lines() {
        let safe = line.trim_end().chars().filter(|c| !is_unsafe(*c));
        clean.extend(safe.map(|c| if c == '\u{a0}' { ' ' } else { c }));
        clean.push('\n');
    }
    clean.pop();
    clean
}

pub fn is_border(c: char) -> bool {
    matches!(c, '│' | '┃' | '║')
}

/// Lower case with no white space or borders, so that wrapping does not change it.
pub fn squash(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !is_border(*c)).flat_map(char::to_lowercase).collect()
}

/// Only the letters and digits, in lower case, so that neither wrapping nor rendered markup changes them.
pub fn letters(text: &str) -> String {
    composed(text).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The option closest to a mistyped word, if any is close.
pub fn nearest<'a>(word: &str, options: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = options.into_iter().map(|option| (strsim::jaro_winkler(word, option), option));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, option)| option)
}

/// What a program that has just ended said of it. The screen's last line is the shell's prompt, and a hint may follow
/// the error.
pub fn last_words(screen: &str) -> String {
    let lines: Vec<&str> = screen.lines().rev().filter(|line| !line.trim().is_empty()).skip(1).take(8).collect();
    let error = lines.iter().find(|line| line.trim_start().to_lowercase().starts_with("error"));
    title(error.or(lines.first()).unwrap_or(&""))
}

pub fn file_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("/")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Catalog, Source, Verdict};
    use crate::rules;

    #[test]
    fn composed_and_decomposed_text_match_each_other_in_rules_and_on_screen() {
        let spellings = ["café 한", "cafe\u{301} \u{1112}\u{1161}\u{11ab}"];
        for (written, drawn) in spellings.into_iter().flat_map(|written| spellings.map(|drawn| (written, drawn))) {
            for (region, key) in [("screen", "any"), ("screen", "regex"), ("title", "any"), ("title", "regex")] {
                let rule = format!("rule = [{{ state = 'blocked', region = '{region}', {key} = '{written}' }}]");
                let bytes = format!("agent = 'bot'\nidentity = {{ distinct = 'bot' }}\n{rule}").into();
                let catalog = Catalog::only(&[Source { name: "bot.toml".into(), bytes }]);
                let verdict =
                    |shown| rules::read(catalog.get("bot").unwrap(), &title(shown), &screen(shown), None).verdict;
                assert_eq!([drawn, "cafe 한"].map(verdict), [Verdict::Blocked, Verdict::Idle], "{rule} on {drawn:?}");
            }
        }
    }

    #[test]
    fn a_line_cannot_steer_the_terminal() {
        assert_eq!(one_line(" a\x1b[31m\u{9b}b\n\u{202e}c\x07 ", 99), "a [31m b c");
        assert_eq!(one_line("abcdef", 4), "abc…");
        assert_eq!(one_line("abcd", 4), "abcd");
    }

    #[test]
    fn a_screen_keeps_its_lines_and_indents() {
        assert_eq!(screen("\n a\u{a0}b  \r\n\x1bc\n\n \n"), "\n a b\nc");
    }

    #[test]
    fn wrapping_does_not_change_squashed_text() {
        assert_eq!(squash("│ Esc to   │\n│ can\ncel │"), squash("esc to cancel"));
    }

    #[test]
    fn an_error_is_preferred_to_the_hint_after_it() {
        let screen = "$ claude --nope\nerror: unknown option '--nope'\n(Did you mean --name?)\n\n$\n";
        assert_eq!(last_words(screen), "error: unknown option '--nope'");
        assert_eq!(last_words("$ amp\namp: command not found\n$"), "amp: command not found");
    }
}
