use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use zentry_test_support::{Sandbox, ZELLIJ_CACHE, is_running, sandbox, until};

use crate::{follow, package, shell};

/// What Zellij, bash and the test's terminal write whether or not there is a Zentry.
const OTHERS: [&str; 6] = [ZELLIJ_CACHE, ".cache/Zellij", "run/zellij", "tmp/zellij-", ".bash_history", "tmux.sock"];

fn grants_file() -> String {
    format!("{ZELLIJ_CACHE}/permissions.kdl")
}

/// Each path, with its mode and, if it is a small file, its text.
fn listing(sandbox: &Sandbox, folder: &Path) -> BTreeMap<PathBuf, (u32, String)> {
    let mut all = BTreeMap::new();
    for entry in sandbox.path("").join(folder).read_dir().unwrap().map(Result::unwrap) {
        let (name, file) = (folder.join(entry.file_name()), entry.metadata().unwrap());
        if file.is_dir() {
            all.extend(listing(sandbox, &name));
        }
        let text =
            if file.is_file() && file.len() < 1 << 20 { sandbox.read(name.to_str().unwrap()) } else { "".into() };
        all.insert(name, (file.permissions().mode(), text));
    }
    all
}

fn home(sandbox: &Sandbox) -> BTreeMap<PathBuf, (u32, String)> {
    let mut all = listing(sandbox, Path::new(""));
    all.retain(|path, _| !OTHERS.iter().any(|other| path.to_str().unwrap().starts_with(other)));
    all
}

#[track_caller]
fn expect_same(before: &BTreeMap<PathBuf, (u32, String)>, after: &BTreeMap<PathBuf, (u32, String)>) {
    let differing: Vec<_> =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
    assert!(differing.is_empty(), "{differing:#?}");
}

fn refusal(sandbox: &Sandbox) -> String {
    sandbox.json(&["setup", "--undo", "--all"])["error"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn after_using_everything_and_following_the_manual_the_home_is_as_before() {
    let sandbox = sandbox!();
    package(&sandbox);
    let agent = sandbox.stand_in("cart");
    sandbox.tabs(&[agent.pane()]);
    sandbox.write(".claude/settings.json", "{\n  // mine\n  \"model\": \"opus\"\n}\n");
    sandbox.write(".claude/skills/mine/SKILL.md", "Mine.\n");
    sandbox.write(&grants_file(), "\"/plugins/other.wasm\" {\n    RunCommands\n}\n");
    let (before, grants) = (home(&sandbox), sandbox.read(&grants_file()));

    follow(&sandbox, "From an archive");
    shell(&sandbox, "zentry setup && zentry history && zentry task run -- true");
    for integration in sandbox.json(&["integration", "status"])["integrations"].as_array().unwrap() {
        let agent = integration["agent"].as_str().unwrap();
        // Not every agent has a folder of skills.
        sandbox.zentry(&["skill", "install", agent]);
        shell(&sandbox, &format!("zentry integration install {agent}"));
    }
    assert!(sandbox.path(".qwen/skills/zentry-tasks/SKILL.md").exists());
    sandbox.write(".config/zentry/config.toml", "[sidebar]\nwidth = 28\n");
    let task = sandbox.json(&["task", "start", "--", "cat"])["id"].as_str().unwrap().to_owned();
    let client = sandbox.attach("zentry");
    agent.be(&sandbox, "blocked ls");
    shell(&sandbox, "zellij --session zentry action save-session");

    assert!(refusal(&sandbox).contains("Zellij still runs zentry;"));
    client.press(&["C-q"]);
    until("the session's end", || refusal(&sandbox), |said| said.contains(&format!("tasks still run: {task}")));
    assert!(sandbox.read(".claude/settings.json").contains("zentry hook"));
    sandbox.zentry(&["task", "cancel", &task]);

    let sidecar = sandbox.sidecar_pid().unwrap();
    let said = follow(&sandbox, "Removing");
    assert!(said.contains("keep your settings") && said.contains("keep Zellij's saved session zentry"), "{said}");
    assert!(!is_running(sidecar) && sandbox.path(".config/zentry/config.toml").exists());
    follow(&sandbox, "What is yours to remove");
    follow(&sandbox, "The program");

    expect_same(&before, &home(&sandbox));
    assert_eq!(sandbox.read(&grants_file()), grants);
    let mut of_zellij = listing(&sandbox, Path::new(".cache"));
    of_zellij.retain(|path, (_, text)| format!("{path:?} {text}").contains("zentry"));
    assert!(of_zellij.is_empty(), "{:#?}", of_zellij.keys());
}

#[test]
fn a_dry_run_and_a_home_without_traces_are_left_alone() {
    let sandbox = sandbox!();
    sandbox.write(".gemini/settings.json", "{ broken");
    sandbox.write(".cache/zentry/zellij/bin/zellij", "the user's only one");
    let untouched = home(&sandbox);
    shell(&sandbox, "zentry setup --undo --all");
    expect_same(&untouched, &home(&sandbox));

    shell(&sandbox, "zentry setup && zentry integration install codex && zentry skill install codex");
    let in_use = listing(&sandbox, Path::new(""));
    assert!(shell(&sandbox, "zentry setup --undo --all --dry-run").contains("remove the hook in ~/.codex/hooks.json"));
    expect_same(&in_use, &listing(&sandbox, Path::new("")));
    shell(&sandbox, "zentry setup --undo --all");
    expect_same(&untouched, &home(&sandbox));
}

#[test]
fn a_clone_in_zentrys_own_folder_is_kept() {
    let sandbox = sandbox!();
    sandbox.write(".local/share/zentry/.git/HEAD", "mine");
    assert!(shell(&sandbox, "zentry setup --undo --all").contains("keep ~/.local/share/zentry,"));
    assert_eq!(sandbox.read(".local/share/zentry/.git/HEAD"), "mine");
}

#[test]
fn a_hook_that_cannot_be_removed_stops_it_until_that_is_mended() {
    let sandbox = sandbox!();
    let before = home(&sandbox);
    shell(&sandbox, "zentry integration install claude");
    let installed = sandbox.read(".claude/settings.json");
    fs::write(sandbox.path(".claude/settings.json"), format!("{installed},")).unwrap();
    assert!(refusal(&sandbox).contains("settings.json:"));
    fs::write(sandbox.path(".claude/settings.json"), installed).unwrap();
    shell(&sandbox, "zentry setup --undo --all");
    expect_same(&before, &home(&sandbox));
}
