//! `zentry integration`, in a scratch home.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const FILES: [(&str, &str); 8] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("copilot", ".copilot/hooks/zentry.json"),
    ("gemini", ".gemini/settings.json"),
    ("kimi", ".kimi-code/config.toml"),
    ("opencode", ".config/opencode/plugins/zentry.js"),
    ("pi", ".pi/agent/extensions/zentry.ts"),
    ("qwen", ".qwen/settings.json"),
];
const CLAUDE: &str = FILES[0].1;
const KIMI: &str = FILES[4].1;

struct Home {
    folder: TempDir,
    state: TempDir,
    variables: Vec<(&'static str, PathBuf)>,
}

impl Home {
    fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), state: TempDir::new().unwrap(), variables: Vec::new() }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    /// What it printed, or its complaint.
    fn run(&self, words: &str) -> Result<String, String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zentry"));
        command.env_clear().env("HOME", self.folder.path()).env("XDG_STATE_HOME", self.state.path());
        let output = command.envs(self.variables.clone()).arg("integration").args(words.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn json(&self, words: &str) -> Value {
        self.run(&format!("{words} --json")).unwrap().parse::<Value>().unwrap()["integrations"].take()
    }

    fn state(&self, agent: &str) -> Value {
        self.json(&format!("status {agent}"))[0]["state"].take()
    }
}

#[test]
fn each_agent_installs_once_and_leaves_no_trace() {
    let home = Home::new();
    assert_eq!(home.json("status").as_array().unwrap().len(), FILES.len());
    for (agent, file) in FILES {
        assert_eq!(home.state(agent), "not_installed");
        assert_eq!(home.json(&format!("install {agent}"))[0]["changed"], true);
        let installed = home.read(file);
        assert!(installed.contains(&format!("zentry hook {agent}")) && !installed.contains("__"), "{installed}");
        assert!(!installed.contains(home.folder.path().to_str().unwrap()));
        assert_eq!(home.json(&format!("install {agent}"))[0]["changed"], false);
        assert_eq!((home.read(file), home.state(agent)), (installed, "installed".into()));
        assert_eq!(home.json(&format!("uninstall {agent}"))[0]["changed"], true);
        assert_eq!(home.json(&format!("uninstall {agent}"))[0]["changed"], false);
        assert_eq!(home.folder.path().read_dir().unwrap().count(), 0, "{agent}");
    }
}

#[test]
fn empty_and_odd_files_come_back_to_the_byte() {
    let json = [
        "",
        "\u{feff}",
        "// soon",
        "{}",
        "{\n}\n",
        r#"{"hooks":{ }}"#,
        "\u{feff}{\r\n\t\"hooks\": {\"Stop\": []} // x\r\n}",
    ];
    let toml = ["", "\u{feff}a = 1", "hooks = []\r\n"];
    for (agent, file, texts) in [("claude", CLAUDE, &json[..]), ("kimi", KIMI, &toml[..]), ("pi", FILES[6].1, &[""])] {
        for text in texts {
            let home = Home::new();
            home.write(file, text);
            home.run(&format!("install {agent}")).unwrap();
            assert_eq!(home.read(file).starts_with('\u{feff}'), text.starts_with('\u{feff}'));
            home.run(&format!("uninstall {agent}")).unwrap();
            assert_eq!(home.read(file), *text);
        }
    }
}

#[test]
fn a_setting_made_after_the_install_outlives_the_uninstall() {
    let home = Home::new();
    home.run("install claude").unwrap();
    let mut settings: Value = home.read(CLAUDE).parse().unwrap();
    settings["model"] = "opus".into();
    home.write(CLAUDE, format!("{settings:#}"));
    home.run("uninstall claude").unwrap();
    assert_eq!(home.read(CLAUDE), "{\n  \"model\": \"opus\"\n}");
}

#[test]
fn hooks_synced_from_another_machine_can_be_removed() {
    let mut home = Home::new();
    for (agent, _) in FILES {
        home.run(&format!("install {agent}")).unwrap();
    }
    home.state = TempDir::new().unwrap();
    home.run("uninstall").unwrap();
    assert_eq!([home.read(CLAUDE), home.read(KIMI)], ["{}\n", ""]);
    assert!(!home.path(FILES[6].1).exists());
}

#[test]
fn outdated_hooks_are_replaced() {
    for (agent, file) in FILES {
        let home = Home::new();
        home.run(&format!("install {agent}")).unwrap();
        let current = home.read(file);
        home.write(file, current.replacen("|| true", "|| :", 1));
        assert_eq!(home.state(agent), "outdated");
        home.run(&format!("install {agent}")).unwrap();
        assert_eq!(home.read(file), current);
    }
}

