//! What waits in a parked pane: it shows the last screen until Enter or the sidecar wakes it, and becomes the agent.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};
use rustix::termios::{self, OptionalActions, SpecialCodeIndex, Termios};
use tokio::io::Interest;
use tokio::net::unix::pipe::Receiver;
use tokio::signal::unix::{Signal, SignalKind, signal};
use zentry_engine::text;
use zentry_wire::parking::Unpark;
use zentry_wire::{Code, Error};

use crate::client::Sidecar;
use crate::resume::plan::{Plan, YES_TO_RUN};
use crate::resume::{process, screen};

const CTRL_C: u8 = 3;
const HINT: &str = "Parked · Enter wakes it · Ctrl c leaves it for the shell";

enum Request {
    Wake,
    /// Although some of its flags could not be kept.
    WakeAnyway,
    Leave,
}

/// The signals must be caught before the sidecar knows of this process.
pub struct Signals {
    runtime: tokio::runtime::Runtime,
    wake: Signal,
    resize: Signal,
}

impl Signals {
    pub fn catch() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let entered = runtime.enter();
        let wake = signal(SignalKind::from_raw(rustix::process::Signal::URG.as_raw()))?;
        let resize = signal(SignalKind::window_change())?;
        drop(entered);
        Ok(Self { runtime, wake, resize })
    }
}

/// The terminal on its alternate screen, with keys unechoed and reads that do not wait.
struct Raw(Termios);

impl Raw {
    fn enter() -> Result<Self> {
        let before = termios::tcgetattr(io::stdin()).context("a parked agent needs a terminal")?;
        let mut raw = before.clone();
        raw.make_raw();
        raw.special_codes[SpecialCodeIndex::VMIN] = 0;
        termios::tcsetattr(io::stdin(), OptionalActions::Flush, &raw)?;
        show(&format!("{}\x1b[?1049h\x1b[?7l\x1b[?25l\x1b[?2004l", screen::PLAIN_TERMINAL));
        Ok(Self(before))
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        show("\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l");
        // Flushed, since the agent would take a second Enter for the answer to its first question.
        termios::tcsetattr(io::stdin(), OptionalActions::Flush, &self.0).ok();
    }
}

fn show(text: &str) {
    io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()).ok();
}

pub fn run(parked: &Plan, mut signals: Signals) -> Result<()> {
    let conversation = parked.conversation.as_deref().unwrap_or_default();
    let (last_screen, raw, mut failure) = (screen::read(conversation), Raw::enter()?, None);
    loop {
        let Signals { runtime, wake, resize } = &mut signals;
        let request = runtime.block_on(next_request(&last_screen, failure.as_ref(), wake, resize))?;
        if matches!(request, Request::Leave) {
            drop(raw);
            show("`zentry agent reopen` brings it back.\n");
            return Ok(());
        }
        draw(&last_screen, None, "Waking…");
        match prepare(parked, conversation, matches!(request, Request::WakeAnyway)) {
            Ok((plan, mut command)) => {
                drop(raw);
                return Err(process::cannot_run(&plan, &command.exec()).into());
            }
            Err(error) => {
                failure = Some(error.downcast().unwrap_or_else(|it| Error::new(Code::Failed, format!("{it:#}"))))
            }
        }
    }
}

async fn next_request(
    screen: &str,
    failure: Option<&Error>,
    wake: &mut Signal,
    resize: &mut Signal,
) -> Result<Request> {
    let (keys, mut typed) = (Receiver::from_owned_fd_unchecked(io::stdin().as_fd().try_clone_to_owned()?)?, [0; 256]);
    let can_overrule = failure.is_some_and(|error| error.code == Code::BypassUnconfirmed);
    draw(screen, failure, HINT);
    loop {
        tokio::select! {
            _ = wake.recv() => return Ok(Request::Wake),
            _ = resize.recv() => draw(screen, failure, HINT),
            ready = keys.ready(Interest::READABLE) => {
         let read = || match rustix::io::read(io::stdin(), &mut typed)? {
             0 => Err(io::ErrorKind::WouldBlock.into()),
             count => Ok(count),
         };
         let (is_closed, count) = (ready?.is_read_closed(), keys.try_io(read).unwrap_or(0));
         match &typed[..count] {
             _ if is_closed => return Ok(Request::Leave),
             [CTRL_C] => return Ok(Request::Leave),
                    [b'y'] if can_overrule => return Ok(Request::WakeAnyway),
                    keys if keys.contains(&b'\r') || keys.contains(&b'\n') => return Ok(Request::Wake),
                    _ => {}
                }
            }
        }
    }
}

fn draw(screen: &str, failure: Option<&Error>, hint: &str) {
    let size = termios::tcgetwinsize(io::stdout()).map_or((24, 80), |size| (size.ws_row, size.ws_col));
    let (rows, columns) = (usize::from(size.0), usize::from(size.1).max(2));
    let why = failure.map(|error| match error.message.split_once(YES_TO_RUN) {
        Some((notes, command)) => format!("{notes}. Press y to run {command}"),
        None => format!("It cannot wake: {}", error.message),
    });
    let why: Vec<char> = text::path(&why.unwrap_or_default()).chars().collect();
    let foot: Vec<String> = why.chunks(columns - 1).map(String::from_iter).chain([hint.into()]).collect();
    let lines: Vec<&str> = screen.trim_end().lines().collect();
    let shown = &lines[lines.len().saturating_sub(rows.saturating_sub(foot.len()))..];
    let top = rows.saturating_sub(foot.len()) + 1;
    let foot: Vec<String> = foot.iter().map(|line| format!("\x1b[7m {line:<0$}\x1b[m", columns - 1)).collect();
    show(&format!("\x1b[m\x1b[H\x1b[2J{}\x1b[m\x1b[{top}H{}", shown.join("\r\n"), foot.join("\r\n")));
}

/// Plans the agent anew, since its modes and folder may have changed, and has the sidecar agree.
fn prepare(parked: &Plan, conversation: &str, is_accepted: bool) -> Result<(Plan, std::process::Command)> {
    let catalog = super::history::catalog();
    let planned = catalog.get(&parked.agent).and_then(|manifest| {
        let resumed = Plan::resume(manifest, parked.recipe.clone(), conversation)?;
        let plan = Plan { environment: parked.environment.clone(), ..resumed };
        plan.check()?;
        let doubts = [plan.recipe.notes.clone(), process::provider_doubts(manifest, &plan)].concat();
        Ok((process::command(&catalog, &plan, &plan.command())?, plan, doubts))
    });
    let obstacle = match &planned {
        Ok((_, plan, _)) if is_accepted || plan.attach.is_some() => None,
        Ok((_, plan, doubts)) => plan.refuse_for(doubts).err(),
        Err(error) => Some(error.clone()),
    };
    let unpark = Unpark { pid: std::process::id(), obstacle };
    Sidecar::keep_trying(|sidecar| sidecar.ask(&unpark))?;
    Ok(planned.map(|(command, plan, _)| (plan, command))?)
}
