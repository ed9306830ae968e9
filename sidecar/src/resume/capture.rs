//! Reads from a running agent the way that it was launched.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use zentry_engine::fact::{Process, ProcessId};
use zentry_engine::launch::{ObservedLaunch, Recipe, kept_variables};
use zentry_engine::manifest::Manifest;
use zentry_platform::{files, os, paths, processes};
use zentry_wire::Millis;

use super::folder;

const LONGEST_JOB: usize = 8;
const LONGEST_SCRIPT: usize = 64 << 10;

pub struct Capture {
    pub recipe: Recipe,
    /// The process that the recipe starts.
    pub process: ProcessId,
    pub started_at: Millis,
    /// It was started on an earlier conversation.
    pub selects: bool,
    /// That of the outermost process that shows one. A wrapper that is kept sets its own variables again.
    environment: HashMap<String, String>,
}

pub fn identify(pid: u32) -> Option<ProcessId> {
    os::stat(pid).map(|stat| ProcessId { pid, start: stat.start })
}

/// The process, then its ancestors.
pub fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    os::lineage(pid).take(LONGEST_JOB)
}

/// `None` if `worker` has ended, or is not the agent itself, as when that runs behind ssh.
pub fn capture(manifest: &Manifest, worker: u32, seen: &ObservedLaunch) -> Option<Capture> {
    let group = os::stat(worker)?.group;
    let in_job = |pid: &u32| os::stat(*pid).is_some_and(|stat| stat.group == group);
    let pids: Vec<u32> = lineage(worker).take_while(in_job).collect();
    let tree = processes::tree(*pids.last()?)?;
    let described = |pid: &u32| tree.processes.iter().find(|process| process.id.pid == *pid).cloned();
    // A tree has only the start of a long command line.
    let whole = |process: Process| {
        let early = seen.argv.clone().filter(|_| process.id.pid == worker);
        Process { argv: early.unwrap_or_else(|| processes::argv(process.id.pid)), ..process }
    };
    let job: Vec<Process> = pids.iter().map_while(described).map(whole).collect();
    let reading = Recipe::read(manifest, &job, forwards_arguments)?;
    let environment = processes::environment(worker);
    let variables = variables(manifest, |name| environment.get(name).cloned());
    let outer = self::environment(worker, reading.outermost.id);
    let providers = providers(manifest, |name| outer.get(name).cloned());
    let mut recipe = Recipe { variables, providers, modes: seen.modes.clone(), ..reading.recipe };
    // An agent may have left the folder that it was started in, as for a worktree.
    if let Some(started_in) = environment.get("PWD") {
        folder::anchor_paths(&mut recipe, started_in);
    }
    let Process { id: process, started_at, .. } = *reading.outermost;
    Some(Capture { recipe, process, started_at, selects: reading.selects, environment: outer })
}

/// How to start a running agent again as it is now: its recipe, and its environment if that can be read.
pub fn running(
    manifest: &Manifest,
    worker: u32,
    seen: &ObservedLaunch,
    recorded: Option<Recipe>,
) -> Option<(Recipe, Option<HashMap<String, String>>)> {
    let Capture { mut recipe, environment, .. } = capture(manifest, worker, seen)?;
    if let Some(mut recorded) = recorded {
        recorded.modes.update(&seen.modes);
        // The roster may know a command line that was erased before this sidecar started.
        let is_erased = manifest.launch.as_ref()?.erases_argv && seen.argv.is_none();
        recipe = if is_erased { recorded } else { Recipe { modes: recorded.modes, ..recipe } };
    }
    Some((recipe, Some(environment).filter(|variables| !variables.is_empty())))
}

/// The environment of the outermost process that shows one, from `worker` up to `outermost`.
fn environment(worker: u32, outermost: ProcessId) -> HashMap<String, String> {
    let inner: Vec<u32> = lineage(worker).take_while(|pid| *pid != outermost.pid).collect();
    processes::first_environment([outermost.pid].into_iter().chain(inner.into_iter().rev()))
}

pub fn variables(manifest: &Manifest, value: impl Fn(&str) -> Option<String>) -> BTreeMap<String, String> {
    kept_variables(manifest).filter_map(|name| Some((name.clone(), value(name)?))).collect()
}

pub fn providers(manifest: &Manifest, value: impl Fn(&str) -> Option<String>) -> BTreeMap<String, String> {
    let hashed =
        |name: &String| Some((name.clone(), paths::short_hash(Path::new(&value(name).filter(|it| !it.is_empty())?))));
    manifest.launch.iter().flat_map(|launch| &launch.providers).filter_map(hashed).collect()
}

fn forwards_arguments(script: &str) -> bool {
    let text = files::read_limited(Path::new(script), LONGEST_SCRIPT).unwrap_or_default();
    ["$@", "${@", "$argv", "process.argv", "sys.argv"].iter().any(|all| String::from_utf8_lossy(&text).contains(all))
}
