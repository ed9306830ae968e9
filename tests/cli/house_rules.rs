use std::fs;
use std::path::{Path, PathBuf};

use zentry_engine::manifest::Catalog;
use zentry_test_support::checkout;

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[track_caller]
fn forbid(folder: &str, is_wrong: impl Fn(&str) -> bool) {
    let mut wrong = Vec::new();
    for path in sources(&checkout().join(folder)).iter().filter(|path| !path.ends_with("tests.rs")) {
        let text = fs::read_to_string(path).unwrap();
        let lines = text.lines().filter(|line| is_wrong(line));
        wrong.extend(lines.map(|line| format!("{}: {}", path.display(), line.trim())));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric())
}

#[test]
fn the_plugin_knows_no_agents_name() {
    let catalog = Catalog::built_in();
    forbid("plugin/src", |line| words(line).any(|word| catalog.get(word).is_ok()));
}

#[test]
fn only_the_os_module_knows_one_system_from_another() {
    let folders = ["engine/src", "src", "stores/src", "tasks/src", "wire/src", "zellij/src"]
        .map(|part| format!("sidecar/{part}"));
    let parts = checkout().join("sidecar/platform/src").read_dir().unwrap().map(|part| part.unwrap().file_name());
    let parts = parts.filter(|name| name != "os").map(|name| format!("sidecar/platform/src/{}", name.display()));
    for part in folders.into_iter().chain(parts) {
        forbid(&part, |line| ["target_os", "\"/proc", "inotify::", "libc::"].iter().any(|word| line.contains(word)));
    }
}

#[test]
fn the_engine_knows_no_file_socket_or_clock() {
    forbid("sidecar/engine/src", |line| {
        let code = line.split("//").next().unwrap();
        let from_std = |module: &str| {
            code.contains(&format!("std::{module}"))
                || code.contains("std::{") && words(code).any(|word| word == module)
        };
        ["fs", "net", "os", "process", "env"].into_iter().any(from_std)
            || words(code).any(|word| ["tokio", "SystemTime", "Instant"].contains(&word))
            || code.contains("::now(")
    });
}
