//! Sorts the agents into checkouts, keeps a worker for each checkout, and joins what the workers report.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep_until};
use zentry_engine::text;
use zentry_engine::work::AgentWork;
use zentry_git::Checkout;
use zentry_platform::changes::Changes;
use zentry_wire::git::PullRequest;
use zentry_wire::{Code, EntryId, Error, Millis};

use super::checkout::{Report, WatchedCheckout};
use super::places::Clues;
use super::worker::{self, Inputs, Request};
use super::{overlaps, pull_requests};
use crate::state::git::Checkouts;

/// The least time between two calls of `gh` for one repository.
const GH_INTERVAL: Duration = Duration::from_secs(120);
/// How often refs are looked at where their folders cannot be watched.
const UNWATCHED_INTERVAL: Duration = Duration::from_secs(5);

pub enum Message {
    Request(EntryId, Request),
    Located { id: EntryId, clues: Clues, checkout: Result<Option<Checkout>, Error>, request: Option<Request> },
    Report(Checkout, Option<Report>),
    PullRequests(PathBuf, BTreeMap<String, PullRequest>),
}

struct Agent {
    work: AgentWork,
    checkout: Option<Checkout>,
    /// What `checkout` was found from.
    clues: Option<Clues>,
    /// How many searches for its checkout are running.
    searches: usize,
}

struct Worker {
    agents: watch::Sender<Vec<AgentWork>>,
    requests: mpsc::UnboundedSender<(EntryId, Request)>,
    report: Option<Report>,
}

struct PullRequests {
    by_branch: BTreeMap<String, PullRequest>,
    /// The end of the repository's latest turn when `gh` was last planned, since a turn may open a pull request.
    after_turn: Option<Millis>,
    /// When `gh` last ran, or will.
    asked: Instant,
}

pub struct Watcher {
    store: PathBuf,
    messages: mpsc::UnboundedSender<Message>,
    agents: BTreeMap<EntryId, Agent>,
    workers: HashMap<Checkout, Worker>,
    folders: watch::Sender<BTreeSet<PathBuf>>,
    hints: watch::Receiver<()>,
    pub uses_gh: bool,
    /// By the repository's git folder.
    pull_requests: HashMap<PathBuf, PullRequests>,
}

impl Watcher {
    /// What is sent to `messages` must be handed to [`Self::receive`].
    pub fn new(store: PathBuf, messages: mpsc::UnboundedSender<Message>) -> Self {
        let ((folders, wanted), (hint, hints)) = (watch::channel(BTreeSet::new()), watch::channel(()));
        tokio::spawn(watch_folders(wanted, hint));
        let (agents, workers, pull_requests) = Default::default();
        Self { store, messages, agents, workers, folders, hints, uses_gh: false, pull_requests }
    }

