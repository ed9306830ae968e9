//! Checks the table of parts in `docs/architecture.md`.

mod graph;
mod source;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use graph::Graph;
use source::{Module, is_under};
use zentry_engine::manifest::Catalog;
use zentry_test_support::checkout;

/// The modules of the binary and of each library under `sidecar`.
static SIDECAR: LazyLock<Vec<Module>> = LazyLock::new(|| {
    let folders = checkout().join("sidecar").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let libraries = folders.map(|folder| folder.join("src/lib.rs")).filter(|root| root.exists());
    libraries.chain([checkout().join("sidecar/src/main.rs")]).flat_map(|root| source::modules(&root)).collect()
});

fn modules_in(folder: &str) -> Vec<Module> {
    let folder = checkout().join(folder);
    SIDECAR.iter().filter(|module| module.file.starts_with(&folder)).cloned().collect()
}

fn binary() -> Vec<Module> {
    modules_in("sidecar/src")
}

/// One module of the binary, with those in it.
fn part(name: &str) -> Vec<Module> {
    binary().into_iter().filter(|module| is_under(&module.name, &format!("crate::{name}"))).collect()
}

fn all_but(folder: &str) -> Vec<Module> {
    let folder = checkout().join(folder);
    SIDECAR.iter().filter(|module| !module.file.starts_with(&folder)).cloned().collect()
}

