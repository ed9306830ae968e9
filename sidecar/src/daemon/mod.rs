//! The sidecar's process: one for each user. It connects the parts, and decides when to end.

mod instance_lock;
mod memory;
mod standby;
mod world;

use std::fs::File;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{LocalSet, spawn_local};
use zentry_engine::fact::Fact;
use zentry_host::{HostContext, HostEvent};
use zentry_platform::changes::{Changes, LONGEST_INTERVAL};
use zentry_platform::{clock, log_file, os, paths};
use zentry_wire::Millis;

use self::instance_lock::InstanceLock;
use self::standby::Standby;
use self::world::RealWorld;
use crate::callers::Registry;
use crate::runtime::{Backoff, Counter, Handle, Person, Store, World};
use crate::sources::{conversations, status_reader, tasks};
use crate::state::{Event, State};
use crate::{api, features};

const SUPERVISE_INTERVAL: Duration = Duration::from_secs(2);
const LINGER_INTERVAL: Duration = Duration::from_secs(1);
/// How long the sidecar stays with no session and no client.
const LINGER: Duration = Duration::from_secs(5);
/// How long a stopping sidecar goes on answering what it has been asked.
const LAST_ANSWERS: Duration = Duration::from_secs(4);

enum Interruption {
    SocketRemoved,
    ClockSetBack(Millis),
    Ending(&'static str),
}

/// Returns at once if another sidecar runs.
pub fn run() -> Result<()> {
    // This fails only for a group leader, which is when somebody runs it in a terminal on purpose.
    rustix::process::setsid().ok();
    let Some(lock) = instance_lock::lock()? else { return Ok(()) };
    os::use_one_heap();
    log_file::start();
    log::info!("sidecar {} started as process {}", env!("CARGO_PKG_VERSION"), std::process::id());
    // Threads take jobs in turns, so with the usual 10 s those of one burst would all stay.
    let keep_alive = Duration::from_secs(2);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().thread_keep_alive(keep_alive).build()?;
    let outcome = runtime.block_on(async { LocalSet::new().run_until(serve(lock)).await });
    runtime.shutdown_timeout(Duration::from_millis(200));
    match &outcome {
        Ok(why) => log::info!("sidecar ended: {why}"),
        Err(error) => log::error!("sidecar failed: {error:#}"),
    }
    zentry_platform::log_file::finish();
    outcome.map(drop)
}

async fn serve(lock: File) -> Result<&'static str> {
    let mut lock = InstanceLock::new(lock)?;
    let world = Rc::new(RealWorld::new());
    let handle = Handle::new(Store::new(State::new(memory::load(), Registry::load()), world.clone()));
    start_parts(&handle);
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (mut standby, mut set_back, unanswered) = (None, 0, Counter::default());
    let why = loop {
        let interruption = tokio::select! {
            () = handle.stop.notified() => Interruption::Ending("asked to stop"),
            () = api::accept(&lock.listener, &handle, &unanswered) => Interruption::Ending("its socket failed"),
            interruption = supervise(&handle, &lock, &mut standby) => interruption,
            _ = terminate.recv() => Interruption::Ending("terminated"),
            _ = interrupt.recv() => Interruption::Ending("interrupted"),
        };
        match interruption {
            Interruption::SocketRemoved => {
                lock.abandon();
                if handle.read(|state| state.sessions.is_empty()) {
                    return Ok("its socket was removed");
                }
                log::warn!("the sidecar's socket was removed; listening again");
                lock = InstanceLock::renew().await?;
                world.memory.borrow_mut().save_again();
            }
            // Every witness would seem to speak from the future. The next sidecar hears them all anew.
            Interruption::ClockSetBack(by) => {
                standby.take().into_iter().for_each(Standby::leave_running);
                set_back = by;
                break "the clock was set back";
            }
            Interruption::Ending(why) => break why,
        }
    };
    let _lock = lock.stop_listening();
    if set_back == 0 {
        tokio::time::timeout(LAST_ANSWERS, unanswered.until_zero()).await.ok();
    }
    world.save_memory(handle.read(|state| state.engine.memory()).set_back(set_back, clock::now()));
    Ok(why)
}

fn start_parts(handle: &Handle) {
    features::start(handle);
    handle.spawn(async |handle| handle.keep_time().await);
    let observe = |handle: Handle| move |facts: Vec<Fact>| handle.dispatch(Event::Observed(facts));
    spawn_local(status_reader::run(handle.interest.subscribe(), observe(handle.clone())));
    spawn_local(conversations::run(handle.interest.subscribe(), observe(handle.clone())));
    handle.spawn(async |handle| tasks::run(|seen| handle.dispatch(Event::TasksSeen(seen))).await);
    spawn_local(crate::project::expiry::run());
    let own = handle.clone();
    spawn_local(zentry_zellij::run(HostContext {
        emit: Rc::new(move |event| on_host_event(&own, event)),
        interest: handle.interest.subscribe(),
        board: handle.board.subscribe(),
        unread_sessions: handle.unread_sessions.clone(),
    }));
}

fn on_host_event(handle: &Handle, event: HostEvent) {
    match event {
        HostEvent::Connected { server, host } => handle.add_host(server, host),
        HostEvent::Described { health, warnings } => handle.dispatch(Event::SessionDescribed { health, warnings }),
        HostEvent::Observed(facts) => handle.dispatch(Event::Observed(facts)),
        HostEvent::Warnings(warnings) => handle.dispatch(Event::Warned { source: "the host", warnings }),
        HostEvent::Plugin { server, from, origin, event } => {
            features::plugin::on_event(handle, Person { server, instance: from, origin }, event)
        }
        HostEvent::InstancesLost { server } => features::plugin::end_feeds(handle, server),
        HostEvent::Ended { server } => {
            features::plugin::end_feeds(handle, server);
            handle.remove_host(server);
            handle.dispatch(Event::SessionEnded { server });
        }
    }
}

/// Waits until the sidecar cannot go on as it is, or is of no more use. It has a standby while it has sessions.
async fn supervise(handle: &Handle, lock: &InstanceLock, standby: &mut Option<Standby>) -> Interruption {
    let (mut changes, mut unused_since, mut clock) = (Changes::new(), None, clock::Drift::default());
    let (mut backoff, mut connections) = (Backoff::new(handle, LONGEST_INTERVAL), handle.connections.subscribe());
    changes.watch([paths::runtime_dir()].into());
    handle.sessions_read().await;
    loop {
        if !lock.is_intact() {
            return Interruption::SocketRemoved;
        }
        let has_sessions = handle.read(|state| !state.sessions.is_empty());
        *standby = has_sessions.then(|| standby.take().and_then(Standby::if_alive).or_else(Standby::start)).flatten();
        if let Some(by) = clock.set_back().filter(|_| standby.is_some()) {
            return Interruption::ClockSetBack(by);
        }
        // Most callers come and go between two looks.
        if connections.borrow_and_update().has_changed() || handle.is_in_use() {
            unused_since = None;
        } else if unused_since.get_or_insert_with(Instant::now).elapsed() >= LINGER {
            return Interruption::Ending("nothing to watch");
        }
        tokio::select! {
            () = changes.wait(if standby.is_some() { LONGEST_INTERVAL } else { LINGER_INTERVAL }) => {}
            () = backoff.wait(SUPERVISE_INTERVAL, SUPERVISE_INTERVAL) => {}
        }
    }
}
