//! Each manifest's flag table, against the `--help` of the installed agent.

use std::path::Path;
use std::process::Command;

use zentry_engine::launch::{Launch, Takes};
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_test_support::checkout;

/// The tests do not install these: Grok's publisher is unverified, and the others are large or need micromamba.
const NEVER_INSTALLED: [&str; 5] = ["grok", "kilo", "cline", "omp", "crush"];

struct Described {
    names: Vec<String>,
    /// More than one where the help does not tell them apart.
    takes: Vec<Takes>,
}

fn help(program: &str, subcommand: Option<&String>) -> String {
    let agents = std::env::var_os("ZENTRY_TEST_AGENTS").expect("the real agents are missing; run scripts/test");
    let home = tempfile::tempdir().unwrap();
    let can_seal = Command::new("unshare").args(["--net", "ip", "link"]).output().is_ok_and(|it| it.status.success());
    let mut command = Command::new(if can_seal { checkout().join("tests/tools/sealed") } else { "env".into() });
    command.args(can_seal.then_some(home.path())).arg(Path::new(&agents).join(program)).args(subcommand).arg("--help");
    let path = format!("{}:/usr/bin:/bin:/usr/sbin:/sbin", agents.to_str().unwrap());
    command.env_clear().env("HOME", home.path()).env("PATH", path).env("SEALED_PATH", agents);
    let output = command.current_dir(home.path()).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{program} --help: {text}");
    text
}

/// An entry starts with a dash near the margin, and goes on until the next one.
fn flags_in(help: &str) -> Vec<Described> {
    let mut entries: Vec<String> = Vec::new();
    for line in help.lines() {
        let text = line.trim_start();
        let is_flag = text.starts_with('-') && text.trim_start_matches('-').starts_with(char::is_alphanumeric);
        if is_flag && line.len() - text.len() <= 6 {
            entries.push(text.into());
        } else if let Some(entry) = entries.last_mut() {
            *entry += &format!("  {text}");
        }
    }
    entries.iter().map(|entry| describe(entry)).collect()
}

fn describe(entry: &str) -> Described {
    let usage = entry.split("  ").next().unwrap();
    let (names, value): (Vec<_>, Vec<_>) =
        usage.split([' ', ',', '=']).filter(|word| !word.is_empty()).partition(|word| word.starts_with('-'));
    let is_of_type = |name: &str| entry.contains(&format!("[{name}]"));
    let takes = match value.first() {
        Some(value) if value.contains("...") => vec![Takes::Several],
        Some(value) if value.starts_with('[') => vec![Takes::Optional],
        Some(_) => vec![Takes::One],
        None if is_of_type("array") => vec![Takes::Several, Takes::One],
        None if is_of_type("string") || is_of_type("number") => vec![Takes::One, Takes::Optional],
        None => vec![Takes::Nothing],
    };
    Described { names: names.into_iter().map(String::from).collect(), takes }
}

fn faults(manifest: &Manifest, launch: &Launch) -> Vec<String> {
    let subcommands = [&launch.resume, &launch.fork].into_iter().filter(|_| launch.fork_prints.is_none());
    let subcommands = subcommands.filter_map(|args| args.first().filter(|word| !word.starts_with('-')));
    let mut faults = Vec::new();
    for subcommand in subcommands.map(Some).chain([None]) {
        let described = flags_in(&help(&launch.command, subcommand));
        assert!(described.len() >= 5, "the help of {} was not understood", manifest.agent);
        for Described { names, takes } in described {
            for name in names.iter().filter(|name| !manifest.identity.skip_args.contains(name)) {
                let listed = launch.takes(name);
                if !listed.is_some_and(|listed| takes.contains(&listed)) {
                    faults.push(format!("{} {name} takes {takes:?}, but its manifest has {listed:?}", manifest.agent));
                }
            }
        }
    }
    faults
}

#[test]
fn every_flag_in_an_agents_help_is_in_its_manifest_and_takes_the_same_values() {
    let installer = std::fs::read_to_string(checkout().join("scripts/setup/agents")).unwrap();
    let is_installed =
        |agent: &str| !NEVER_INSTALLED.contains(&agent) && installer.contains(&format!("  {agent}) echo "));
    let catalog = Catalog::built_in();
    let installed = catalog.manifests().filter(|manifest| is_installed(&manifest.agent));
    let compared: Vec<_> = installed.filter_map(|manifest| Some(faults(manifest, manifest.launch.as_ref()?))).collect();
    assert!(compared.len() >= 8, "only {} agents were compared", compared.len());
    assert_eq!(compared.concat(), Vec::<String>::new());
}
