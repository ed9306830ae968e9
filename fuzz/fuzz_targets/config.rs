//! `config.toml` and `.zentry.toml` read the same however they were saved, and an edit changes one setting only.
#![no_main]

use serde_json::json;
use zentry_fuzz::config::{self, Config};
use zentry_fuzz::task_settings::Settings;
use zentry_fuzz::{assert_plain, files, paths, with_bom_and_crlf};
use zentry_wire::plugin::{Binding, KeyAction, Setting};

fn load(bytes: &[u8]) -> Result<Config, String> {
    files::write(&paths::config_file(), bytes).unwrap();
    Config::load().map_err(|error| error.message)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(saved) = with_bom_and_crlf(bytes) {
        assert_eq!(Settings::parse(&saved), Settings::parse(bytes));
        assert_eq!(load(&saved), load(bytes));
    }
    // The user approves the set-up command by reading it.
    if let Some(setup) = Settings::parse(bytes).ok().and_then(|(settings, _)| settings.worktree_setup) {
        assert!(!setup.is_empty() && !setup.contains(zentry_engine::text::is_unsafe), "{setup:?}");
    }
    let before = match load(bytes) {
        Ok(before) => before,
        Err(message) => return assert_plain([message]),
    };
    assert_plain(&before.warnings);
    for preset in &before.presets {
        assert_plain([&preset.name, &preset.agent]);
        assert_eq!(before.presets.iter().filter(|other| other.is_named(&preset.name)).count(), 1);
        assert!(!preset.name.is_empty() && preset.flags.iter().all(|flag| !flag.contains('\0')));
    }
    let key = Setting::Key(Binding { action: KeyAction::Next, key: "Alt F9".into() });
    let edits = [
        (Setting::SoundDone(true), "sound", "done", json!(true)),
        (Setting::VolumePercent(25), "sound", "volume", json!(0.25)),
        (Setting::DesktopNotices(false), "alerts", "desktop", json!(false)),
        (key, "keys", "next", json!("Alt F9")),
    ];
    for (setting, section, key, value) in edits {
        load(bytes).unwrap();
        if let Err(error) = config::set(&setting) {
            // A key that is taken, or a number out of range under a key that reading passes over.
            assert!(["is both", "overflowed"].iter().any(|cause| error.to_string().contains(cause)), "{error:#}");
            continue;
        }
        let mut expected = before.effective();
        expected[section][key] = value;
        assert_eq!(Config::load().unwrap().effective(), expected);
    }
});
