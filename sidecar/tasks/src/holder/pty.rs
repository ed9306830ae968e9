//! The pseudo-terminal, and the command in it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use filedescriptor::FileDescriptor;
use nix::sys::signal::{SIGTTOU, SigSet};
use portable_pty::PtySize;
use rustix::fs::{Mode, OFlags};
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::termios::{self, InputModes, OptionalActions, Winsize};

use crate::{Exit, Record, Size, group};

/// How long the processes that a command leaves behind have to finish its output.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub struct Pty {
    /// Not portable-pty's writer, which types an end of file when it is dropped.
    master: File,
    /// Kept open, so that a command that closes its streams does not hang the terminal up.
    _slave: File,
    group: Pid,
}

impl Pty {
    pub fn spawn(Record { command, cwd, limits, id, .. }: &Record) -> Result<(Self, Child)> {
        let (program, args) = command.split_first().context("there is no command; give one after `--`")?;
        ensure!(cwd.is_dir(), "there is no folder {}; create it, or name another", cwd.display());
        let Size { cols, rows } = limits.size.clamped();
        let pair = portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() })?;
        let (master, name) = pair.master.as_raw_fd().zip(pair.master.tty_name()).context("the terminal has no name")?;
        let master = FileDescriptor::dup(&master)?.as_file()?;
        let slave = File::from(rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?);
        let mut modes = termios::tcgetattr(&slave)?;
        modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;

        // Not portable-pty's spawn, which takes a failed exec for a success.
        let mut command = Command::new(program);
        command.args(args).current_dir(cwd).env("PWD", cwd).env("TERM", "xterm-256color").env("ZENTRY_TASK", id);
        command.env_remove("COLUMNS").env_remove("LINES");
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave.try_clone()?);
        // The holder leads the session: a leader's exit hangs up the rest, such as a `tee` with lines still to write.
        process::ioctl_tiocsctty(&slave)?;
        run_in_foreground(&mut command, slave.try_clone()?)?;
        let child = command.spawn().map_err(|error| not_started(program, cwd, &error))?;
        Ok((Self { master, _slave: slave, group: Pid::from_child(&child) }, child))
    }

    pub fn handle(&self) -> io::Result<File> {
        self.master.try_clone()
    }

    pub fn resize(&self, Size { cols, rows }: Size) {
        termios::tcsetwinsize(&self.master, Winsize { ws_col: cols, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }).ok();
    }

    /// Reaches the command's group, and the job that a shell has put in the foreground.
    pub fn signal(&self, signal: Signal) {
        let foreground = termios::tcgetpgrp(&self.master).ok().filter(|group| *group != self.group);
        for group in foreground.into_iter().chain([self.group]) {
            process::kill_process_group(group, signal).ok();
        }
    }
}

#[allow(unsafe_code)]
fn run_in_foreground(command: &mut Command, terminal: File) -> io::Result<()> {
    // A process outside the foreground is otherwise stopped when it changes the terminal. Later threads inherit this.
    let stop = SigSet::from_iter([SIGTTOU]);
    stop.thread_block()?;
    let take_terminal = move || {
        stop.thread_block()?;
        termios::tcsetpgrp(&terminal, process::getpid())?;
        Ok(stop.thread_unblock()?)
    };
    // SAFETY: system calls, which neither allocate nor lock.
    unsafe { command.process_group(0).pre_exec(take_terminal) };
    Ok(())
}

/// Returns once the command has ended, and the rest of its group has too or has had its time.
pub fn wait(command: &Child) -> io::Result<Exit> {
    let group = Pid::from_child(command);
    let exit = loop {
        let status = rustix::io::retry_on_intr(|| process::waitpid(Some(group), WaitOptions::UNTRACED))?;
        let Some((_, status)) = status else { continue };
        if let Some(exit) = status.exit_status().map(Exit::Code).or(status.terminating_signal().map(Exit::Signal)) {
            break exit;
        }
        // There is no shell to return to after Ctrl-Z.
        if status.stopping_signal() == Some(Signal::TSTP.as_raw()) {
            process::kill_process_group(group, Signal::CONT).ok();
        }
    };
    group::ends_within(group, LAST_WORDS);
    Ok(exit)
}

fn not_started(program: &str, cwd: &Path, error: &io::Error) -> anyhow::Error {
    let cause = match (error.kind(), interpreter(program, cwd)) {
        (io::ErrorKind::NotFound, Some(interpreter)) => {
            format!("its interpreter {interpreter:?} is missing; mend its #! line")
        }
        (io::ErrorKind::NotFound, None) if program.contains(' ') => {
            "there is no such program; give each word as an argument, or use `sh -c`".into()
        }
        (io::ErrorKind::NotFound, None) => "there is no such program; check its name and PATH".into(),
        (io::ErrorKind::PermissionDenied, _) => "it is not an executable file; check it, or `chmod +x` it".into(),
        _ => error.to_string(),
    };
    anyhow!("cannot run `{program}`: {cause}")
}

fn interpreter(program: &str, cwd: &Path) -> Option<String> {
    let path = std::env::var_os("PATH").filter(|_| !program.contains('/')).unwrap_or_default();
    let script =
        std::env::split_paths(&path).map(|folder| cwd.join(folder).join(program)).find(|file| file.is_file())?;
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    Some(String::from_utf8_lossy(start.strip_prefix(b"#!")?).trim_start().split([' ', '\n']).next()?.to_owned())
}
