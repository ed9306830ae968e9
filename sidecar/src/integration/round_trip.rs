//! Adding the hooks and removing them restores generated settings to the byte.

use fastrand::Rng;
use jsonc_parser::ast::Value;
use zentry_engine::manifest::Catalog;

use super::format::{self, Format, Presence};
use super::jsonc::Document;
use super::receipt::Receipt;

const SEEDS: u64 = 400;

struct Writer {
    random: Rng,
    gaps: &'static [&'static str],
}

impl Writer {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    fn gap(&mut self) -> &'static str {
        self.pick(self.gaps)
    }

    fn container(&mut self, [open, close]: [char; 2], mut items: Vec<String>) -> String {
        self.random.shuffle(&mut items);
        items.truncate(self.random.usize(..=items.len() + 1));
        let items: Vec<String> = items.iter().map(|item| format!("{}{item}{}", self.gap(), self.gap())).collect();
        format!("{open}{}{}{close}", items.join(","), self.gap())
    }

    fn json(&mut self) -> String {
        let group = r#"{"matcher": "*", "hooks": [{"type": "command", "command": "zentry hook claude # mine"}]}"#;
        let events = ["Stop", "SessionStart", "PreToolUse"].map(|event| {
            let groups = [group, r#"{"hooks":[]}"#, "null"].map(String::from).into();
            format!("\"{event}\":{}{}", self.gap(), self.container(['[', ']'], groups))
        });
        let hooks = format!("\"hooks\"{}:{}{}", self.gap(), self.gap(), self.container(['{', '}'], events.into()));
        let others = [r#""é🛒": "a // b \" }""#, r#""n": 1.50e+3"#, r#""deep": {"hooks": {}}"#].map(String::from);
        let root = self.container(['{', '}'], [hooks].into_iter().chain(others).collect());
        format!("{}{}{}", self.gap(), if self.random.u8(..12) == 0 { "" } else { &root }, self.gap())
    }

    fn toml(&mut self) -> String {
        let list = self.pick(&[
            "hooks = []",
            "hooks = [ # none yet\n]",
            "hooks = [{ event = 'Stop', command = 'echo #1' }] # mine",
            "hooks = [\n  # mine\n  { event = \"Stop\", command = \"x\" },\n]",
        ]);
        let table = "[[ hooks ]]\nevent = 'Stop'\n# why\ncommand = \"zentry hook kimi\"";
        let mut top = vec!["a.x = 1\nb = 2\na.y = 3", "# é🛒", "text = '''\n[[hooks]]\n'''"];
        let mut tables = vec!["[providers.local]\n\tapi_key = \"fake\"  # mine", "[other]\nhooks = 1"];
        if self.random.bool() {
            top.push(list)
        } else {
            tables.extend([table, table])
        }
        let mut text = String::new();
        for mut parts in [top, tables] {
            self.random.shuffle(&mut parts);
            for part in parts.iter().take(self.random.usize(..=parts.len())) {
                text += part;
                text += self.pick(&["\n", "\n\n", " \n", "\n\n\n# note\n", "\r\n"]);
            }
        }
        format!("{}{}", if self.random.bool() { text.trim_end() } else { &text }, self.pick(&["", "", " ", "\n"]))
    }
}

fn check(
    agent: &str,
    gaps: &[&'static [&'static str]],
    write: fn(&mut Writer) -> String,
    kept: fn(&str, &str) -> bool,
) {
    with_format(agent, |format| {
        for seed in 0..SEEDS {
            let mut writer = Writer { random: Rng::with_seed(seed), gaps: gaps[seed as usize % gaps.len()] };
            let mut before = write(&mut writer);
            if writer.random.u8(..4) == 0 {
                before = before.replace("\r\n", "\n").replace('\n', "\r\n");
            }
            assert_eq!(format.presence(&before), Ok(Presence::Absent), "{before:?}");
            let mut receipt = Receipt::default();
            let after = format.add(&before, &mut receipt).unwrap();
            assert_eq!(format.presence(&after), Ok(Presence::Current), "{before:?} became {after:?}");
            assert!(kept(&before, &after), "{before:?} became {after:?}");
            let all_crlf = |text: &str| text.contains('\n') && !text.replace("\r\n", "").contains('\n');
            assert!(!all_crlf(&before) || all_crlf(&after), "{before:?} became {after:?}");
            assert_eq!(format.remove(&after, &receipt).unwrap(), before, "seed {seed}");
            let without_receipt = format.remove(&after, &Receipt::default()).unwrap();
            assert_eq!(format.presence(&without_receipt), Ok(Presence::Absent), "{without_receipt:?}");
        }
    });
}

fn with_format(agent: &str, test: impl FnOnce(&dyn Format)) {
    let catalog = Catalog::built_in();
    test(&*format::of(agent, catalog.get(agent).unwrap().hooks.as_ref().unwrap()));
}

/// Whether every value is still at its place, where a list may have grown.
fn holds_all(old: &Value<'_>, new: &Value<'_>) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old.properties.iter().enumerate().all(|(index, old)| {
            let new = &new.properties[index];
            old.name.as_str() == new.name.as_str() && holds_all(&old.value, &new.value)
        }),
        (Value::Array(old), Value::Array(new)) => {
            old.elements.iter().enumerate().all(|(index, old)| holds_all(old, &new.elements[index]))
        }
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

fn json_kept(before: &str, after: &str) -> bool {
    let [old, new] = [before, after].map(|text| Document::parse(text).unwrap().root);
    old.is_none_or(|old| holds_all(&old, &new.unwrap()))
}

#[test]
fn json() {
    let kept = |before: &str, after: &str| json_kept(before, after) && after.parse::<serde_json::Value>().is_ok();
    check("claude", &[&[""], &["", " "], &["\n  ", "", "\n"], &["\n\t", " \n", "\r\n", "\n\n"]], Writer::json, kept);
}

#[test]
fn json_with_comments() {
    let gaps =
        &["", " ", "\n", "\n    ", " // a, b ] \n", "/* , } */", "\n\t// \"hooks\": {}\n\t", "/*\n*/ ", "//\r\n"];
    check("gemini", &[gaps], Writer::json, json_kept);
}

#[test]
fn toml() {
    check("kimi", &[&[]], Writer::toml, |before, after| {
        let [old, new] = [before, after].map(|text| text.parse::<toml_edit::DocumentMut>().unwrap());
        old.iter().all(|(key, item)| key == "hooks" || item.to_string().trim() == new[key].to_string().trim())
    });
}

#[test]
fn what_the_user_adds_among_the_hooks_stays() {
    with_format("claude", |format| {
        let installed = format.add("{}", &mut Receipt::default()).unwrap();
        let edited = installed.replacen("\"timeout\": 5\n          }", "\"timeout\": 9}, {\"command\": \"mine\"}", 1);
        let edited = edited.replace("\"Stop\": [", "\"Stop\": [ // note");
        assert_eq!(format.presence(&edited), Ok(Presence::Current));
        let left = format.remove(&edited, &Receipt::default()).unwrap();
        let expected = r#"{"hooks":{"SessionStart":[{"hooks":[{"command":"mine"}]}],"Stop":[//note]}}"#;
        assert_eq!(left.split_whitespace().collect::<String>(), expected);
    });
    with_format("kimi", |format| {
        let edited = format.add("a = 1\n", &mut Receipt::default()).unwrap() + "b = 2\n\n[c]\n";
        assert_eq!(format.remove(&edited, &Receipt::default()).unwrap(), "a = 1\nb = 2\n\n[c]\n");
    });
}
