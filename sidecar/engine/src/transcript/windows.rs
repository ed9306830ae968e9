//! A model's context window, for agents that do not record it.

use serde::Deserialize;

use super::Record;
use crate::user_file::list;

/// A model as a transcript names it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Model {
    pub id: Option<String>,
    pub provider: Option<String>,
    /// Its name in the agent's configuration.
    pub alias: Option<String>,
    /// The id as it was chosen, which may end in a size, as `m[1m]` does.
    pub(super) chosen: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Window {
    tokens: u64,
    #[serde(deserialize_with = "list")]
    models: Vec<String>,
    /// If this is empty, the window applies to every provider.
    #[serde(default, deserialize_with = "list")]
    providers: Vec<String>,
}

/// A file of the agent's own that gives windows.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowFile {
    #[serde(deserialize_with = "list")]
    pub path: Vec<String>,
    key: String,
}

impl WindowFile {
    /// In a list, a part of the key picks the item with that `id`.
    pub fn window_in(&self, json: &str, model: &Model) -> Option<u64> {
        let parts = self.key.split('.').map(|part| match part {
            "{model}" => model.id.as_deref(),
            "{provider}" => model.provider.as_deref(),
            "{alias}" => model.alias.as_deref(),
            part => Some(part),
        });
        let parts: Vec<&str> = parts.collect::<Option<_>>()?;
        let (mut record, mut rest) = (Record::parse(json)?, parts.as_slice());
        loop {
            (record, rest) = match rest {
                [] => return None,
                [last] => return record.count(last).filter(|tokens| *tokens > 0),
                [list, id, rest @ ..] if record.raw(list)?.starts_with('[') => {
                    (record.objects(list).find(|item| item.str("id") == *id)?, rest)
                }
                [object, rest @ ..] => (record.object(object), rest),
            };
        }
    }
}

/// A model that comes in several sizes has a window only if the choice is known.
pub(super) fn listed(windows: &[Window], model: &Model) -> Option<u64> {
    let id = model.id.as_deref()?;
    let serves = |window: &&Window| {
        window.providers.is_empty() || model.provider.as_ref().is_some_and(|it| window.providers.contains(it))
    };
    let all = || windows.iter().filter(serves).flat_map(|it| it.models.iter().map(|id| (id.as_str(), it.tokens)));
    let spelling = Spelling::of(id);
    let chosen = model.chosen.as_deref().map(Spelling::of).filter(|chosen| chosen.name == spelling.name);
    let size = chosen.as_ref().map_or(spelling.size, |chosen| chosen.size);
    [id, &spelling.name].into_iter().find_map(|name| {
        let sizes = || all().filter_map(|(listed, tokens)| Some((listed.strip_prefix(name)?, tokens)));
        // A dated model has its larger size only on request.
        let is_known = chosen.is_some() || !size.is_empty() || spelling.is_dated;
        if !is_known && sizes().any(|(size, _)| size.starts_with('[')) {
            return None;
        }
        let exact = sizes().find(|(listed, _)| listed.eq_ignore_ascii_case(size));
        // The `[1m]` suffix gives any model a window of a million tokens.
        exact
            .map(|(_, tokens)| tokens)
            .or((size == "[1m]" && sizes().any(|(size, _)| size.is_empty())).then_some(1_000_000))
    })
}

/// An id without what a cloud or a gateway adds to it, as in `us.anthropic.claude-opus-4-1-20250805-v1:0`.
struct Spelling<'a> {
    name: String,
    is_dated: bool,
    size: &'a str,
}

impl<'a> Spelling<'a> {
    fn of(id: &'a str) -> Self {
        let (id, size) = id.split_at(id.find('[').unwrap_or(id.len()));
        let id = id.rsplit('/').next().unwrap_or(id);
        let Some(start) = id.find("claude-") else { return Self { name: id.into(), is_dated: false, size } };
        let is_date = |part: &str| part.len() == 8 && part.bytes().all(|byte| byte.is_ascii_digit());
        let is_revision = |part: &str| part.strip_prefix('v').is_some_and(|it| it.starts_with(char::is_numeric));
        let parts = || id[start..].split(['-', '@', '.']);
        let name: Vec<&str> = parts().filter(|it| !is_date(it) && !is_revision(it) && *it != "latest").collect();
        Self { name: name.join("-"), is_dated: parts().any(is_date), size }
    }
}
