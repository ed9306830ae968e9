//! Hooks in JSON settings of the shape `{"hooks": {"EVENT": [{"hooks": [{"command": …}]}]}}`.

use std::collections::BTreeMap;

use jsonc_parser::ast::{Array, Object, Value};
use jsonc_parser::common::Ranged;
use serde::Serialize;
use zentry_engine::user_file::Fault;

use super::format::{Format, Presence, Wanted, line_end};
use super::jsonc::{Container, Document};
use super::receipt::Receipt;

const HOOKS: &str = "hooks";
/// The top-level object's name in a receipt.
pub const ROOT: &str = "";

pub struct JsonGroups<'a> {
    pub wanted: Wanted<'a>,
    pub timeout: u32,
    pub label: Option<&'a str>,
}

#[derive(Serialize)]
struct Handler<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    r#type: &'a str,
    command: &'a str,
    timeout: u32,
}

/// One of Zentry's hooks in a file.
struct InstalledHook<'a> {
    event: &'a str,
    command: &'a str,
    /// The containers around it from the innermost out: each one's name in a receipt, and the item that leads to it.
    levels: [(Option<String>, Container, usize); 4],
}

impl Format for JsonGroups<'_> {
    fn presence(&self, text: &str) -> Result<Presence, Fault> {
        let document = Document::parse(text)?;
        let found: Vec<_> = self.find(&document)?.iter().map(|found| (found.event, found.command)).collect();
        Ok(self.wanted.presence(&found))
    }

    fn add(&self, text: &str, receipt: &mut Receipt) -> Result<String, Fault> {
        receipt.blank = Document::parse(text)?.root.is_none().then_some(text.len());
        let start = if receipt.blank.is_some() { with_root(text) } else { text.into() };
        self.wanted.events.iter().try_fold(start, |text, event| self.add_event(&text, event, receipt))
    }

    fn remove(&self, text: &str, receipt: &Receipt) -> Result<String, Fault> {
        let mut text = text.to_owned();
        while let Some(shorter) = self.remove_one(&text, receipt)? {
            text = shorter;
        }
        Ok(without_root(text, receipt))
    }
}

impl JsonGroups<'_> {
    fn add_event(&self, text: &str, event: &str, receipt: &mut Receipt) -> Result<String, Fault> {
        let document = Document::parse(text)?;
        let handler =
            Handler { name: self.label, r#type: "command", command: &self.wanted.command, timeout: self.timeout };
        let group = BTreeMap::from([(HOOKS, [handler])]);
        let mut noted = |name: String, container: Container| {
            if container.items.is_empty() {
                receipt.empty.insert(name, document.tail(&container).into());
            }
            container
        };
        let root = root(&document)?.ok_or_else(|| Fault::new("the file holds no JSON; write {} in it"))?;
        let Some(hooks) = hooks(&document, root)? else {
            let events = BTreeMap::from([(event, [group])]);
            return Ok(document.append(&noted(ROOT.into(), root.into()), Some(HOOKS), &events));
        };
        Ok(match groups(&document, hooks, event)? {
            Some(groups) => document.append(&noted(list_name(event), groups.into()), None, &group),
            None => document.append(&noted(HOOKS.into(), hooks.into()), Some(event), &[group]),
        })
    }

    /// Also takes out the containers that were there only for that hook.
    fn remove_one(&self, text: &str, receipt: &Receipt) -> Result<Option<String>, Fault> {
        let document = Document::parse(text)?;
        let Some(InstalledHook { levels, .. }) = self.find(&document)?.pop() else { return Ok(None) };
        let old_tail = |level: usize| receipt.empty.get(levels[level].0.as_ref()?).map(String::as_str);
        let stays = |level: &usize| {
            let (_, outer, index) = &levels[level + 1];
            levels[*level].1.items.len() > 1 || old_tail(*level).is_some() || document.has_comment(outer.items[*index])
        };
        let level = (0..levels.len() - 1).find(stays).unwrap_or(levels.len() - 1);
        let (_, container, index) = &levels[level];
        let tail = old_tail(level).or((!document.has_comment(container.range)).then_some(""));
        Ok(Some(document.remove(container, *index, tail)))
    }

    fn find<'d>(&self, document: &'d Document<'_>) -> Result<Vec<InstalledHook<'d>>, Fault> {
        let mut found = Vec::new();
        let Some(root) = root(document)? else { return Ok(found) };
        let Some(hooks) = hooks(document, root)? else { return Ok(found) };
        let hooks_index = root.properties.iter().position(|member| member.name.as_str() == HOOKS).unwrap_or(0);
        for (event_index, member) in hooks.properties.iter().enumerate() {
            let (event, Some(groups)) = (member.name.as_str(), member.value.as_array()) else { continue };
            for (group_index, group) in groups.elements.iter().enumerate() {
                let Some(handlers) = group.as_object().and_then(|group| group.get_array(HOOKS)) else { continue };
                for (index, handler) in handlers.elements.iter().enumerate() {
                    let command = handler.as_object().and_then(|handler| handler.get_string("command"));
                    let Some(command) = command.filter(|command| self.wanted.is_ours(&command.value)) else { continue };
                    let levels = [
                        (None, handlers.into(), index),
                        (Some(list_name(event)), groups.into(), group_index),
                        (Some(HOOKS.into()), hooks.into(), event_index),
                        (Some(ROOT.into()), root.into(), hooks_index),
                    ];
                    found.push(InstalledHook { event, command: &command.value, levels });
                }
            }
        }
        Ok(found)
    }
}

