//! Agents that keep their entries while they have no process, and what parking one would end.

use serde::{Deserialize, Serialize};
use zentry_wire::status::{Turn, Usage};
use zentry_wire::{Entry, Millis};

use crate::carryover::Carryover;
use crate::fact::{Process, ProcessTree};
use crate::identity::is_shell;
use crate::identity::program::Program;
use crate::manifest::Manifest;
use crate::transcript::Edit;
use crate::work::AgentWork;

/// An agent starts its tool servers within this time.
const START_UP: Millis = 3000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ParkedAgent {
    pub agent: String,
    pub name: Option<String>,
    pub topic: Option<String>,
    pub conversation: Option<String>,
    pub cwd: String,
    pub carryover: Carryover,
    pub last_seen: LastSeen,
    /// It is being stopped or woken, so an agent that is found in its pane is this one.
    pub may_run: bool,
}

/// What only a running agent can tell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastSeen {
    pub since: Option<Millis>,
    pub project: Option<String>,
    pub turn: Option<Turn>,
    pub usage: Usage,
    pub answer_start: Option<String>,
    /// Where it worked, which need not be where its process was.
    pub folder: Option<String>,
    /// `None` if its transcript was not read.
    pub edited: Option<Vec<Edit>>,
}

impl LastSeen {
    pub fn of(entry: &Entry, work: &AgentWork) -> Self {
        let Entry { since, project, turn, usage, answer_start, .. } = entry.clone();
        let edited = work.transcript.as_ref().map(|transcript| transcript.edited.clone());
        Self { since, project, turn, usage, answer_start, folder: work.folder().map(String::from), edited }
    }
}

/// The processes of a tree whose root is an agent, without the daemon that it shares with others.
pub fn own_processes<'a>(manifest: &Manifest, tree: &'a ProcessTree) -> Vec<&'a Process> {
    let mut own: Vec<&Process> = tree.processes.first().into_iter().collect();
    for process in tree.processes.iter().skip(1) {
        let program = Program::of(process);
        let is_daemon = process.group != own[0].group
            && program.matches(&manifest.identity).is_some()
            && manifest.identity.daemon_arg.as_ref().is_some_and(|word| process.argv.contains(word));
        if !is_daemon && own.iter().any(|parent| parent.id.pid == process.parent) {
            own.push(process);
        }
    }
    own
}

/// The first of an agent's own processes that is a command, and no tool server or language server.
///
/// A command usually has a shell, a process group of its own and a late start. A server has at most one of these,
/// and a helper program of the agent's own is named after it.
pub fn running_command<'a>(own: &[&'a Process], worker: u32) -> Option<&'a Process> {
    let agent = own.iter().position(|process| process.id.pid == worker)?;
    let helpers = format!("{}-", own[agent].name);
    let is_command = |process: &&&Process| {
        let signs = [
            is_shell(&process.name),
            process.group != own[agent].group,
            process.started_at > own[agent].started_at + START_UP,
        ];
        let is_helper = process.parent == worker && process.name.starts_with(&helpers);
        !is_helper && signs.into_iter().filter(|sign| *sign).count() >= 2
    };
    own[agent + 1..].iter().find(is_command).copied()
}

/// A shell that reads its commands from its terminal.
pub fn is_interactive_shell(process: &Process) -> bool {
    Program::of(process).is_interactive_shell()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fact::ProcessId;
    use crate::manifest::Catalog;

    /// Each is a parent, a group, a start and a command line. Their pids count from 1.
    fn tree(rows: &[(u32, u32, Millis, &str)]) -> ProcessTree {
        let process = |(pid, &(parent, group, started_at, line)): (u32, &(u32, u32, Millis, &str))| {
            let argv: Vec<String> = line.split(' ').map(String::from).collect();
            let (id, name) = (ProcessId { pid, start: 1 }, argv[0].clone());
            Process { id, parent, group, started_at, name, argv, ..Process::default() }
        };
        ProcessTree { processes: (1..).zip(rows).map(process).collect(), foreground: 1 }
    }

    #[test]
    fn a_shared_daemon_and_its_commands_are_not_the_agents_own() {
        let tree = tree(&[(0, 1, 0, "codex"), (1, 2, 0, "codex app-server"), (1, 1, 0, "mcp"), (2, 4, 9000, "bash")]);
        let own = own_processes(Catalog::built_in().get("codex").unwrap(), &tree);
        assert_eq!(own.iter().map(|process| process.id.pid).collect::<Vec<_>>(), [1, 3]);
        assert_eq!(running_command(&own, 1), None);
    }

    #[test]
    fn an_agents_helper_is_no_command_but_what_that_runs_is() {
        let rows = [(0, 1, 0, "codex"), (1, 2, 9000, "codex-code-mode-host"), (2, 3, 9000, "sleep 300")];
        let command = |rows| running_command(&Vec::from_iter(&tree(rows).processes), 1).map(|it| it.id.pid);
        assert_eq!([command(&rows[..2]), command(&rows)], [None, Some(3)]);
    }

    #[test]
    fn commands_are_told_from_servers() {
        let is_command = |group, started_at, line| {
            let tree = tree(&[(0, 1, 0, "claude"), (1, group, started_at, line)]);
            running_command(&tree.processes.iter().collect::<Vec<_>>(), 1).is_some()
        };
        assert!(is_command(2, 60_000, "sleep 300") && is_command(2, 0, "bash -c make"));
        assert!(is_command(1, 60_000, "sh -c make"));
        assert!(!is_command(1, 0, "sh -c mcp") && !is_command(2, 0, "mcp") && !is_command(1, 60_000, "rust-analyzer"));
    }
}
