//! Which agent a pane runs: from its processes, and from text only where they are out of sight.

mod gateway;
pub(crate) mod program;
mod text_match;

use std::sync::Arc;

pub use gateway::Gateway;
pub use program::{is_shell, script_of};
pub use text_match::by_text;

use crate::fact::{Process, ProcessTree};
use crate::manifest::{Catalog, Manifest};
use program::Program;

#[derive(Debug)]
pub enum Occupant<'a> {
    Agent(AgentMatch<'a>),
    /// A program such as ssh, behind which anything could run.
    Gateway(&'a Process, Gateway),
    Plain,
}

#[derive(Debug)]
pub struct AgentMatch<'a> {
    pub manifest: &'a Arc<Manifest>,
    pub process: &'a Process,
    /// The same agent's innermost process: some start through a launcher of their own name.
    pub worker: &'a Process,
    /// Stopped with Ctrl-Z.
    pub suspended: bool,
    pub evidence: String,
}

pub fn occupant<'a>(catalog: &'a Catalog, tree: &'a ProcessTree) -> Occupant<'a> {
    let mut front: Vec<&Process> = Vec::new();
    let mut others: Vec<u32> = Vec::new();
    for process in &tree.processes {
        let in_job = process.group == tree.foreground;
        // A wrapper such as `script` gives its child a terminal and a group of its own. The children of
        // a shell at its prompt are only background jobs.
        let wrapped =
            front.iter().any(|outer| outer.id.pid == process.parent && !Program::of(outer).is_idle_shell(tree));
        if others.contains(&process.parent) {
            others.push(process.id.pid);
        } else if in_job || wrapped {
            match role(catalog, process) {
                Role::Agent(manifest, evidence) => {
                    return Occupant::Agent(found(catalog, tree, process, manifest, evidence));
                }
                // What a daemon or a headless run starts is not the pane's agent either.
                Role::Skipped => others.push(process.id.pid),
                Role::Other => front.push(process),
            }
        }
    }
    // This pane shows another machine's agent, which the remote link lists already.
    if front.iter().any(|process| process.argv.get(1..3).is_some_and(|verb| verb == ["remote", "window"])) {
        return Occupant::Plain;
    }
    if let Some((process, gateway)) = front.iter().find_map(|process| Some((*process, Gateway::of(process)?))) {
        return Occupant::Gateway(process, gateway);
    }
    let suspended =
        tree.processes.iter().filter(|process| process.stopped).find_map(|process| match role(catalog, process) {
            Role::Agent(manifest, evidence) => Some(found(catalog, tree, process, manifest, evidence)),
            _ => None,
        });
    suspended.map_or(Occupant::Plain, Occupant::Agent)
}

enum Role<'a> {
    Agent(&'a Arc<Manifest>, String),
    Skipped,
    Other,
}

fn role<'a>(catalog: &'a Catalog, process: &Process) -> Role<'a> {
    let program = Program::of(process);
    match catalog.manifests().find_map(|manifest| Some((manifest, program.matches(&manifest.identity)?))) {
        Some((manifest, _)) if program.is_skipped(&manifest.identity) => Role::Skipped,
        Some((manifest, how)) => Role::Agent(manifest, format!("process {} {how}", process.id.pid)),
        None => Role::Other,
    }
}

fn found<'a>(
    catalog: &'a Catalog,
    tree: &'a ProcessTree,
    process: &'a Process,
    manifest: &'a Arc<Manifest>,
    evidence: String,
) -> AgentMatch<'a> {
    let same_agent =
        |child: &Process| matches!(role(catalog, child), Role::Agent(other, _) if Arc::ptr_eq(other, manifest));
    let inner = |outer: &&'a Process| {
        let children = tree.processes.iter().filter(|child| child.parent == outer.id.pid && child.id != outer.id);
        children.filter(|child| child.group == outer.group).find(|child| same_agent(child))
    };
    // A wrapper script's subshell, or a tool about to start, has its parent's command line and is not the agent.
    let nested = std::iter::successors(Some(process), inner).take(4);
    let worker = nested.filter(|inner| !inner.is_fork).last().unwrap_or(process);
    let suspended = process.stopped && process.group != tree.foreground;
    AgentMatch { manifest, process, worker, suspended, evidence }
}
