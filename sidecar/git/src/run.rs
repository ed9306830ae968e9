//! Runs one git command, with a clean environment and with limits on its time and output.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, getpriority_process, setpriority_process};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_OUTPUT: usize = 64 << 20;
const MAX_ERROR: u64 = 16 << 10;
const BACKGROUND_NICENESS: i32 = 10;

/// These name the user's own configuration. Other `GIT_` variables could point git at another repository.
const INHERITED: [&str; 4] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"];

/// The command line outranks every configuration file, and is passed on to submodules.
const NO_PROGRAMS: [&str; 7] = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "log.showSignature=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "color.ui=false",
];

/// A git command that has not run yet.
#[must_use]
pub struct Git {
    command: Command,
    name: String,
    input: Option<Vec<u8>>,
    timeout: Duration,
    max_output: usize,
    pub(crate) in_background: bool,
}

pub struct Output {
    /// `None` if a signal ended git, as it does when the output is cut.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
    /// The output passed its limit, and `stdout` is only its beginning.
    pub truncated: bool,
}

impl Git {
    /// Git as the user would run it, with hooks and filters.
    pub(crate) fn plain(folder: &Path) -> Self {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            let identity = text.starts_with("GIT_AUTHOR_") || text.starts_with("GIT_COMMITTER_");
            if text.starts_with("GIT_") && !identity && !INHERITED.contains(&&*text) {
                command.env_remove(name);
            }
        }
        command.current_dir(folder).arg("--no-pager").env("GIT_TERMINAL_PROMPT", "0").env("GIT_EDITOR", ":");
        Self {
            command,
            name: String::new(),
            input: None,
            timeout: TIMEOUT,
            max_output: MAX_OUTPUT,
            in_background: false,
        }
    }

    /// Git that takes no optional lock, fetches nothing, and runs no hook, monitor or signature check.
    pub(crate) fn read_only(folder: &Path) -> Self {
        let mut git = Self::plain(folder);
        git.command.args(NO_PROGRAMS.iter().flat_map(|setting| ["-c", setting]));
        // Git before 2.39.4 lacks GIT_NO_LAZY_FETCH, so every transport is forbidden too.
        git.env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_ALLOW_PROTOCOL", "")
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("LC_ALL", "C")
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        if self.name.is_empty() {
            self.name = argument.as_ref().to_string_lossy().into_owned();
        }
        self.command.arg(argument);
        self
    }

    pub fn args(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        arguments.into_iter().fold(self, Self::arg)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(input.into()), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn max_output(self, max_output: usize) -> Self {
        Self { max_output, ..self }
    }

    /// Fails only if git cannot be started or runs out of time.
    pub fn run(mut self) -> Result<Output> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let folder = self.command.get_current_dir().unwrap_or(Path::new(".")).to_owned();
        let mut child = (self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn())
            .with_context(|| format!("cannot run git in {}; is it installed and on the PATH?", folder.display()))?;
        if self.in_background {
            let niceness = getpriority_process(None).unwrap_or_default() + BACKGROUND_NICENESS;
            let _ = setpriority_process(Some(Pid::from_child(&child)), niceness);
        }
        if let (Some(mut pipe), Some(input)) = (child.stdin.take(), self.input) {
            thread::spawn(move || pipe.write_all(&input));
        }
        let (stdout, mut stderr) = child.stdout.take().zip(child.stderr.take()).context("git has no pipes")?;
        let errors = thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = stderr.by_ref().take(MAX_ERROR).read_to_end(&mut bytes);
            let _ = io::copy(&mut stderr, &mut io::sink());
            bytes
        });
        let (sender, finished) = mpsc::channel();
        let limit = self.max_output;
        thread::spawn(move || {
            let mut bytes = Vec::new();
            // Closing the pipe at the limit ends git.
            let read = stdout.take(limit as u64 + 1).read_to_end(&mut bytes);
            sender.send((read.map(|_| bytes), errors.join().unwrap_or_default()))
        });
        let Ok((stdout, stderr)) = finished.recv_timeout(self.timeout) else {
            let _ = child.kill();
            let _ = child.wait();
            bail!("git {} took more than {} s in {}", self.name, self.timeout.as_secs(), folder.display());
        };
        let code = child.wait()?.code();
        let mut stdout = stdout?;
        let truncated = stdout.len() > limit;
        stdout.truncate(limit);
        // It ends up in messages, which show no control characters.
        let stderr = String::from_utf8_lossy(&stderr).trim().replace('\t', "  ");
        Ok(Output { code, stdout, stderr, truncated })
    }

    /// For a command whose failure is an answer, which that of a killed one is not.
    pub fn answer(self) -> Result<Output> {
        let name = self.name.clone();
        let output = self.run()?;
        if output.code.is_none() && !output.truncated {
            bail!("git {name} was killed");
        }
        Ok(output)
    }

    /// The whole output of a command that must succeed.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let (name, limit) = (self.name.clone(), self.max_output);
        let output = self.answer()?;
        if output.truncated {
            bail!("git {name} printed more than {} MB", limit >> 20);
        }
        if output.code != Some(0) {
            bail!("git {name} failed: {}", output.stderr);
        }
        Ok(output.stdout)
    }

    /// As [`Self::bytes`], without the last newline.
    pub fn text(self) -> Result<String> {
        Ok(line(&self.bytes()?))
    }

    /// For commands that exit with 1 to say "no" or "there is none".
    pub fn optional(self) -> Result<Option<String>> {
        let name = self.name.clone();
        let output = self.answer()?;
        match output.code {
            Some(0) => Ok(Some(line(&output.stdout))),
            Some(1) => Ok(None),
            _ => bail!("git {name} failed: {}", output.stderr),
        }
    }
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(bytes)).into_owned()
}

/// The fields of output that `-z` has ended with NULs.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|byte| *byte == 0).filter_map(|field| field.strip_suffix(b"\0"))
}