#[track_caller]
fn forbid(modules: &[Module], among: fn(&Module) -> &BTreeSet<String>, is_wrong: impl Fn(&str) -> bool) {
    assert!(!modules.is_empty(), "this rule is about a part that is not there");
    let mut wrong = Vec::new();
    for module in modules {
        wrong.extend(
            among(module).iter().filter(|it| is_wrong(it)).map(|it| format!("{}: {it}", module.file.display())),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn forbid_paths(modules: &[Module], prefixes: &[&str]) {
    forbid(modules, |module| &module.paths, |path| prefixes.iter().any(|prefix| is_under(path, prefix)));
}

#[track_caller]
fn forbid_words(modules: &[Module], words: &[&str]) {
    forbid(modules, |module| &module.identifiers, |word| words.contains(&word));
}

#[track_caller]
fn forbid_zellij(modules: &[Module]) {
    forbid(modules, |module| &module.identifiers, |word| word.to_lowercase().contains("zellij"));
}

#[track_caller]
fn forbid_io_and_clocks(modules: &[Module]) {
    forbid_paths(modules, &["std::fs", "std::net", "std::os", "std::process", "std::env", "std::thread", "tokio"]);
    forbid(modules, |module| &module.paths, |path| path.ends_with("::now"));
    forbid_words(modules, &["SystemTime", "elapsed", "println", "eprintln"]);
    // These methods of `Path` need no import.
    forbid_words(modules, &["exists", "is_file", "is_dir", "is_symlink", "canonicalize", "read_dir", "read_link"]);
}

/// Fails if one part of the binary imports any of these, even by way of others.
#[track_caller]
fn forbid_reaching(from: &str, others: &[&str]) {
    let graph = Graph::of(&binary());
    for other in others {
        let parts: Vec<&String> = graph.0.keys().filter(|part| part.split('/').next() == Some(other)).collect();
        assert!(!parts.is_empty(), "there is no part called {other}");
        for part in parts {
            assert_eq!(graph.chain(from, part, &mut BTreeSet::new()), None, "in\n{graph}");
        }
    }
}

/// What a crate is built with on any target, its tests apart.
fn dependencies(folder: &str) -> Vec<String> {
    let text = fs::read_to_string(checkout().join(folder).join("Cargo.toml")).unwrap();
    let manifest: toml::Value = toml::from_str(&text).unwrap();
    let targets = manifest.get("target").into_iter().flat_map(|targets| targets.as_table().unwrap().values());
    let tables = targets.chain([&manifest]).filter_map(|section| section.get("dependencies")?.as_table());
    tables.flat_map(|table| table.keys().cloned()).collect()
}

/// Of Zentry's own crates, it may depend only on these.
#[track_caller]
fn may_use(folder: &str, allowed: &[&str]) {
    let mut wrong = dependencies(folder);
    wrong.retain(|name| name.strip_prefix("zentry-").is_some_and(|own| !allowed.contains(&own)));
    assert!(wrong.is_empty(), "{folder} depends on {wrong:?}");
}

#[test]
fn the_sidecars_parts_import_each_other_in_no_cycle() {
    let graph = Graph::of(&binary());
    println!("{graph}");
    assert_eq!(graph.cycle(), None);
}

#[test]
fn a_feature_imports_no_other_feature_and_not_zellij() {
    let graph = Graph::of(&binary());
    for (feature, imports) in graph.0.iter().filter(|(part, _)| part.starts_with("features/")) {
        let others: Vec<&String> = imports.iter().filter(|part| part.starts_with("features")).collect();
        assert!(others.is_empty(), "{feature} imports {others:?}; use `Handle::call`");
    }
    forbid_words(&part("features"), &["zentry_zellij"]);
}

#[test]
fn the_command_line_sees_nothing_of_the_running_sidecar() {
    forbid_reaching("cli", &["state", "runtime", "features", "api", "daemon"]);
}

#[test]
fn the_state_does_no_io_and_reads_no_clock() {
    let state = part("state");
    forbid_io_and_clocks(&state);
    forbid_reaching("state", &["runtime", "features", "api", "daemon", "effects"]);
    forbid_words(&state, &["zentry_zellij", "zentry_stores"]);
    // It holds types that can also load and save themselves.
    forbid_words(&state, &["load", "saver", "write", "read_former"]);
    forbid_paths(&state, &["Roster::take"]);
    // It only spells a path with `~`.
    let is_allowed = |path: &str| ["zentry_platform::paths", "paths::short"].contains(&path);
    let is_platforms = |path: &str| is_under(path, "zentry_platform") || is_under(path, "paths");
    forbid(&state, |module| &module.paths, |path| is_platforms(path) && !is_allowed(path));
}

#[test]
fn the_runtime_knows_no_feature() {
    forbid_reaching("runtime", &["features", "api", "daemon"]);
}

#[test]
fn a_source_knows_neither_the_state_nor_another_source() {
    forbid_reaching("sources", &["state", "runtime"]);
    let sources = ["crate::sources::conversations", "crate::sources::status_reader", "crate::sources::tasks"];
    for source in sources {
        let others: Vec<&str> = sources.into_iter().filter(|other| *other != source).collect();
        forbid_paths(&part(source.trim_start_matches("crate::")), &others);
    }
}

#[test]
fn who_calls_is_decided_without_knowing_what_is_asked() {
    forbid_reaching("callers", &["state", "runtime"]);
    forbid_paths(&part("callers"), &["zentry_wire::Request", "zentry_wire::methods"]);
}

#[test]
fn the_wire_only_describes_messages() {
    let mut others = dependencies("sidecar/wire");
    others.retain(|name| !["schemars", "serde", "serde_json", "strum"].contains(&name.as_str()));
    assert!(others.is_empty(), "{others:?}");
    forbid_io_and_clocks(&modules_in("sidecar/wire"));
}

#[test]
fn the_engine_knows_no_file_socket_or_clock() {
    may_use("sidecar/engine", &["wire"]);
    let engine = modules_in("sidecar/engine");
    forbid_io_and_clocks(&engine);
    forbid_words(&engine, &["tokio", "Instant"]);
}

#[test]
fn tasks_know_neither_agents_nor_zellij_nor_the_sidecar() {
    may_use("sidecar/tasks", &["atomic"]);
    forbid_zellij(&modules_in("sidecar/tasks"));
}

#[test]
fn git_knows_no_zellij_and_agents_only_as_a_worktrees_occupants() {
    may_use("sidecar/git", &["atomic", "engine", "platform", "wire"]);
    let mut git = modules_in("sidecar/git");
    forbid_zellij(&git);
    git.retain(|module| !is_under(&module.name, "crate::worktree"));
    forbid_words(&git, &["zentry_engine", "zentry_platform", "zentry_wire"]);
}

#[test]
fn the_review_page_knows_neither_git_nor_zellij_and_its_state_does_no_io() {
    may_use("sidecar/review", &["engine", "platform", "wire"]);
    forbid_zellij(&modules_in("sidecar/review"));
    forbid_io_and_clocks(&modules_in("sidecar/review/src/page"));
}

#[test]
fn the_atomic_write_knows_no_other_part() {
    may_use("sidecar/atomic", &[]);
}

#[test]
fn the_host_seam_knows_no_host() {
    may_use("sidecar/host", &["engine", "wire"]);
    forbid_zellij(&modules_in("sidecar/host"));
    forbid_paths(&modules_in("sidecar/host"), &["std::fs", "std::net", "std::os", "std::process", "std::env"]);
}

#[test]
fn the_stores_know_no_pane_and_only_block() {
    may_use("sidecar/stores", &["atomic", "engine", "platform", "wire"]);
    forbid_words(&modules_in("sidecar/stores"), &["tokio", "PaneKey", "EntryId"]);
    forbid_zellij(&modules_in("sidecar/stores"));
}

#[test]
fn the_platform_knows_no_agent_and_of_zellij_only_each_systems_folders() {
    may_use("sidecar/platform", &["atomic", "engine", "wire"]);
    let mut platform = modules_in("sidecar/platform");
    forbid_words(&platform, &["Engine", "Catalog", "Manifest"]);
    platform.retain(|module| !is_under(&module.name, "crate::os"));
    forbid_zellij(&platform);
}

#[test]
fn only_the_os_module_knows_one_system_from_another() {
    let others = all_but("sidecar/platform/src/os");
    forbid_words(&others, &["target_os", "inotify", "libc"]);
    forbid(&others, |module| &module.literals, |text| text.starts_with("\"/proc"));
}

#[test]
fn zellijs_crate_knows_no_agent_and_alone_reads_its_variables() {
    may_use("sidecar/zellij", &["atomic", "engine", "host", "platform", "wire"]);
    forbid_words(&modules_in("sidecar/zellij"), &["Engine", "Catalog", "Manifest"]);
    forbid(&all_but("sidecar/zellij"), |module| &module.literals, |text| text.starts_with("\"ZELLIJ"));
    // These are public only for the fuzzer.
    forbid_paths(&binary(), &["zentry_zellij::connection", "zentry_zellij::listing", "zentry_zellij::proto"]);
}

#[test]
fn the_plugin_decides_no_state_and_its_logic_never_calls_zellij() {
    may_use("plugin", &["wire"]);
    forbid_words(&source::modules(&checkout().join("plugin/src/lib.rs")), &["zellij_tile"]);
}

#[test]
fn the_plugin_knows_no_agents_name() {
    fn files(path: &Path) -> Vec<PathBuf> {
        match path.read_dir() {
            Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
            Err(_) => vec![path.into()],
        }
    }
    let catalog = Catalog::built_in();
    for path in files(&checkout().join("plugin/src")).iter().filter(|path| !path.ends_with("tests.rs")) {
        let text = fs::read_to_string(path).unwrap();
        let name = text.split(|c: char| !c.is_alphanumeric()).find(|word| catalog.get(word).is_ok());
        assert_eq!(name, None, "in {}", path.display());
    }
}

#[test]
fn only_manifests_and_transcript_formats_name_an_agent() {
    let catalog = Catalog::built_in();
    let is_agent = |name: &str| name != "generic" && catalog.get(name).is_ok();
    let code = all_but("sidecar/engine/src/transcript/formats");
    forbid(&code, |module| &module.literals, |text| is_agent(text.trim_matches('"')));
}
