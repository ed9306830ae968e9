//! Waiting for text. All who wait on one pane share one reader, which looks only when the pane has printed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use regex::{Regex, RegexBuilder};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};
use zentry_engine::fact::Fact;
use zentry_engine::text;
use zentry_wire::script::{Found, WaitOutput};
use zentry_wire::{Code, Error, State};

use super::subject::exited;
use super::{Call, Patience, Subject};
use crate::daemon::core::Handle;
use crate::daemon::session::UNVISITED_SCREENS;

/// For a change with no output told: a scroll, or a system that cannot stat a pane's terminal.
const QUIET_PANE: Duration = Duration::from_secs(2);
const TASK_INTERVAL: Duration = Duration::from_millis(200);
/// Output is told a moment before Zellij has drawn all of it.
const AFTERGLOW: Duration = Duration::from_millis(100);
const SCROLLBACK_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_PATTERN: usize = 4096;

#[derive(Clone, Default)]
struct Printed {
    screen: Arc<str>,
    /// With the scrollback, and up to a second older.
    whole: Arc<str>,
    /// Why nothing more will come.
    end: Option<Error>,
}

/// The readers at work, by entry id.
#[derive(Default)]
pub struct Outputs(HashMap<String, (watch::Sender<Printed>, Arc<Notify>)>);

impl Outputs {
    pub fn notice(&self, facts: &[Fact]) {
        for fact in facts.iter().filter(|_| !self.0.is_empty()) {
            if let Fact::Output { pane } | Fact::Screen { pane, .. } = fact
                && let Some((_, stirred)) = self.0.get(&zentry_wire::EntryId::from(*pane).to_string())
            {
                stirred.notify_one();
            }
        }
    }

    fn subscribe(&mut self, handle: Handle, subject: Subject) -> watch::Receiver<Printed> {
        let (printed, _) = self.0.entry(subject.id()).or_insert_with(|| {
            let (printed, stirred) = (watch::Sender::default(), Arc::new(Notify::new()));
            tokio::spawn(follow(handle, subject, printed.clone(), stirred.clone()));
            (printed, stirred)
        });
        printed.subscribe()
    }
}

async fn end_of(handle: &Handle, subject: &Subject) -> Option<Error> {
    let Subject::Pane(pane) = subject else { return subject.check_alive().await.err() };
    match handle.view.borrow().entries.iter().find(|entry| entry.id == pane.entry.id) {
        None => Some(Error::new(Code::TargetNotFound, format!("{} has closed", pane.entry.target))),
        Some(entry) => (entry.state == Some(State::Exited)).then(|| exited(&entry.target)),
    }
}

async fn follow(handle: Handle, subject: Subject, printed: watch::Sender<Printed>, stirred: Arc<Notify>) {
    let (mut whole_due, mut was_stirred) = (Some(Instant::now()), true);
    let mut read_at = Instant::now();
    loop {
        // First, so that a command's last words are read after its end is known.
        let end = end_of(&handle, &subject).await;
        let last = printed.borrow().clone();
        let is_quiet = !was_stirred && whole_due.is_none() && end.is_none() && read_at.elapsed() < UNVISITED_SCREENS;
        let screen = if is_quiet && subject.is_undisturbed().await {
            last.screen.clone()
        } else {
            read_at = Instant::now();
            subject.read(false).await.map_or(last.screen.clone(), Arc::from)
        };
        if screen != last.screen || was_stirred {
            whole_due.get_or_insert(Instant::now() + SCROLLBACK_INTERVAL);
        }
        let wants_whole = whole_due.take_if(|due| *due <= Instant::now()).is_some() || end.is_some();
        let whole = if wants_whole { subject.read(true).await.ok().map(Arc::from) } else { None };
        if screen != last.screen || whole.is_some() || end.is_some() {
            printed.send_replace(Printed { screen, whole: whole.unwrap_or(last.whole), end });
        }
        let pause = match subject {
            Subject::Task(_) => TASK_INTERVAL,
            Subject::Pane(_) if was_stirred => AFTERGLOW,
            Subject::Pane(_) => whole_due.map_or(QUIET_PANE, |due| due - Instant::now()),
        };
        if was_stirred {
            sleep(Duration::from_millis(20)).await;
        }
        was_stirred = timeout(pause, stirred.notified()).await.is_ok();
        if printed.is_closed() {
            let (id, printed) = (subject.id(), printed.clone());
            if handle.call(move |core| printed.is_closed() && core.outputs.0.remove(&id).is_some()).await {
                return;
            }
        }
    }
}

fn pattern(text: Option<String>, regex: Option<String>) -> Result<Regex, Error> {
    let source = match (text, regex) {
        (Some(given), None) | (None, Some(given)) if given.is_empty() || given.len() > LONGEST_PATTERN => {
            return Err(Error::new(Code::BadRequest, format!("give 1 to {LONGEST_PATTERN} bytes to look for")));
        }
        (Some(text), None) => regex::escape(&text),
        (None, Some(regex)) => regex,
        _ => return Err(Error::new(Code::BadRequest, "give either `match` or `regex`")),
    };
    RegexBuilder::new(&text::composed(&source)).multi_line(true).size_limit(1 << 21).build().map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::new(Code::BadRegex, format!("bad regex `{}`: {cause}; mend it, or use --match", text::title(&source)))
    })
}

/// What is on screen counts, and so does whatever is printed later. What had scrolled off before does not.
pub async fn wait(handle: &Handle, call: &Call, request: WaitOutput) -> Result<Found, Error> {
    let (pattern, patience) = (pattern(request.text, request.regex)?, Patience::of(request.timeout)?);
    let subject = Subject::find(handle, call, &request.target).await?;
    let target = subject.target();
    let last_in = |text: &str| {
        let found = pattern.find_iter(text).last()?;
        let start = text[..found.start()].rfind('\n').map_or(0, |newline| newline + 1);
        let end = text[found.end()..].find('\n').map_or(text.len(), |newline| found.end() + newline);
        Some(Found { target: target.clone(), matched: found.as_str().into(), line: text[start..end].into() })
    };
    let mut old = pattern.find_iter(&subject.read(true).await?).count();
    if let Some(found) = last_in(&subject.read(false).await?) {
        return Ok(found);
    }
    let reader = handle.clone();
    let mut printed = handle.call(move |core| core.outputs.subscribe(reader, subject)).await;
    let watching = async {
        // What a shared reader has read so far may be older than the count above.
        let mut counted = printed.borrow_and_update().whole.clone();
        loop {
            printed.changed().await.map_err(|_| Error::new(Code::SidecarUnavailable, "the sidecar is stopping"))?;
            let Printed { screen, whole, end } = printed.borrow_and_update().clone();
            let is_fresh = !Arc::ptr_eq(&std::mem::replace(&mut counted, whole.clone()), &whole);
            // The count falls as the scrollback loses its oldest lines.
            let is_more = is_fresh && std::mem::replace(&mut old, pattern.find_iter(&whole).count()) < old;
            match (last_in(&screen).or_else(|| last_in(&whole).filter(|_| is_more)), end) {
                (Some(found), _) => return Ok(found),
                (None, Some(end)) => return Err(end),
                (None, None) => {}
            }
        }
    };
    patience.bound(watching, || format!("{target} has not printed that")).await
}
