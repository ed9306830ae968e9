//! Tells a person's words from what agents and editors put before them.

/// Blocks that programs write. A tag that is not listed may be the person's own.
const BLOCKS: &[&str] = &[
    "attached_files",
    "browser_instruction",
    "context",
    "current_datetime",
    "editor_context",
    "editor_selection",
    "environment_context",
    "file",
    "git-context",
    "git_status",
    "hook_context",
    "image",
    "reminder",
    "session-start-hook",
    "session_context",
    "state_snapshot",
    "system",
    "task-notification",
    "user-prompt-submit-hook",
    "user_info",
    "user_instructions",
];
const BLOCK_FAMILIES: &[&str] = &["bash-", "ide-", "ide_", "local-command-", "system-", "system_"];

/// Blocks whose content is the person's.
const WRAPPERS: &[&str] = &["pasted_content", "user_query"];

/// How texts begin that a program wrote whole.
const NOTES: &[&str] = &[
    "# AGENTS.md instructions for ",
    "Caveat: The messages below were generated",
    "Here is a summary of changes in the user's ",
    "Here is the user's current editor context",
    "Here is the user's editor context",
    "I ran the following shell command:\n```",
    "System: Please continue.",
    "[Function Response:",
    "[Request interrupted",
];

/// How texts begin that give the person's words last, under a heading.
const PREAMBLES: &[&str] = &[
    "# Context from my IDE setup:",
    "# Diff comments:",
    "# Files mentioned by the user:",
    "# In app browser:",
    "# Review findings:",
    "# Selected text:",
];
const REQUEST_HEADING: &str = "## My request";

/// What follows this is the files that the prompt names.
const ATTACHMENTS: &str = "--- Content from referenced files ---";

/// What the person typed, or nothing. Not safe to show.
pub fn words(text: &str) -> String {
    let mut rest = text.trim_start();
    while let Some(block) = Block::at_start_of(rest) {
        match block.name {
            "command-name" | "command-message" => return command(rest),
            "skill" => {
                let skill = block.attribute("name").map(|name| format!("/skill:{name}"));
                return format!("{} {}", skill.unwrap_or_default(), block.after).trim().into();
            }
            name if WRAPPERS.contains(&name) => return format!("{} {}", block.content, block.after).trim().into(),
            name if BLOCKS.contains(&name) || BLOCK_FAMILIES.iter().any(|start| name.starts_with(start)) => {
                // People also write these tags, but without the attributes.
                if matches!(name, "context" | "file") && block.attributes.is_empty() {
                    break;
                }
                // They also speak of tags that are ordinary words, and do not close them.
                if !name.contains(['-', '_']) && block.is_open && !block.content.is_empty() && !rest.ends_with('…') {
                    break;
                }
                rest = block.after;
            }
            _ => break,
        }
    }
    if PREAMBLES.iter().any(|start| rest.starts_with(start)) {
        let request = rest.rsplit_once(REQUEST_HEADING).and_then(|(_, request)| request.split_once(':'));
        rest = request.map_or("", |(_, request)| request);
    }
    let is_note = rest == "</image>" || NOTES.iter().any(|start| rest.starts_with(start));
    if is_note { String::new() } else { rest.split(ATTACHMENTS).next().unwrap_or(rest).trim().into() }
}

/// The text of the first element of this name.
pub(super) fn tag<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0.trim())
}

fn command(text: &str) -> String {
    let [name, arguments] = ["command-name", "command-args"].map(|name| tag(text, name).unwrap_or_default());
    format!("{name} {arguments}").trim().into()
}

struct Block<'a> {
    name: &'a str,
    attributes: &'a str,
    content: &'a str,
    after: &'a str,
    is_open: bool,
}

impl<'a> Block<'a> {
    /// One that is never closed runs to the end, as in a title that was cut short.
    fn at_start_of(text: &'a str) -> Option<Self> {
        let (opening, rest) = text.strip_prefix('<')?.split_once('>')?;
        let (name, attributes) = opening.split_once(' ').unwrap_or((opening, ""));
        let closed = rest.split_once(&format!("</{name}"));
        let is_open = closed.is_none() && !opening.ends_with('/');
        let (content, after) = match closed {
            _ if opening.ends_with('/') => ("", rest),
            Some((content, closing)) => (content, closing.split_once('>').map_or("", |(_, after)| after)),
            None => (rest, ""),
        };
        Some(Self { name, attributes, content: content.trim(), after: after.trim_start(), is_open })
    }

    fn attribute(&self, name: &str) -> Option<&'a str> {
        Some(self.attributes.split_once(&format!("{name}=\""))?.1.split_once('"')?.0)
    }
}

#[cfg(test)]
mod tests {
    use super::words;

    #[test]
    fn what_a_program_put_first_is_left_out() {
        for (text, typed) in [
            ("<ide_selection>a <b>c</b></ide_selection>\n<system-reminder>d</system-reminder> Fix it", "Fix it"),
            ("# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nFix: it\n", "Fix: it"),
            ("# Files mentioned by the user:\n\n## a: /a\n\n## My request:\nFix it", "Fix it"),
            ("<file name=\"/a\">\nb\n</file>\nFix it", "Fix it"),
            ("<user_info>a</user_info>\n<user_query>\nFix it\n</user_query>", "Fix it"),
            ("<skill name=\"review\" location=\"/a\">\nb\n</skill>\n\nthe cart", "/skill:review the cart"),
            ("<command-message>a</command-message><command-name>/fix</command-name>", "/fix"),
            ("<command-name>/fix</command-name><command-args><b>it</b></command-args>", "/fix <b>it</b>"),
            ("<pasted_content id=\"1\">a trace</pasted_content id=\"1\"> Why?", "a trace Why?"),
            ("<image name=[Image #1]>", ""),
            ("<ide_opened_file>The user opened the fi…", ""),
            ("# Context from my IDE setup: ## Active fi…", ""),
            ("Here is the user's editor context as a JSON object.", ""),
        ] {
            assert_eq!(words(text), typed);
        }
    }

    #[test]
    fn a_persons_own_markup_stays() {
        let tags =
            ["<div>a</div> is red", "<context>a</context> Fix it", "<system> shows twice", "<image src=a> is blank"];
        for text in tags.into_iter().chain(["<3 a > b", "# Plan", "Drop <system>"]) {
            assert_eq!(words(text), text);
        }
    }
}
