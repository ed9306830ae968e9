//! Why an agent must not be parked now.

use zentry_engine::fact::{Process, ProcessId};
use zentry_engine::input::InputBox;
use zentry_engine::launch::shown;
use zentry_engine::manifest::{Manifest, Verdict};
use zentry_engine::parking::{own_processes, running_command};
use zentry_engine::text;
use zentry_platform::processes;
use zentry_wire::status::Certainty;
use zentry_wire::{Code, Entry, Error};

use crate::features::launch::pending;
use crate::runtime::Handle;
use crate::runtime::subject::Pane;

pub fn refused(entry: &Entry, reason: impl std::fmt::Display) -> Error {
    let label = entry.name.as_ref().unwrap_or(&entry.target);
    Error::new(Code::ParkRefused, format!("{label} is not parked: {reason}"))
}

/// Returns its entry if nothing in its state, on its screen or in its transcript speaks against parking it.
pub async fn check(handle: &Handle, pane: &Pane) -> Result<Entry, Error> {
    let is_scrolled = pane.host.is_scrolled(pane.number).await?;
    let shown = pane.look(handle).await?;
    let (entry, input_box) = (&shown.entry, shown.input_box(pane));
    let status = handle.read(|state| state.engine.agent_status(entry));
    let is_limited = entry.limit.is_some_and(|it| it.continues_itself || it.resets_at > Some(handle.now().millis));
    let reasons = [
        (shown.is_blocked(), "it waits at a dialog; answer that first"),
        (!entry.is_at_rest() || shown.reading.verdict == Verdict::Working, "it is working; wait for its turn to end"),
        (entry.pid.is_none(), "its process is out of sight, as behind ssh; park it where it runs"),
        (!status.is_some_and(|status| status.owns_screen), "it is suspended; bring it back with `fg`"),
        (is_scrolled, "its pane is scrolled back, so it may be working; scroll it to its end"),
        (entry.continue_at_reset || is_limited, "it waits for its limit to reset; let it go on first"),
        (matches!(input_box, InputBox::Draft(_)), "it has a draft in its input box; send or clear that"),
        (input_box == InputBox::Absent, "it shows no input box, so it may have a draft; close what covers it"),
        (pending::has_subagent(entry), "it has a subagent at work; wait for that"),
        (entry.activity.background_shells.is_some_and(|count| count > 0), "it has a background shell; end that first"),
        (pending::has_timer(handle, entry), "it has a timer, which would not fire; have it cancel that"),
        (entry.queued > 0, "it has queued prompts; see `zentry agent queue`"),
        (
            entry.binding == Some(Certainty::Inferred),
            "its conversation is only inferred; `zentry agent close` and `zentry agent reopen` make it exact",
        ),
        (
            entry.binding != Some(Certainty::Exact),
            "its conversation is not exactly known; prompt it, or see `zentry integration install --help`",
        ),
    ];
    match reasons.into_iter().find(|(holds, _)| *holds) {
        Some((_, reason)) => Err(refused(entry, reason)),
        None => Ok(shown.entry),
    }
}

/// The processes that parking would end. Fails with the reason if one of them is a command. It may block.
pub fn processes_to_end(manifest: &Manifest, outermost: u32, worker: u32) -> Result<Vec<ProcessId>, String> {
    let tree = processes::tree(outermost).ok_or("it has just exited")?;
    let own = own_processes(manifest, &tree);
    match running_command(&own, worker) {
        Some(Process { argv, .. }) => {
            let program = argv.first().map(|path| text::file_name(path).to_owned());
            let words: Vec<String> = program.into_iter().chain(argv.iter().skip(1).cloned()).collect();
            Err(format!("it has a background shell ({}); end that first", text::one_line(&shown(&words), 60)))
        }
        None => Ok(own.iter().map(|process| process.id).collect()),
    }
}