    pub fn set_agents(&mut self, works: Vec<AgentWork>) {
        let mut old = std::mem::take(&mut self.agents);
        for work in works {
            let agent =
                match old.remove(&work.id).filter(|it| it.work.process == work.process || it.work.cwd == work.cwd) {
                    Some(agent) => Agent { work, ..agent },
                    None => Agent { work, checkout: None, clues: None, searches: 0 },
                };
            self.agents.insert(agent.work.id.clone(), agent);
        }
        self.update();
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Request(id, request) => match self.sound_worker(&id) {
                Some(worker) => drop(worker.requests.send((id, request))),
                None => self.locate(id, Some(request)),
            },
            Message::Located { id, clues, checkout, request } => {
                if let Some(agent) = self.agents.get_mut(&id) {
                    agent.searches = agent.searches.saturating_sub(1);
                    (agent.checkout, agent.clues) = (checkout.clone().unwrap_or_default(), Some(clues));
                }
                self.update();
                if let Some(request) = request {
                    self.forward(id, checkout, request);
                }
            }
            Message::Report(checkout, report) => {
                if let Some(worker) = self.workers.get_mut(&checkout) {
                    worker.report = report;
                }
                self.update();
            }
            Message::PullRequests(repository, by_branch) => {
                self.pull_requests.entry(repository).and_modify(|known| known.by_branch = by_branch);
            }
        }
    }

    /// The worker of the agent's checkout, unless there is reason to look for the checkout again.
    fn sound_worker(&self, id: &EntryId) -> Option<&Worker> {
        let agent = self.agents.get(id).filter(|agent| agent.clues == Some(Clues::of(&agent.work)))?;
        self.workers.get(agent.checkout.as_ref()?).filter(|worker| worker.report.is_some())
    }

    fn locate(&mut self, id: EntryId, request: Option<Request>) {
        let Some(agent) = self.agents.get_mut(&id) else {
            let message = "no agent with a known folder runs there; `zentry status` lists the agents";
            return request.into_iter().for_each(|request| request.refuse(Error::new(Code::NoAgent, message)));
        };
        agent.searches += 1;
        let (clues, messages) = (Clues::of(&agent.work), self.messages.clone());
        spawn_blocking(move || {
            let checkout = clues.checkout().map_err(worker::wire_error);
            messages.send(Message::Located { id, clues, checkout, request }).ok();
        });
    }

    fn forward(&self, id: EntryId, checkout: Result<Option<Checkout>, Error>, request: Request) {
        let (checkout, agent) = match (checkout, self.agents.get(&id)) {
            (Ok(checkout), Some(agent)) => (checkout, agent),
            (Err(error), _) => return request.refuse(error),
            (_, None) => return request.refuse(Error::new(Code::NoAgent, "that agent has just gone")),
        };
        match checkout.and_then(|checkout| self.workers.get(&checkout)) {
            Some(worker) => drop(worker.requests.send((id, request))),
            None => {
                let folder = text::path(&agent.work.cwd);
                let remedy = "run `git init` there, or bring it back if it has been deleted";
                let message = format!("{folder} is not in a git repository, so there is nothing to compare; {remedy}");
                request.refuse(Error::new(Code::NoRepository, message));
            }
        }
    }

    fn update(&mut self) {
        let is_outdated = |agent: &&Agent| agent.searches == 0 && agent.clues != Some(Clues::of(&agent.work));
        let outdated: Vec<_> = self.agents.values().filter(is_outdated).map(|agent| agent.work.id.clone()).collect();
        outdated.into_iter().for_each(|id| self.locate(id, None));

        let mut by_checkout = HashMap::<Checkout, Vec<AgentWork>>::new();
        for agent in self.agents.values() {
            if let Some(checkout) = &agent.checkout {
                by_checkout.entry(checkout.clone()).or_default().push(agent.work.clone());
            }
        }
        self.workers.retain(|checkout, _| by_checkout.contains_key(checkout));
        self.pull_requests
            .retain(|repository, _| self.uses_gh && by_checkout.keys().any(|it| it.common_dir == *repository));
        for (checkout, agents) in by_checkout {
            self.plan_gh(&checkout, agents.iter().filter_map(|agent| agent.turn?.ended).max());
            match self.workers.get(&checkout) {
                Some(worker) => replace(&worker.agents, agents),
                None => self.start_worker(checkout, agents),
            }
        }
        let reports = self.workers.values().filter_map(|worker| worker.report.as_ref());
        replace(&self.folders, reports.flat_map(|report| report.folders.clone()).collect());
    }

    fn start_worker(&mut self, checkout: Checkout, agents: Vec<AgentWork>) {
        let ((agents, agent_changes), (requests, requested)) = (watch::channel(agents), mpsc::unbounded_channel());
        let inputs = Inputs { agents: agent_changes, hints: self.hints.clone(), requests: requested };
        let (watched, messages) = (WatchedCheckout::new(checkout.clone(), self.store.clone()), self.messages.clone());
        self.workers.insert(checkout.clone(), Worker { agents, requests, report: None });
        tokio::spawn(worker::run(watched, inputs, move |report| {
            drop(messages.send(Message::Report(checkout.clone(), report)))
        }));
    }

    /// Asks `gh` when a repository is first seen, and after turns.
    fn plan_gh(&mut self, checkout: &Checkout, after_turn: Option<Millis>) {
        let (now, repository) = (Instant::now(), checkout.common_dir.clone());
        let at = match self.pull_requests.get_mut(&repository) {
            _ if !self.uses_gh => return,
            Some(known) if after_turn <= known.after_turn => return,
            Some(known) => {
                known.after_turn = after_turn;
                if now < known.asked {
                    return;
                }
                known.asked = now.max(known.asked + GH_INTERVAL);
                known.asked
            }
            None => {
                self.pull_requests
                    .insert(repository.clone(), PullRequests { by_branch: BTreeMap::new(), after_turn, asked: now });
                now
            }
        };
        let (folder, messages) = (checkout.repository().to_owned(), self.messages.clone());
        tokio::spawn(async move {
            sleep_until(at).await;
            match pull_requests::list(&folder).await {
                Ok(by_branch) => drop(messages.send(Message::PullRequests(repository, by_branch))),
                Err(error) => log::warn!("no pull requests for {}: {error:#}", folder.display()),
            }
        });
    }

    pub fn checkouts(&self) -> Checkouts {
        let reports = || self.workers.iter().filter_map(|(checkout, worker)| Some((checkout, worker.report.as_ref()?)));
        let of_agent = |agent: &Agent| {
            let checkout = agent.checkout.as_ref()?;
            let mut status = self.workers.get(checkout)?.report.as_ref()?.status.clone();
            let listed =
                || self.pull_requests.get(&checkout.common_dir)?.by_branch.get(status.branch.as_ref()?).cloned();
            status.pr = listed().or_else(|| agent.work.transcript.as_ref()?.pull_request.clone());
            let is_there =
                |id, checkout| self.agents.get(id).is_some_and(|it: &Agent| it.checkout.as_ref() == Some(checkout));
            let mut changed: Vec<_> = reports()
                .filter(|(other, _)| other.common_dir == checkout.common_dir)
                .flat_map(|(other, report)| report.changed.iter().filter(move |(id, _)| is_there(*id, other)))
                .collect();
            changed.sort_by_key(|(id, _)| *id);
            Some((agent.work.id.clone(), (status, overlaps::of(&agent.work.id, &changed))))
        };
        Checkouts(self.agents.values().filter_map(of_agent).collect())
    }
}

/// Wakes the receiver only if the value differs.
fn replace<T: PartialEq>(sender: &watch::Sender<T>, value: T) {
    if *sender.borrow() != value {
        sender.send_replace(value);
    }
}

/// One watcher serves every checkout, because a user may have only a few of them.
async fn watch_folders(mut wanted: watch::Receiver<BTreeSet<PathBuf>>, hint: watch::Sender<()>) -> Option<()> {
    wanted.changed().await.ok()?;
    let mut changes = Changes::new();
    loop {
        let folders = wanted.borrow_and_update().clone();
        let is_idle = folders.is_empty();
        let renew = move || {
            changes.watch(folders);
            changes
        };
        changes = spawn_blocking(renew).await.ok()?;
        hint.send_replace(());
        let at_most = if is_idle || changes.is_complete() { Duration::MAX } else { UNWATCHED_INTERVAL };
        tokio::select! {
            changed = wanted.changed() => changed.ok()?,
            () = changes.wait(at_most) => {}
        }
    }
}
