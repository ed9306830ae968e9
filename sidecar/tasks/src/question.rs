//! Tells whether a command that has gone quiet is asking something.

/// It must fit in the progress file.
const LONGEST: usize = 120;
/// A label such as `Building:` is a question only with one of these.
const ASKING_WORDS: [&str; 13] = [
    "password",
    "passphrase",
    "pin",
    "username",
    "login",
    "name",
    "email",
    "token",
    "code",
    "enter",
    "choose",
    "choice",
    "select",
];
/// These end like the verb in `Generating code:`.
const KINDS_OF_CODE: [&str; 5] = ["pairing", "billing", "booking", "routing", "tracking"];

/// Where the cursor is, after the last line with any text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cursor {
    OnIt,
    Below,
}

pub fn on_screen(screen: &str, cursor: Cursor) -> Option<String> {
    let line = screen.trim_end().lines().next_back()?.trim();
    asks(&line.to_lowercase(), cursor)
        .then(|| line[line.ceil_char_boundary(line.len().saturating_sub(LONGEST))..].into())
}

/// A line that has been ended may be any output, so it counts only if it names the keys to press.
fn asks(line: &str, cursor: Cursor) -> bool {
    let bare = line.trim_end_matches([' ', ':', '?', '>', '.']);
    let choices = bare.strip_suffix([']', ')']).and_then(|rest| Some(&rest[rest.find(['[', '('])?..]));
    let offers_yes_or_no =
        choices.is_some_and(|choices| ["y/n", "yes/no", "y,n"].iter().any(|it| choices.contains(it)));
    let waits_for_key =
        line.contains("press ") && ["to continue", "to confirm", "any key"].iter().any(|it| line.contains(it));
    let is_label = || {
        // A default may follow it, as in `name: (shop)`.
        let label = line.strip_suffix(':').or_else(|| Some(line.strip_suffix(')')?.rsplit_once(": (")?.0));
        let words: Vec<&str> = label.unwrap_or_default().split(|c: char| !c.is_alphanumeric()).collect();
        let is_progress =
            |word: &str| word == "code" && words[0].ends_with("ing") && !KINDS_OF_CODE.contains(&words[0]);
        words.iter().any(|word| ASKING_WORDS.contains(word) && !is_progress(word))
    };
    // The question mark in an address has no space after it.
    let has_question = ["? ", "?[", "?("].iter().any(|mark| line.contains(mark));
    let is_question =
        line.ends_with('?') || line.starts_with("? ") || has_question && (choices.is_some() || line.ends_with(':'));
    offers_yes_or_no
        || waits_for_key
        || cursor == Cursor::OnIt && (is_question || is_label() || line.starts_with("press enter"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_are_questions_and_pauses_are_not() {
        let is_asked =
            |line: &str, cursor| on_screen(&format!("earlier\n{line} \n\n"), cursor).as_deref() == Some(line);
        for line in [
            "Continue? [y/N]",
            "Proceed (Y/n)?",
            "Are you sure you want to continue connecting (yes/no/[fingerprint])?",
            "(1/2) Stage this hunk [y,n,q,a,d,e,?]?",
            "Press any key to continue...",
        ] {
            assert!(is_asked(line, Cursor::OnIt) && is_asked(line, Cursor::Below), "{line}");
        }
        for line in [
            "[sudo] password for ann:",
            "rm: remove regular file 'a'?",
            "Ok to proceed? (y)",
            "? Project name ›",
            "package name: (shop)",
            "Existing password:",
            "Billing email:",
            "Verification code:",
            "Pairing code:",
            "replace a.txt? [y]es, [n]o, [r]ename:",
            "Press ENTER to open in the browser...",
        ] {
            assert!(is_asked(line, Cursor::OnIt) && !is_asked(line, Cursor::Below), "{line}");
        }
        for line in [
            "Building:",
            "Continue? [y/N] y",
            "Compiling shop (bin)",
            ">>>",
            "$",
            "press h + enter to show help",
            "Generating code:",
            "Downloading https://example.com/a?b=1 (3 MB)",
        ] {
            assert!(!is_asked(line, Cursor::OnIt), "{line}");
        }
        assert!(on_screen(&format!("{}?", "é".repeat(500)), Cursor::OnIt).unwrap().len() <= LONGEST);
    }
}
