//! `[[presets]]`: agents with their flags, under names of the user's.

use serde::{Deserialize, Deserializer, de};
use toml::Spanned;
use zentry_engine::text;
use zentry_engine::user_file::{self, Fault};
use zentry_wire::start::Preset;

const MOST: usize = 200;
const LONGEST_NAME: usize = 60;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Written {
    name: Spanned<String>,
    agent: String,
    #[serde(default, deserialize_with = "flags")]
    flags: Vec<String>,
}

/// No shell reads them, so one string cannot hold a flag and its value.
fn flags<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words: Vec<String> = user_file::list(deserializer)?;
    let is_joined =
        |word: &&String| word.starts_with('-') && word.split('=').next().is_some_and(|flag| flag.trim().contains(' '));
    if let Some(joined) = words.iter().find(is_joined) {
        let split: Vec<&str> = joined.split_whitespace().collect();
        return Err(de::Error::custom(format!("flags are a list of words; write {split:?}")));
    }
    if words.iter().any(|word| word.contains('\0')) {
        return Err(de::Error::custom("a flag cannot hold a NUL character; remove it"));
    }
    Ok(if words == [""] { Vec::new() } else { words })
}

pub(super) fn checked(source: &str, written: Vec<Written>) -> Result<Vec<Preset>, Fault> {
    let mut presets: Vec<Preset> = Vec::new();
    for Written { name, agent, flags } in written {
        let fault = |cause: String| Err(Fault::at(source, name.span().start, cause));
        let name = text::one_line(name.get_ref(), usize::MAX);
        if name.is_empty() || name.chars().count() > LONGEST_NAME {
            return fault(format!("a preset's name has 1 to {LONGEST_NAME} characters; rename it"));
        }
        if presets.iter().any(|earlier| earlier.is_named(&name)) {
            return fault(format!("two presets are named `{name}`; rename one"));
        }
        if presets.len() == MOST {
            return fault(format!("there are more than {MOST} presets; remove some"));
        }
        presets.push(Preset { name, agent: text::one_line(&agent, LONGEST_NAME).to_lowercase(), flags });
    }
    Ok(presets)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::config::Config;

    fn read(source: &str) -> Result<Vec<(String, String, Vec<String>)>, String> {
        let config = Config::parse(source.as_bytes(), Path::new("config.toml")).map_err(|error| error.message)?;
        assert_eq!(config.warnings, [""; 0]);
        Ok(config.presets.into_iter().map(|it| (it.name, it.agent, it.flags)).collect())
    }

    #[test]
    fn presets_are_read_as_people_write_them() {
        let expected = Ok(vec![("Deep".into(), "claude".into(), vec!["--verbose".into()])]);
        assert_eq!(read("[[presets]]\nname = 'Deep'\nagent = 'claude'\nflags = ['--verbose']"), expected);
        assert_eq!(read("[[Presets]]\r\nName = ' Deep\u{a0}'\r\nAGENT = 'Claude'\r\nflags = '--verbose'"), expected);
        assert_eq!(read("[presets]\nname = 'Deep'\nagent = 'claude'\nflags = ['--verbose']"), expected);
    }

    #[test]
    fn a_fault_names_its_line_and_the_remedy() {
        let first = "[[presets]]\nname = 'a'\nagent = 'claude'\n";
        for (more, cause) in [
            ("flags = '--model big'", r#":4: flags are a list of words; write ["--model", "big"]"#),
            ("flag = ['-x']", ":4: "),
            ("[[presets]]\nname = 'A'\nagent = 'codex'", ":5: two presets are named `A`"),
            ("[[presets]]\nname = ''\nagent = 'codex'", ":5: a preset's name"),
            ("[[presets]]\nname = 'b'", "agent"),
        ] {
            let message = read(&format!("{first}{more}")).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }
}