fn list_name(event: &str) -> String {
    format!("{HOOKS}.{event}")
}

/// Puts an empty object after a text of comments and white space.
pub fn with_root(blank: &str) -> String {
    let eol = line_end(blank);
    format!("{blank}{}{{}}{eol}", if blank.is_empty() || blank.ends_with('\n') { "" } else { eol })
}

/// Undoes [`with_root`], if nothing else has come since.
pub fn without_root(text: String, receipt: &Receipt) -> String {
    let blank = receipt.blank.and_then(|length| text.get(..length)).filter(|blank| with_root(blank) == text);
    blank.map(String::from).unwrap_or(text)
}

pub fn root<'d, 'a>(document: &'d Document<'a>) -> Result<Option<&'d Object<'a>>, Fault> {
    let object =
        |root: &'d Value<'a>| root.as_object().ok_or_else(|| wrong_type(document, root, "the top level", "{…}"));
    document.root.as_ref().map(object).transpose()
}

fn hooks<'d, 'a>(document: &Document<'_>, root: &'d Object<'a>) -> Result<Option<&'d Object<'a>>, Fault> {
    let object = |value: &'d Value<'a>| value.as_object().ok_or_else(|| wrong_type(document, value, "`hooks`", "{…}"));
    member(document, root, HOOKS)?.map(object).transpose()
}

fn groups<'d, 'a>(document: &Document<'_>, hooks: &'d Object<'a>, event: &str) -> Result<Option<&'d Array<'a>>, Fault> {
    let list = |value: &'d Value<'a>| {
        value.as_array().ok_or_else(|| wrong_type(document, value, &format!("`{event}`"), "[…]"))
    };
    member(document, hooks, event)?.map(list).transpose()
}

/// Agents differ on which of two equal keys they read.
pub fn member<'d, 'a>(
    document: &Document<'_>,
    object: &'d Object<'a>,
    key: &str,
) -> Result<Option<&'d Value<'a>>, Fault> {
    let mut members = object.properties.iter().filter(|member| member.name.as_str() == key);
    match (members.next(), members.next()) {
        (_, Some(twin)) => {
            Err(Fault::at(document.text, twin.start(), format!("`{key}` is there twice; merge the two")))
        }
        (only, None) => Ok(only.map(|member| &member.value)),
    }
}

pub fn wrong_type(document: &Document<'_>, value: &Value<'_>, what: &str, shape: &str) -> Fault {
    Fault::at(document.text, value.start(), format!("{what} has the wrong type; write it as {shape}"))
}
