//! The task of one checkout. It decides when to read, and does the reading on another thread.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep_until};
use zentry_engine::work::AgentWork;
use zentry_wire::git::{Review, Since};
use zentry_wire::{Code, EntryId, Error};

use super::checkout::{Report, WatchedCheckout};

/// A reading that no snapshot depends on waits this long after the last, and [`REST_FACTOR`] times as long as that took.
const MIN_REST: Duration = Duration::from_millis(500);
const MAX_REST: Duration = Duration::from_secs(30);
const REST_FACTOR: u32 = 10;

pub enum Request {
    Review { since: Since, reply: oneshot::Sender<Result<Review, Error>> },
    Mark { snapshot: String, reply: oneshot::Sender<Result<(), Error>> },
}

impl Request {
    pub fn refuse(self, error: Error) {
        match self {
            Self::Review { reply, .. } => drop(reply.send(Err(error))),
            Self::Mark { reply, .. } => drop(reply.send(Err(error))),
        }
    }
}

pub struct Inputs {
    /// The worker ends when this closes.
    pub agents: watch::Receiver<Vec<AgentWork>>,
    /// Something was written in the git folder of some checkout.
    pub hints: watch::Receiver<()>,
    pub requests: mpsc::UnboundedReceiver<(EntryId, Request)>,
}

/// `tell` gets each new report, or `None` when the checkout cannot be read.
pub async fn run(mut checkout: WatchedCheckout, mut inputs: Inputs, tell: impl Fn(Option<Report>)) -> Option<()> {
    let (mut rested, mut is_due, mut refreshed_for) = (Instant::now(), true, Vec::new());
    loop {
        let request = tokio::select! {
            request = inputs.requests.recv() => Some(request?),
            changed = inputs.agents.changed() => {
                changed.ok()?;
                is_due = true;
                if milestones(&inputs.agents.borrow()).eq(milestones(&refreshed_for)) {
                    continue;
                }
                None
            }
            Ok(()) = inputs.hints.changed(), if !is_due => {
                (is_due, checkout) = spawn_blocking(|| (checkout.has_moved(), checkout)).await.ok()?;
                continue;
            }
            () = sleep_until(rested), if is_due => None,
        };
        let read_for = inputs.agents.borrow_and_update().clone();
        let (began, agents) = (Instant::now(), read_for.clone());
        let is_refresh = request.is_none();
        let work = move || {
            serve(&mut checkout, &agents, request);
            checkout
        };
        checkout = spawn_blocking(work).await.ok()?;
        if is_refresh {
            (rested, is_due) = (Instant::now() + (began.elapsed() * REST_FACTOR).clamp(MIN_REST, MAX_REST), false);
            refreshed_for = read_for;
            tell(checkout.report.clone());
        } else {
            // The row must catch up with what a review has seen. A request need not have taken a snapshot.
            is_due = true;
            if !milestones(&read_for).eq(milestones(&refreshed_for)) {
                rested = Instant::now();
            }
        }
    }
}

/// What must be followed by a snapshot at once: an agent's arrival, and a turn's start and end.
fn milestones(agents: &[AgentWork]) -> impl Iterator<Item = impl PartialEq + use<>> {
    agents.iter().map(|agent| {
        let prompted = agent.transcript.as_ref().and_then(|transcript| transcript.turn_started);
        (agent.process, agent.turn, prompted, agent.has_exited)
    })
}

fn serve(checkout: &mut WatchedCheckout, agents: &[AgentWork], request: Option<(EntryId, Request)>) {
    match request {
        None => checkout.refresh(agents).unwrap_or_else(|error| log::info!("cannot read a checkout: {error:#}")),
        Some((id, Request::Review { since, reply })) => {
            drop(reply.send(checkout.review(agents, &id, since).map_err(wire_error)));
        }
        Some((id, Request::Mark { snapshot, reply })) => {
            drop(reply.send(checkout.mark(agents, &id, &snapshot).map_err(wire_error)));
        }
    }
}

pub fn wire_error(error: anyhow::Error) -> Error {
    let describe = |error| Error::new(Code::GitFailed, zentry_engine::text::one_line(&format!("{error:#}"), 600));
    error.downcast().unwrap_or_else(describe)
}