#[test]
fn a_link_and_a_mode_are_kept() {
    let home = Home::new();
    home.write("dotfiles/settings.json", "{}\n");
    fs::set_permissions(home.path("dotfiles/settings.json"), PermissionsExt::from_mode(0o600)).unwrap();
    fs::create_dir(home.path(".claude")).unwrap();
    symlink("../dotfiles/settings.json", home.path(CLAUDE)).unwrap();
    for (verb, installed) in [("install", true), ("uninstall", false)] {
        home.run(&format!("{verb} claude")).unwrap();
        assert_eq!(home.read("dotfiles/settings.json").contains("zentry"), installed);
        assert!(home.path(CLAUDE).is_symlink());
        assert_eq!(home.path(CLAUDE).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_faulty_file_is_refused_untouched_with_the_place() {
    let cases: [(&str, &str, &[u8], &str); 10] = [
        ("claude", CLAUDE, b"{\n  \"a\": 1,\n}", "settings.json:2: Trailing commas are not allowed at column 9"),
        ("claude", CLAUDE, b"{\n  \"hooks\": {\n", "settings.json:2: Unterminated object"),
        ("claude", CLAUDE, b"[]", "settings.json:1: the top level has the wrong type"),
        ("claude", CLAUDE, b"{\n\"hooks\": null}", "settings.json:2: `hooks` has the wrong type"),
        ("claude", CLAUDE, b"{\"hooks\": {\n\"Stop\": {}}}", "settings.json:2: `Stop` has the wrong type"),
        ("claude", CLAUDE, b"{\"hooks\": {},\n\"hooks\": {}}", "settings.json:2: `hooks` is there twice"),
        ("claude", CLAUDE, b"{\n\"a\": \"\xe9\"}", "settings.json:2: this is not UTF-8"),
        ("kimi", KIMI, b"a = 1\nb = \n", "config.toml:2: "),
        ("kimi", KIMI, b"a = 1\n[hooks]\n", "config.toml:2: `hooks` is not a list"),
        ("pi", FILES[6].1, b"// mine", "Zentry did not write this file"),
    ];
    for (agent, file, bytes, place) in cases {
        let home = Home::new();
        home.write(file, bytes);
        let complaint = home.run(&format!("install {agent}")).unwrap_err();
        assert!(complaint.contains(place), "{complaint}");
        let _ = home.run(&format!("uninstall {agent}"));
        assert_eq!(fs::read(home.path(file)).unwrap(), bytes);
    }
}

#[test]
fn a_read_only_file_gets_a_snippet_that_works() {
    let home = Home::new();
    home.write(CLAUDE, "{}");
    fs::set_permissions(home.path(CLAUDE), PermissionsExt::from_mode(0o444)).unwrap();
    let complaint = home.run("install claude").unwrap_err();
    assert!(complaint.contains("read-only"), "{complaint}");
    assert_eq!(home.read(CLAUDE), "{}");
    fs::remove_file(home.path(CLAUDE)).unwrap();
    home.write(CLAUDE, complaint.split_once("\n\n").unwrap().1);
    assert_eq!(home.state("claude"), "installed");
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let home = Home::new();
    home.write(KIMI, "a = 1\n");
    let shown = home.run("install kimi --dry-run").unwrap();
    assert!(shown.contains("+++ ~/.kimi-code/config.toml\n") && shown.contains("\n a = 1\n+\n+[[hooks]]"), "{shown}");
    assert_eq!(home.read(KIMI), "a = 1\n");
    assert_eq!(home.state.path().read_dir().unwrap().count(), 0);
    home.run("install kimi").unwrap();
    assert!(home.run("uninstall kimi --dry-run").unwrap().contains("\n-[[hooks]]"));
    assert_eq!(home.state("kimi"), "installed");
}

#[test]
fn an_agents_own_variable_moves_its_file() {
    for (agent, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("copilot", "COPILOT_HOME", "hooks/zentry.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("kimi", "KIMI_CODE_HOME", "config.toml"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/zentry.js"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/zentry.ts"),
    ] {
        let mut home = Home::new();
        home.variables.push((variable, home.path("moved")));
        home.run(&format!("install {agent}")).unwrap();
        assert!(home.path("moved").join(file).is_file(), "{agent}");
    }
}

#[test]
fn with_no_name_every_agent_found_is_tried() {
    let home = Home::new();
    assert!(home.run("install").unwrap_err().contains("name one"));
    home.write(CLAUDE, "{");
    home.write(KIMI, "");
    assert!(home.run("install").unwrap_err().contains("settings.json:1"));
    assert_eq!(["claude", "kimi", "pi"].map(|agent| home.state(agent)), ["unreadable", "installed", "not_installed"]);
    home.write(CLAUDE, "{}");
    assert_eq!(home.run("uninstall").unwrap(), "kimi: removed from ~/.kimi-code/config.toml\n");
    assert!(home.run("install aider").unwrap_err().contains("has no integration"));
}

#[test]
fn the_user_is_told_what_comes_next() {
    assert!(Home::new().run("install codex").unwrap().contains("Hooks need review"));
    assert!(Home::new().run("install opencode").unwrap().contains("offline"));
}
