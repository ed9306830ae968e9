//! What runs in a tmux that a pane shows. Those processes descend from tmux's server, so the pane's own tree lacks them.

use std::process::{Command, Stdio};

use zentry_engine::fact::{Process, ProcessTree};
use zentry_engine::text;
use zentry_platform::{os, processes};

/// The job in front in the pane that a tmux client shows, as that client's children. This blocks.
pub fn guests(tree: &ProcessTree) -> Vec<Process> {
    let is_client = |process: &&Process| {
        process.group == tree.foreground && process.argv.first().is_some_and(|name| text::file_name(name) == "tmux")
    };
    let Some(client) = tree.processes.iter().find(is_client) else { return Vec::new() };
    let Some(inner) = shown_pane(client).and_then(processes::tree) else { return Vec::new() };
    let first = inner.processes.first().map(|first| first.id.pid);
    let mut guests: Vec<Process> = Vec::new();
    for process in inner.processes {
        let has_parent = guests.iter().any(|guest| guest.id.pid == process.parent);
        if process.group == inner.foreground {
            guests.push(Process { parent: if has_parent { process.parent } else { client.id.pid }, ..process });
        } else if has_parent && Some(process.parent) != first {
            // The other children of a shell at its prompt are only background jobs.
            guests.push(process);
        }
    }
    guests
}

/// The first process of the pane that has the client's keyboard.
fn shown_pane(client: &Process) -> Option<u32> {
    // Run the client's own binary, environment and folder: they match its server's protocol and socket.
    let mut tmux = Command::new(os::system().program(client.id.pid)?);
    tmux.env_clear().envs(processes::environment(client.id.pid)).current_dir(client.cwd.as_deref().unwrap_or("/"));
    // With -N it starts no server.
    tmux.arg("-N").args(socket_flags(&client.argv[1..])).args(["list-clients", "-F", "#{client_pid} #{pane_pid}"]);
    let listed = tmux.stdin(Stdio::null()).output().ok()?.stdout;
    let own = format!("{} ", client.id.pid);
    String::from_utf8_lossy(&listed).lines().find_map(|line| line.strip_prefix(&own)?.parse().ok())
}

/// Of tmux's own flags, which come before its command, those that choose the server.
fn socket_flags(args: &[String]) -> Vec<String> {
    let (mut args, mut flags) = (args.iter(), Vec::new());
    while let Some(cluster) = args.next().and_then(|arg| arg.strip_prefix('-')) {
        let Some(at) = cluster.find(['c', 'f', 'L', 'S', 'T']) else { continue };
        let (letter, attached) = cluster[at..].split_at(1);
        let value = if attached.is_empty() { args.next().map_or("", String::as_str) } else { attached };
        if ["L", "S"].contains(&letter) {
            flags.extend([format!("-{letter}"), value.to_owned()]);
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flags_before_the_command_choose_the_server() {
        let flags = |line: &str| socket_flags(&line.split(' ').map(String::from).collect::<Vec<_>>()).join(" ");
        assert_eq!(flags("-u -f -S -L work new -s x"), "-L work");
        assert_eq!(flags("-2uS/run/socket attach"), "-S /run/socket");
        assert_eq!(flags("new-session claude -L x"), "");
    }
}
