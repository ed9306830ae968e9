//! The sidecar: one process for each user, which watches every Zellij session.

mod anywhere;
mod caller_pane;
mod control;
mod core;
mod details;
mod discovery;
mod envelope;
mod hooks;
mod launches;
mod memory;
pub mod remote;
mod requests;
mod scripting;
mod server;
mod session;
mod settings;
mod standby;
mod tasks;
mod tenancy;
mod user_files;
mod view;

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use zentry_platform::changes::Changes;
use zentry_platform::{clock, paths};
use zentry_wire::{Code, Error, Millis};

use self::core::{Core, Handle};
pub use self::details::{context, details};
use self::standby::Standby;
use self::tenancy::Tenancy;
use crate::sources::{conversations, status_reader};

/// How long the sidecar stays with no session and no client.
const LINGER: Duration = Duration::from_secs(5);
/// How long a stopping sidecar goes on answering what it has been asked.
const LAST_ANSWERS: Duration = Duration::from_secs(4);

enum Upset {
    SocketRemoved,
    ClockSetBack(Millis),
    Ending(&'static str),
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::new(Code::Failed, error.to_string()))?
}

/// Returns at once if another sidecar runs.
pub fn run() -> Result<()> {
    // Fails only for a group leader: somebody runs it in a terminal on purpose.
    rustix::process::setsid().ok();
    let Some(lock) = tenancy::lock()? else { return Ok(()) };
    zentry_platform::log_file::start();
    log::info!("sidecar {} started as process {}", env!("CARGO_PKG_VERSION"), std::process::id());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(lock));
    runtime.shutdown_timeout(Duration::from_millis(200));
    match &outcome {
        Ok(why) => log::info!("sidecar ended: {why}"),
        Err(error) => log::error!("sidecar failed: {error:#}"),
    }
    zentry_platform::log_file::finish();
    outcome.map(drop)
}

async fn serve(lock: File) -> Result<&'static str> {
    let mut tenancy = Tenancy::new(lock)?;
    if let Err(error) = zentry_zellij::assets::install() {
        log::warn!("{error:#}");
    }
    let (mut core, handle) = Core::new(memory::load());
    let mut user_files = user_files::UserFiles::default();
    user_files.reload(&handle);
    let teller = handle.clone();
    tokio::spawn(status_reader::run(handle.interest.clone(), move |facts| teller.tell(facts)));
    let teller = handle.clone();
    tokio::spawn(conversations::run(handle.interest.clone(), move |facts| teller.tell(facts)));
    tokio::spawn(user_files.follow(handle.clone()));
    tokio::spawn(launches::run(handle.clone()));
    let teller = handle.clone();
    tokio::spawn(crate::sources::tasks::run(move |seen| teller.post(|core| core.see_tasks(seen))));
    tokio::spawn(crate::project::expiry::run());
    tokio::spawn(remote::run(handle.clone()));
    tokio::spawn(discovery::run(handle.clone()));
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (mut standby, mut set_back) = (None, 0);
    let why = loop {
        let upset = tokio::select! {
            () = core.run() => Upset::Ending("asked to stop"),
            () = server::accept(&tenancy.listener, &handle) => Upset::Ending("its socket failed"),
            upset = keep_watch(&handle, &tenancy, &mut standby) => upset,
            _ = terminate.recv() => Upset::Ending("terminated"),
            _ = interrupt.recv() => Upset::Ending("interrupted"),
        };
        match upset {
            Upset::SocketRemoved => {
                tenancy.abandon();
                if core.sessions.is_empty() {
                    return Ok("its socket was removed");
                }
                log::warn!("the sidecar's socket was removed; listening again");
                tenancy = Tenancy::renew().await?;
                core.keepsake.save_again();
            }
            // Every witness would seem to speak from the future. A successor hears them all anew.
            Upset::ClockSetBack(by) => {
                standby.take().into_iter().for_each(Standby::call_up);
                set_back = by;
                break "the clock was set back";
            }
            Upset::Ending(why) => break why,
        }
    };
    let _lock = tenancy.stop_listening();
    if set_back == 0 {
        answer_last_callers(&mut core, &handle).await;
    }
    core.keepsake.keep(core.engine.memory().set_back(set_back, clock::now()));
    Ok(why)
}

async fn answer_last_callers(core: &mut Core, handle: &Handle) {
    let mut unanswered = handle.unanswered.subscribe();
    let serve = async {
        loop {
            core.stopping = false;
            core.run().await;
        }
    };
    tokio::select! {
        _ = tokio::time::timeout(LAST_ANSWERS, unanswered.wait_for(|count| *count == 0)) => {}
        () = serve => {}
    }
}

/// Waits until the sidecar cannot go on as it is, or is of no more use. It has a standby while it has sessions.
async fn keep_watch(handle: &Handle, tenancy: &Tenancy, standby: &mut Option<Standby>) -> Upset {
    let (mut changes, mut needed, mut clock) = (Changes::new(), Instant::now(), clock::Drift::new());
    changes.watch([paths::runtime_dir()].into());
    handle.caught_up().await;
    loop {
        if !tenancy.is_intact() {
            return Upset::SocketRemoved;
        }
        let (has_sessions, is_needed) = handle.call(|core| (!core.sessions.is_empty(), core.is_needed())).await;
        *standby = has_sessions.then(|| standby.take().and_then(Standby::if_alive).or_else(Standby::start)).flatten();
        if let Some(by) = clock.set_back().filter(|_| standby.is_some()) {
            return Upset::ClockSetBack(by);
        }
        if is_needed {
            needed = Instant::now();
        } else if needed.elapsed() >= LINGER {
            return Upset::Ending("nothing to watch");
        }
        changes.wait(Duration::from_secs(1)).await;
    }
}
