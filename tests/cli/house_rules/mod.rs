//! Checks the table of parts in `docs/architecture.md`.

mod graph;
mod source;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use graph::Graph;
use source::{Module, is_under};
use zentry_engine::manifest::Catalog;
use zentry_test_support::checkout;

/// The folders of the libraries under `sidecar`.
fn libraries() -> Vec<String> {
    let folders = checkout().join("sidecar").read_dir().unwrap().map(|entry| entry.unwrap());
    let crates = folders.filter(|folder| folder.path().join("Cargo.toml").exists());
    crates.map(|folder| format!("sidecar/{}", folder.file_name().display())).collect()
}

fn library(folder: &str) -> Vec<Module> {
    source::modules(&checkout().join(folder).join("src/lib.rs"))
}

fn binary() -> Vec<Module> {
    source::modules(&checkout().join("sidecar/src/main.rs"))
}

/// One module of the binary, with those in it.
fn part(name: &str) -> Vec<Module> {
    binary().into_iter().filter(|module| is_under(&module.name, &format!("crate::{name}"))).collect()
}

/// The modules of the binary and its libraries, but for those in one folder.
fn all_but(folder: &str) -> Vec<Module> {
    let all = libraries().into_iter().flat_map(|folder| library(&folder)).chain(binary());
    all.filter(|module| !module.file.starts_with(checkout().join(folder))).collect()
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
    forbid_io_and_clocks(&library("sidecar/wire"));
}

#[test]
fn the_engine_knows_no_file_socket_or_clock() {
    may_use("sidecar/engine", &["wire"]);
    let engine = library("sidecar/engine");
    forbid_io_and_clocks(&engine);
    forbid_words(&engine, &["tokio", "Instant"]);
}

#[test]
fn tasks_know_neither_agents_nor_zellij_nor_the_sidecar() {
    may_use("sidecar/tasks", &["atomic"]);
    may_use("sidecar/atomic", &[]);
}

#[test]
fn the_host_seam_knows_no_host() {
    may_use("sidecar/host", &["engine", "wire"]);
    forbid_paths(&library("sidecar/host"), &["std::fs", "std::net", "std::os", "std::process", "std::env"]);
}

#[test]
fn the_stores_know_no_pane_and_only_block() {
    may_use("sidecar/stores", &["atomic", "engine", "platform", "wire"]);
    forbid_words(&library("sidecar/stores"), &["tokio", "PaneKey", "EntryId"]);
}

#[test]
fn only_the_platforms_os_module_knows_one_system_from_another() {
    may_use("sidecar/platform", &["atomic", "engine", "wire"]);
    let others = all_but("sidecar/platform/src/os");
    forbid_words(&others, &["target_os", "inotify", "libc"]);
    forbid(&others, |module| &module.literals, |text| text.starts_with("\"/proc"));
}

#[test]
fn zellijs_crate_knows_no_agent_and_alone_reads_its_variables() {
    may_use("sidecar/zellij", &["atomic", "engine", "host", "platform", "wire"]);
    forbid_words(&library("sidecar/zellij"), &["Engine", "Catalog", "Manifest"]);
    forbid(&all_but("sidecar/zellij"), |module| &module.literals, |text| text.starts_with("\"ZELLIJ"));
    // These are public only for the fuzzer.
    forbid_paths(&binary(), &["zentry_zellij::connection", "zentry_zellij::listing", "zentry_zellij::proto"]);
}

#[test]
fn the_plugin_decides_no_state_and_its_logic_never_calls_zellij() {
    may_use("plugin", &["wire"]);
    forbid_words(&library("plugin"), &["zellij_tile"]);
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
