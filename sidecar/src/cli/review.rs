//! `zentry review`

use std::env;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use zentry_engine::text;
use zentry_platform::paths;
use zentry_wire::git::{ChangedFile, FileStatus, MarkReview, ReadReview, Review, Since};
use zentry_wire::{Code, Error, UNKNOWN};

use super::output::{Output, table};
use super::review_page;
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Args)]
pub struct Args {
    target: String,
    /// Where the diff starts
    #[arg(long, value_enum, ignore_case = true, default_value = "review")]
    since: SinceFlag,
    /// Mark what is shown as reviewed, so that the next review starts there
    #[arg(long)]
    mark: bool,
    /// Open the review page, to search, comment and edit
    #[arg(long, conflicts_with = "mark")]
    page: bool,
    /// The page runs in a pane of its own, which closes with it
    #[arg(long, hide = true, requires = "page")]
    close_pane: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum SinceFlag {
    /// What was last marked as reviewed, or else the agent's start
    Review,
    /// The start of its latest turn, up to that turn's end
    Turn,
    /// The agent's start
    Start,
    /// Where its branch left the base
    Base,
}

impl From<SinceFlag> for Since {
    fn from(flag: SinceFlag) -> Self {
        match flag {
            SinceFlag::Review => Self::Review,
            SinceFlag::Turn => Self::Turn,
            SinceFlag::Start => Self::Start,
            SinceFlag::Base => Self::Base,
        }
    }
}

pub fn run(Args { target, since, mark, page: is_page, close_pane }: Args, output: Output) -> Result<()> {
    if is_page {
        ensure!(!output.json, Error::new(Code::Usage, "the page prints no JSON; leave out --page or --json"));
        review_page::run(target, since.into())?;
        return if close_pane { review_page::close_own_pane() } else { Ok(()) };
    }
    let request = ReadReview { target, since: since.into(), max_patch: None, origin: client::origin() };
    let review = Sidecar::connect()?.without_timeout().ask(&request)?;
    if output.json {
        output.print(&review, String::new)?;
    } else if review.files.is_empty() || !io::stdout().is_terminal() {
        // Only the patch goes to a pipe.
        [heading(&review)].iter().chain(&review.notes).for_each(|line| eprintln!("{}", text::path(line)));
        io::stdout().write_all(patch(&review.patch, false).as_bytes())?;
    } else {
        let in_colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        page(&format!("{}\n\n{}", overview(&review), patch(&review.patch, in_colour)))?;
    }
    if mark {
        let ReadReview { target, origin, .. } = request;
        Sidecar::connect()?.without_timeout().ask(&MarkReview { target, snapshot: review.snapshot, origin })?;
    }
    Ok(())
}

fn heading(review: &Review) -> String {
    let period = match review.since {
        Since::Review => "since the last review",
        Since::Turn => "in the latest turn",
        Since::Start => "since the agent started",
        Since::Base => "since the base",
    };
    let total =
        |lines: fn(&ChangedFile) -> Option<u32>| review.files.iter().filter_map(lines).map(u64::from).sum::<u64>();
    let (added, removed) = (total(|file| file.added), total(|file| file.removed));
    match review.files.len() {
        0 => format!("Nothing changed {period}"),
        1 => format!("1 file changed {period}: +{added} −{removed}"),
        count => format!("{count} files changed {period}: +{added} −{removed}"),
    }
}

fn overview(review: &Review) -> String {
    let row = |file: &ChangedFile| {
        let status = match file.status {
            FileStatus::Added => " added",
            FileStatus::Modified => " modified",
            FileStatus::Deleted => " deleted",
            FileStatus::Renamed => " renamed",
        };
        let path = file.from.as_ref().map_or_else(|| file.path.clone(), |from| format!("{from} → {}", file.path));
        let lines =
            file.added.zip(file.removed).map_or(UNKNOWN.into(), |(added, removed)| format!("+{added} −{removed}"));
        let source = if file.in_transcript == Some(true) { "in its transcript" } else { "" };
        [status.into(), text::path(&path), lines, source.into()]
    };
    let files = table(review.files.iter().map(row));
    let notes = review.notes.iter().map(|note| text::path(note));
    [heading(review), files].into_iter().chain(notes).collect::<Vec<_>>().join("\n")
}

/// With every control character replaced, except tabs and line ends.
fn patch(patch: &str, in_colour: bool) -> String {
    let (mut shown, mut in_hunk) = (String::with_capacity(patch.len()), false);
    for line in patch.split_inclusive('\n') {
        let body = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line);
        in_hunk = body.starts_with("@@") || in_hunk && !body.starts_with("diff ");
        let colour = match body.chars().next() {
            _ if !in_colour => None,
            _ if !in_hunk => Some(1),
            Some('@') => Some(36),
            Some('+') => Some(32),
            Some('-') => Some(31),
            _ => None,
        };
        let safe = body.replace(|c| c != '\t' && text::is_unsafe(c), "\u{fffd}");
        shown += &colour.map_or_else(|| safe.clone(), |colour| format!("\x1b[{colour}m{safe}\x1b[m"));
        shown += &line[body.len()..];
    }
    shown
}

/// The pager is chosen as git would, except that a repository has no say in it.
fn page(text: &str) -> Result<()> {
    let configured = || {
        // With `--global`, git would read only one of the user's two files.
        let output = Command::new("git").args(["config", "core.pager"]).env("GIT_DIR", "/dev/null").output();
        output
            .ok()
            .filter(|output| output.status.success())
            .map(|output| String::from_utf8_lossy(&output.stdout).into())
    };
    let chosen = env::var("GIT_PAGER").ok().or_else(configured).or_else(|| env::var("PAGER").ok());
    let pager = chosen.unwrap_or_else(|| "if command -v less >/dev/null; then less; else cat; fi".into());
    let mut shell = Command::new("sh");
    shell.args(["-c", if pager.trim().is_empty() { "cat" } else { &pager }]).stdin(Stdio::piped());
    // Some pagers read the configuration of the repository that they run in.
    shell.current_dir(paths::home()).env("LESS", env::var_os("LESS").map_or("FRX".into(), with_colour));
    let mut child = shell.spawn().context("cannot run sh")?;
    // Quitting the pager early closes the pipe.
    child.stdin.take().map(|mut pipe| pipe.write_all(text.as_bytes()));
    ensure!(child.wait()?.success(), "the pager `{}` failed; set PAGER to one that works", text::one_line(&pager, 200));
    Ok(())
}

fn with_colour(options: std::ffi::OsString) -> std::ffi::OsString {
    ["-R ".into(), options].into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_cannot_steer_the_terminal_and_keeps_its_tabs_and_line_ends() {
        let raw = "diff --git a/x b/x\n--- a/x\n@@ -1 +1 @@\n--- \ta\r\n+b\x1b]52;c;x\x07\r\u{9b}\u{202e}\n";
        assert_eq!(patch(raw, false), "diff --git a/x b/x\n--- a/x\n@@ -1 +1 @@\n--- \ta\r\n+b�]52;c;x����\n");
        let colours: Vec<_> =
            patch(raw, true).lines().map(|line| line[2..].split('m').next().unwrap().to_owned()).collect();
        assert_eq!(colours, ["1", "1", "36", "31", "32"]);
    }
}
