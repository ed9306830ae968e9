//! Changes one setting in `config.toml`, keeping the rest of the file as it is.

use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, TableLike, Value};
use zentry_engine::user_file::{self, Fault};
use zentry_platform::{files, paths};
use zentry_wire::plugin::Setting;

use super::{Config, FORMAT};

pub fn set(setting: &Setting) -> Result<()> {
    let path = paths::config_file();
    let old = super::read(&path)?.unwrap_or_else(|| format!("format = {FORMAT}\n").into_bytes());
    Config::parse(&old, &path)?;
    let new = edited(&old, &path, setting)?;
    Config::parse(new.as_bytes(), &path)?;
    files::write(&path, new.as_bytes())
}

/// This also refuses a number that is out of range under an unknown key, which reading passes over.
fn document(source: &str) -> Result<DocumentMut, Fault> {
    source.parse().map_err(|error: toml_edit::TomlError| {
        Fault::at(source, error.span().unwrap_or_default().start, format!("{}; mend or remove it", error.message()))
    })
}

/// The same settings, except for the command that alerts run.
pub fn without_alert_command(source: &[u8]) -> Option<String> {
    let mut document = document(&user_file::decode(source).ok()?).ok()?;
    let section = spelling_in(document.as_table(), "alerts");
    if let Some(alerts) = document.get_mut(&section).and_then(|alerts| alerts.as_table_like_mut()) {
        alerts.remove(&spelling_in(alerts, "on_attention"));
    }
    Some(document.to_string())
}

fn edited(old: &[u8], path: &Path, setting: &Setting) -> Result<String> {
    let (section, key, mut value): (&str, &str, Value) = match setting {
        Setting::SoundDone(on) => ("sound", "done", (*on).into()),
        Setting::SoundBlocked(on) => ("sound", "blocked", (*on).into()),
        Setting::VolumePercent(percent) => ("sound", "volume", (f64::from(*percent) / 100.0).into()),
        Setting::DesktopNotices(on) => ("alerts", "desktop", (*on).into()),
        Setting::RequireId(on) => ("callers", "require_id", (*on).into()),
        Setting::RequireType(on) => ("callers", "require_type", (*on).into()),
        Setting::AllowAnswers(on) => ("callers", "allow_answers", (*on).into()),
        Setting::SidebarWidth(width) => ("sidebar", "width", i64::from(*width).into()),
        Setting::SidebarOnRight(right) => ("sidebar", "side", if *right { "right" } else { "left" }.into()),
        Setting::Key(binding) => ("keys", binding.action.name(), binding.key.as_str().into()),
        Setting::Integration { .. } => anyhow::bail!("hooks are kept in the agent's own settings"),
    };
    let parsed = user_file::decode(old).and_then(|source| document(&source));
    let mut document = parsed.map_err(|fault| anyhow::anyhow!(fault.in_file(paths::short(path))))?;
    let section = spelling_in(document.as_table(), section);
    let table = document.entry(&section).or_insert_with(toml_edit::table).as_table_like_mut().context("not a table")?;
    let key = spelling_in(table, key);
    match table.get_mut(&key).and_then(|item| item.as_value_mut()) {
        Some(present) => {
            *value.decor_mut() = present.decor().clone();
            *present = value;
        }
        None => drop(table.insert(&key, value.into())),
    }
    let mark = if old.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let line_end = if old.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
    Ok(format!("{mark}{document}").replace('\n', line_end))
}

fn spelling_in(table: &dyn TableLike, key: &str) -> String {
    table
        .iter()
        .map(|(spelled, _)| spelled)
        .find(|spelled| user_file::plain_key(spelled) == key)
        .unwrap_or(key)
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_changes() {
        let old = "\u{feff}# mine\r\n[Sound]\r\n# loud\r\nDONE  = false # why\r\n\r\n[keys]\r\nnext = 'Alt x'\r\n";
        let with = |setting| edited(old.as_bytes(), "config.toml".as_ref(), &setting).unwrap();
        assert_eq!(with(Setting::SoundDone(true)), old.replace("false", "true"));
        let added = with(Setting::VolumePercent(30));
        assert_eq!(added, old.replace("why\r\n", "why\r\nvolume = 0.3\r\n"));
    }

    #[test]
    fn a_huge_number_under_an_unknown_key_loads_and_stops_only_an_edit() {
        for number in ["33333333333333333333333333", "[0xffffffffffffffff]"] {
            let source = format!("format = 1\nunknown = {number}\n");
            let path = Path::new("config.toml");
            assert_eq!(Config::parse(source.as_bytes(), path).unwrap().warnings.len(), 1);
            let message = edited(source.as_bytes(), path, &Setting::SoundDone(true)).unwrap_err().to_string();
            assert!(message.starts_with("config.toml:2: ") && message.contains("overflowed"), "{message}");
        }
    }

    #[test]
    fn a_fraction_out_of_range_is_refused_with_its_line() {
        let message = Config::parse(b"format = 1\nunknown = 1e999\n", Path::new("config.toml")).unwrap_err().message;
        assert!(message.starts_with("config.toml:2: ") && message.contains("overflowed"), "{message}");
    }
}
