//! Puts `zentry status-line` in a pipe before the command that draws an agent's status line.
//!
//! The user's command stays in the settings as it was written, so that taking the rest away restores it to the byte.

use jsonc_parser::ast::{Object, StringLit};
use jsonc_parser::common::Ranged;
use serde::Serialize;
use zentry_engine::user_file::Fault;

use super::command;
use super::format::{Format, Presence};
use super::json_groups::{ROOT, member, root, with_root, without_root, wrong_type};
use super::jsonc::{Container, Document};
use super::receipt::Receipt;

/// The user's command may be empty, or end in a comment.
const BEFORE_OWN: &str = " | ( :\n";
const AFTER_OWN: &str = "\n)";
const WITHOUT_OWN: &str = " >/dev/null";

pub struct StatusLine<'a> {
    pub agent: &'a str,
    pub key: &'a str,
}

#[derive(Serialize)]
struct Setting {
    r#type: &'static str,
    command: String,
}

impl Format for StatusLine<'_> {
    fn presence(&self, text: &str) -> Result<Presence, Fault> {
        let document = Document::parse(text)?;
        let is_ours = self.command(&document)?.is_some_and(|it| it.value.starts_with(&command::tap(self.agent)));
        Ok(if is_ours { Presence::Current } else { Presence::Absent })
    }

    fn add(&self, text: &str, receipt: &mut Receipt) -> Result<String, Fault> {
        let (document, tap) = (Document::parse(text)?, command::tap(self.agent));
        let Some(root) = root(&document)? else {
            receipt.blank = Some(text.len());
            return self.add(&with_root(text), receipt);
        };
        if let Some(own) = self.command(&document)? {
            let (start, end) = (own.start() + 1, own.end() - 1);
            let (before, after) = (escaped(&(tap + BEFORE_OWN)), escaped(AFTER_OWN));
            return Ok(format!("{}{before}{}{after}{}", &text[..start], &text[start..end], &text[end..]));
        }
        if let Some(other) = member(&document, root, self.key)? {
            return Err(wrong_type(
                &document,
                other,
                &format!("`{}`", self.key),
                r#"{"type": "command", "command": "…"}"#,
            ));
        }
        let root = Container::from(root);
        if root.items.is_empty() {
            receipt.empty.insert(ROOT.into(), document.tail(&root).into());
        }
        Ok(document.append(&root, Some(self.key), &Setting { r#type: "command", command: tap + WITHOUT_OWN }))
    }

    fn remove(&self, text: &str, receipt: &Receipt) -> Result<String, Fault> {
        let (document, tap) = (Document::parse(text)?, command::tap(self.agent));
        let Some((root, command)) = root(&document)?.zip(self.command(&document)?) else { return Ok(text.into()) };
        let Some(rest) = command.value.strip_prefix(&tap) else { return Ok(text.into()) };
        if rest == WITHOUT_OWN {
            return Ok(without_root(self.without_setting(&document, root, receipt), receipt));
        }
        let (start, end) = (command.start() + 1, command.end() - 1);
        let as_written = text[start..end].strip_prefix(&escaped(&(tap + BEFORE_OWN)));
        let own = match as_written.and_then(|own| own.strip_suffix(&escaped(AFTER_OWN))) {
            Some(own) => own.to_owned(),
            // The agent has written the file anew, with other escapes.
            None => rest.strip_prefix(BEFORE_OWN).and_then(|own| own.strip_suffix(AFTER_OWN)).map(escaped).ok_or_else(
                || Fault::at(text, start, "Zentry's part of this command has been edited; take it out by hand"),
            )?,
        };
        Ok(format!("{}{own}{}", &text[..start], &text[end..]))
    }
}

impl StatusLine<'_> {
    fn command<'d, 'a>(&self, document: &'d Document<'a>) -> Result<Option<&'d StringLit<'a>>, Fault> {
        let setting = root(document)?.map(|root| member(document, root, self.key)).transpose()?.flatten();
        let command = setting.and_then(|it| it.as_object()).map(|setting| member(document, setting, "command"));
        Ok(command.transpose()?.flatten().and_then(|command| command.as_string_lit()))
    }

    fn without_setting(&self, document: &Document<'_>, root: &Object<'_>, receipt: &Receipt) -> String {
        let index = root.properties.iter().position(|member| member.name.as_str() == self.key).unwrap_or_default();
        let tail = receipt.empty.get(ROOT).map(String::as_str).or((!document.has_comment(root.range)).then_some(""));
        document.remove(&root.into(), index, tail)
    }
}

/// As it stands between the quotes of a JSON string.
fn escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}
