//! The `zellij` program. It costs too much to be run for watching.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use zentry_engine::text;
use zentry_platform::{os, paths};
use zentry_wire::{Code, Error};

const OLDEST: (u32, u32) = (0, 45);
const REMEDY: &str = "Zentry needs Zellij 0.45 or later: get it from https://zellij.dev/documentation/installation \
                      or with `cargo install --locked zellij`, and put it on PATH (or name it in ZENTRY_ZELLIJ)";

fn version_of(program: &Path) -> std::io::Result<String> {
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output()?;
    let said = text::one_line(&String::from_utf8_lossy(&output.stdout), 80);
    Ok(said.strip_prefix("zellij ").unwrap_or_default().to_owned())
}

fn is_supported(version: &str) -> Option<bool> {
    let mut numbers = version.split('.').map_while(|number| number.parse::<u32>().ok());
    Some(numbers.next().zip(numbers.next())? >= OLDEST)
}

/// The version of a running server, if it is known to be too old. A session outlives an upgrade of Zellij.
pub(crate) fn outdated_version(server: u32) -> Option<String> {
    version_of(&os::system().program(server)?).ok().filter(|version| is_supported(version) == Some(false))
}

/// Zellij's report of a fault in a file, as `FILE:LINE: CAUSE`.
fn located_fault(report: &str) -> Option<String> {
    let file = report.split_once("Begin snippet for ")?.1.split_once(" starting at line")?.0;
    let (place, cause) = report.lines().find_map(|line| line.trim().strip_prefix("label "))?.split_once(": ")?;
    let line = place.split_once("line ")?.1.split(',').next()?;
    Some(format!("{}:{line}: {cause}", paths::short(Path::new(file))))
}

#[derive(Debug, Clone)]
pub struct Zellij {
    program: PathBuf,
    pub version: String,
}

impl Zellij {
    pub fn find() -> Result<Self, Error> {
        let program = PathBuf::from(env::var_os("ZENTRY_ZELLIJ").unwrap_or_else(|| "zellij".into()));
        let refuse = |cause: String| Error::new(Code::ZellijUnavailable, format!("{cause}. {REMEDY}"));
        let version =
            version_of(&program).map_err(|error| refuse(format!("cannot run `{}`: {error}", program.display())))?;
        match is_supported(&version) {
            Some(true) => Ok(Self { program, version }),
            Some(false) => Err(refuse(format!("Zellij {version} is too old"))),
            None => Err(refuse(format!("`{} --version` names no version of Zellij", program.display()))),
        }
    }

    pub fn command(&self) -> Command {
        Command::new(&self.program)
    }

    /// Whether Zellij's own parser accepts this layout, with the user's configuration.
    pub(crate) fn check_layout(&self, layout: &Path) -> Result<()> {
        Self::check(self.command().arg("--layout").arg(layout))
    }

    /// Whether plain `zellij` gets past reading its configuration and its default layout.
    pub fn check_defaults(&self) -> Result<()> {
        Self::check(&mut self.command()).context("plain `zellij` cannot start")
    }

    fn check(command: &mut Command) -> Result<()> {
        // With these, Zellij words a fault as plain lines, and draws no picture of it.
        let command = command.args(["setup", "--check"]).envs([("NO_COLOR", "1"), ("NO_GRAPHICS", "1")]);
        let output = command.stdin(Stdio::null()).output().context("cannot run Zellij")?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", text::one_line(&located_fault(&said).unwrap_or(said.into()), 500));
        Ok(())
    }

    pub fn output(&self, args: &[&str]) -> Result<String> {
        let output = self.command().args(args).stdin(Stdio::null()).output().context("cannot run Zellij")?;
        let complaint = text::one_line(&String::from_utf8_lossy(&output.stderr), 400);
        ensure!(output.status.success(), "`zellij {}` failed: {complaint}", args.join(" "));
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
