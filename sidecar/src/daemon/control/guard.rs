//! Keeps a person's typing off one pane or task for as long as its hold lasts, and ends a hold that has run out.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::sync::Notify;
use zentry_platform::processes;
use zentry_tasks::Task;
use zentry_wire::plugin::HOLD_RENEWAL;

use super::{CONFIRMING, Term};
use crate::daemon::core::{Core, Handle};
use crate::daemon::scripting::Subject;
use crate::daemon::session::Input;

/// Until a new hold is confirmed, it is asked about this often.
const EAGER: Duration = Duration::from_millis(15);

pub async fn run(handle: Handle, subject: Subject, label: String, nudge: Arc<Notify>) {
    let (began, id) = (Instant::now(), subject.id());
    let mut of_task = None;
    loop {
        let locked = match &subject {
            Subject::Pane(pane) => pane.ask(|pane, reply| Input::Hold { pane, reply }).await.unwrap_or(false),
            Subject::Task(_) if of_task.is_some() => true,
            // Its holder may not have heard yet that the last lock has ended.
            Subject::Task(task) => {
                of_task = lock_task(task.clone(), label.clone()).await;
                of_task.is_some()
            }
        };
        let (held, mine) = (id.clone(), nudge.clone());
        if !handle.call(move |core| core.keep_hold(&held, &mine, locked)).await {
            break;
        }
        let pause = if locked || began.elapsed() > CONFIRMING { Duration::from_millis(HOLD_RENEWAL) } else { EAGER };
        tokio::select! {
            () = tokio::time::sleep(pause) => {}
            () = nudge.notified() => {}
            () = closed(of_task.as_mut()) => {
                let held = id.clone();
                return handle.post(move |core| core.take_back(&held));
            }
        }
    }
    // Unless a new hold has begun there meanwhile.
    if let Subject::Pane(pane) = &subject
        && handle.call(move |core| !core.control.holds.contains_key(&id)).await
    {
        pane.release();
    }
}

/// A task's holder keeps the lock for as long as this connection is open.
async fn lock_task(task: Arc<Task>, label: String) -> Option<UnixStream> {
    let stream = tokio::task::spawn_blocking(move || task.lock(&label)).await.ok()?.ok()?;
    stream.set_nonblocking(true).ok()?;
    UnixStream::from_std(stream).ok()
}

async fn closed(stream: Option<&mut UnixStream>) {
    match stream {
        Some(stream) => drop(stream.read_u8().await),
        None => std::future::pending().await,
    }
}

impl Core {
    /// Says whether the hold that `nudge` belongs to goes on.
    fn keep_hold(&mut self, id: &str, nudge: &Arc<Notify>, locked: bool) -> bool {
        let Some(hold) = self.control.holds.get(id).filter(|hold| Arc::ptr_eq(&hold.nudge, nudge)) else {
            return false;
        };
        let is_gone = id.starts_with('@') && self.engine.resolve(id, &Default::default()).is_err();
        let is_orphan = hold.owner.is_some_and(|owner| !processes::is_alive(owner));
        if hold.lease.is_some_and(|(end, _)| end <= Instant::now() || is_gone || is_orphan) {
            self.loosen(id, Term::Lease(Duration::ZERO));
        } else if hold.locked.send_replace(locked) != locked {
            self.refresh();
        }
        self.control.holds.contains_key(id)
    }
}
