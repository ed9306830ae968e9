//! Both ends of a jump to another machine.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use zentry_wire::Method;
use zentry_wire::remote::Query;
use zentry_wire::{Code, Entry, EntryId, Error, LocalId};
use zentry_zellij::program::Zellij;

use crate::client::Sidecar;
use crate::ssh::{self, hosts};

/// How a nested Zellij's messages to the outer one begin.
const NESTED: &[u8] = b"\x1bP26661n";

pub fn open(id: &str) -> Result<()> {
    let Ok(EntryId { host: Some(host), local }) = id.parse() else {
        bail!(Error::new(Code::Usage, "that is no remote's id; use `zentry focus HOST/TARGET`"));
    };
    hosts::check(&host)?;
    let id = local.to_string();
    let words = match &local {
        LocalId::Task(task) => vec!["task", "attach", "--in-pane", task],
        _ => vec!["remote", "enter", &id],
    };
    // This process stays, since the sidecar knows a window by it.
    let mut ssh =
        ssh::command(&host, true, &words).stdout(Stdio::piped()).spawn().map_err(|error| ssh::cannot_run(&error))?;
    show(ssh.stdout.take().context("ssh has no pipe")?, io::stdout())?;
    ensure!(ssh.wait()?.code() != Some(255), "the connection to {host} failed; press Enter to try again");
    Ok(())
}

/// Copies the output and disables [`NESTED`] messages. They would cover the pane with a question at every
/// jump, and could take this machine's keys.
fn show(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let (mut chunk, mut matched) = (vec![0; 1 << 16], 0);
    while let count @ 1.. = from.read(&mut chunk)? {
        for byte in &mut chunk[..count] {
            matched = if *byte == NESTED[matched] { matched + 1 } else { usize::from(*byte == NESTED[0]) };
            if matched == NESTED.len() {
                (*byte, matched) = (b'x', 0);
            }
        }
        to.write_all(&chunk[..count])?;
        to.flush()?;
    }
    Ok(())
}

pub fn enter(id: String) -> Result<()> {
    let zellij = Zellij::find()?;
    let entry: Entry = Sidecar::connect()?.ask_json(&Query::FocusNextClient { id }.request())?;
    let location = entry.location().context("that is no pane; use `zentry focus HOST/TARGET`")?;
    Err(zellij.command().args(["attach", "--", &location.session]).exec()).context("cannot run Zellij")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_sessions_message_is_spoilt_wherever_a_read_ends() {
        let output = b"n\x1bP2\x1bP26661nAAAA\x1b\\n";
        for (first, rest) in (0..output.len()).map(|at| output.split_at(at)) {
            let mut shown = Vec::new();
            show(first.chain(rest), &mut shown).unwrap();
            assert_eq!(shown, b"n\x1bP2\x1bP26661xAAAA\x1b\\n");
        }
    }
}
