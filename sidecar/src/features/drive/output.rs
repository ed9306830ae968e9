//! Waiting for text. All who wait on one pane share one reader, which looks only when the pane has printed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use regex::{Regex, RegexBuilder};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use zentry_engine::text;
use zentry_host::{Content, UNVISITED_SCREENS};
use zentry_wire::script::{Found, WaitOutput};
use zentry_wire::{Code, EntryId, Error, State};

use crate::runtime::deadline::Deadline;
use crate::runtime::subject::{Subject, exited};
use crate::runtime::{Call, Handle, Handler, failed};

/// For a change with no output told: a scroll, or a system that cannot stat a pane's terminal.
const QUIET_PANE: Duration = Duration::from_secs(2);
const TASK_INTERVAL: Duration = Duration::from_millis(200);
/// Output is told a moment before Zellij has drawn all of it.
const REDRAW_DELAY: Duration = Duration::from_millis(100);
const SCROLLBACK_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_PATTERN: usize = 4096;

#[derive(Clone, Default)]
struct Printed {
    screen: Rc<str>,
    /// With the scrollback, and up to a second older.
    whole: Rc<str>,
    /// Why nothing more will come.
    end: Option<Error>,
}

#[derive(Default)]
struct Readers(RefCell<HashMap<EntryId, watch::Sender<Printed>>>);

fn subscribe(handle: &Handle, subject: Subject) -> watch::Receiver<Printed> {
    let (readers, id) = (handle.resource::<Readers>(), subject.id());
    let start = || {
        let (printed, readers) = (watch::Sender::default(), readers.clone());
        let own = printed.clone();
        handle.spawn(async move |handle| {
            follow(handle, &subject, &own).await;
            readers.0.borrow_mut().remove(&subject.id());
        });
        printed
    };
    readers.0.borrow_mut().entry(id).or_insert_with(start).subscribe()
}

async fn end_of(handle: &Handle, subject: &Subject) -> Option<Error> {
    let Subject::Pane(pane) = subject else { return subject.check_alive().await.err() };
    match handle.view().pane(&pane.entry.id) {
        None => Some(Error::new(Code::TargetNotFound, format!("{} has closed", pane.entry.target))),
        Some(entry) => (entry.state == Some(State::Exited)).then(|| exited(&entry.target)),
    }
}

/// Until nobody waits any more.
async fn follow(handle: &Handle, subject: &Subject, printed: &watch::Sender<Printed>) {
    let output = subject.id().pane().map(|pane| handle.on_output(pane)).unwrap_or_default();
    let (mut whole_due, mut is_dirty, mut read_at) = (Some(Instant::now()), true, Instant::now());
    while !printed.is_closed() {
        // First, so that a command's last words are read after its end is known.
        let end = end_of(handle, subject).await;
        let last = printed.borrow().clone();
        let is_quiet = !is_dirty && whole_due.is_none() && end.is_none() && read_at.elapsed() < UNVISITED_SCREENS;
        let screen = match subject {
            Subject::Pane(pane) if is_quiet && pane.host.is_undisturbed(pane.number).await == Ok(true) => {
                last.screen.clone()
            }
            _ => {
                read_at = Instant::now();
                subject.read(Content::Screen).await.map_or(last.screen.clone(), Rc::from)
            }
        };
        if screen != last.screen || is_dirty {
            whole_due.get_or_insert(Instant::now() + SCROLLBACK_INTERVAL);
        }
        let wants_whole = whole_due.take_if(|due| *due <= Instant::now()).is_some() || end.is_some();
        let whole = if wants_whole { subject.read(Content::Scrollback).await.ok().map(Rc::from) } else { None };
        if screen != last.screen || whole.is_some() || end.is_some() {
            printed.send_replace(Printed { screen, whole: whole.unwrap_or(last.whole), end });
        }
        // The screen of an agent that works may be looked at slowly, and text could pass unseen.
        let is_working = handle.view().pane(&subject.id()).is_some_and(|entry| entry.state == Some(State::Working));
        let pause = match subject {
            Subject::Task(_) => TASK_INTERVAL,
            Subject::Pane(_) if is_dirty || is_working => REDRAW_DELAY,
            Subject::Pane(_) => whole_due.map_or(QUIET_PANE, |due| due - Instant::now()),
        };
        if is_dirty {
            sleep(Duration::from_millis(20)).await;
        }
        is_dirty = timeout(pause, output.notified()).await.is_ok();
    }
}

fn pattern(text: Option<String>, regex: Option<String>) -> Result<Regex, Error> {
    let source = match (text, regex) {
        (Some(given), None) | (None, Some(given)) if given.is_empty() || given.len() > LONGEST_PATTERN => {
            return Err(Error::new(Code::BadRequest, format!("give 1 to {LONGEST_PATTERN} bytes to look for")));
        }
        // A line is read without the spaces at its end, such as that of a shell's prompt.
        (Some(text), None) => match text.trim_end_matches(' ') {
            bare if bare.is_empty() || bare == text => regex::escape(&text),
            bare => format!("{}|{}$", regex::escape(&text), regex::escape(bare)),
        },
        (None, Some(regex)) => regex,
        _ => return Err(Error::new(Code::BadRequest, "give either `match` or `regex`")),
    };
    RegexBuilder::new(&text::composed(&source)).multi_line(true).size_limit(1 << 21).build().map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Error::new(Code::BadRegex, format!("bad regex `{}`: {cause}; mend it, or use --match", text::title(&source)))
    })
}

impl Handler for WaitOutput {
    /// What is on screen counts, and so does whatever is printed later. What had scrolled off before does not.
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Found, Error> {
        let (pattern, deadline) = (pattern(self.text, self.regex)?, Deadline::after(self.timeout)?);
        let subject = Subject::find(handle, &self.target, &call.origin()).await?;
        let target = subject.target();
        let last_in = |text: &str| {
            let found = pattern.find_iter(text).last()?;
            let start = text[..found.start()].rfind('\n').map_or(0, |newline| newline + 1);
            let end = text[found.end()..].find('\n').map_or(text.len(), |newline| found.end() + newline);
            Some(Found { target: target.clone(), matched: found.as_str().into(), line: text[start..end].into() })
        };
        let mut old = pattern.find_iter(&subject.read(Content::Scrollback).await?).count();
        if let Some(found) = last_in(&subject.read(Content::Screen).await?) {
            return Ok(found);
        }
        let mut printed = subscribe(handle, subject);
        let watching = async {
            // What a shared reader has read so far may be older than the count above.
            let mut counted = printed.borrow_and_update().whole.clone();
            loop {
                printed.changed().await.map_err(failed)?;
                let Printed { screen, whole, end } = printed.borrow_and_update().clone();
                let is_fresh = !Rc::ptr_eq(&std::mem::replace(&mut counted, whole.clone()), &whole);
                // The count falls as the scrollback loses its oldest lines.
                let is_more = is_fresh && std::mem::replace(&mut old, pattern.find_iter(&whole).count()) < old;
                match (last_in(&screen).or_else(|| last_in(&whole).filter(|_| is_more)), end) {
                    (Some(found), _) => return Ok(found),
                    (None, Some(end)) => return Err(end),
                    (None, None) => {}
                }
            }
        };
        deadline.bound(watching, || format!("{target} has not printed that")).await
    }
}
