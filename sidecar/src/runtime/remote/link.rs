//! The near end of one link: a task that keeps ssh running.

use std::collections::HashMap;
use std::convert::Infallible;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use zentry_engine::text;
use zentry_wire::remote::{BEAT, Down, Hello, LINK, LinkState, MAX_CALLS};
use zentry_wire::{Code, Entry, Error};

use super::clean;
use super::intake::{Intake, Ledger};
use super::lines::{self, Break, Lines};
use crate::runtime::Handle;
use crate::ssh;
use crate::state::mirror::{Mirror, RemoteEvent};

/// For the login, and again for the far sidecar's start.
pub const GREETING: Duration = Duration::from_secs(20);
const SILENCE: Duration = Duration::from_millis(4 * BEAT);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A link that has lasted this long starts its pauses anew.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Servers ban an address that is refused often.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(300);
/// Each change makes every sidebar draw, so no more than 25 a second are taken.
const CHANGE_COST: Duration = Duration::from_millis(40);
const LONGEST_ITEM: usize = 32 << 10;

pub enum LinkCommand {
    Call {
        call: u64,
        request: Value,
        by_person: bool,
        replies: mpsc::Sender<Value>,
    },
    Cancel(u64),
    /// Ends a pause.
    Retry,
}

struct NearEnd {
    handle: Handle,
    mirror: Arc<Mirror>,
    commands: mpsc::UnboundedReceiver<LinkCommand>,
    ledger: Ledger,
    calls: HashMap<u64, mpsc::Sender<Value>>,
}

/// Why an attempt ended. `None` leaves it to ssh to say.
type End = Option<Error>;

fn unavailable(cause: impl Into<String>) -> Error {
    Error::new(Code::RemoteUnavailable, cause)
}

impl From<Break> for End {
    fn from(why: Break) -> Self {
        matches!(why, Break::TooLong).then(|| unavailable("it sent a line of over 2 MiB"))
    }
}

pub async fn run(host: String, commands: mpsc::UnboundedReceiver<LinkCommand>, handle: Handle) {
    let mirror = Arc::new(Mirror::new(host, handle.now().millis));
    let mut near = NearEnd { handle, mirror, commands, ledger: Ledger::default(), calls: HashMap::new() };
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        let cause = near.attempt().await;
        if near.mirror.state == LinkState::Up && began.elapsed() >= LONGEST_PAUSE {
            pause = FIRST_PAUSE;
        }
        let wait = if cause.code == Code::RemoteLoginRefused { PAUSE_AFTER_REFUSAL } else { pause };
        let lost = near.mirror.lost(near.handle.now().millis, cause);
        if lost.error != near.mirror.error {
            log::info!("{}", lost.warning().unwrap_or_default());
        }
        near.publish(lost, Vec::new());
        near.calls.clear();
        // A call is never kept for a later connection, by when it could mean something else.
        let retry = async { while !matches!(near.commands.recv().await, Some(LinkCommand::Retry) | None) {} };
        pause = if timeout(wait, retry).await.is_ok() { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
    }
}

async fn hello(lines: &mut Lines) -> Result<Hello, End> {
    loop {
        // Whatever comes first is the shell's.
        match serde_json::from_slice::<Hello>(&lines.next().await?) {
            Ok(hello) if hello.zentry_link == LINK => return Ok(hello),
            Ok(hello) => return Err(Some(ssh::version_gap(&format!("its Zentry {}", version(&hello))))),
            Err(_) => {}
        }
    }
}

fn version(hello: &Hello) -> String {
    text::one_line(&hello.version, 20)
}

/// Apart from the reading, so that a far end that does not read holds nothing up.
async fn write(mut input: ChildStdin, mut outbox: mpsc::Receiver<Down>) -> Infallible {
    while let Some(message) = outbox.recv().await {
        // The reading will find that it has gone.
        input.write_all(format!("{}\n", json!(message)).as_bytes()).await.ok();
    }
    std::future::pending().await
}

impl NearEnd {
    fn publish(&mut self, mirror: Mirror, alerts: Vec<Entry>) {
        self.mirror = Arc::new(mirror);
        self.handle.dispatch(RemoteEvent::Updated { mirror: self.mirror.clone(), alerts });
    }

    async fn attempt(&mut self) -> Error {
        let mut command = tokio::process::Command::from(ssh::command(&self.mirror.host, false, &["remote", "serve"]));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        match command.spawn() {
            Ok(child) => self.follow(child).await.unwrap_or_else(|| unavailable("ssh has no pipes")),
            Err(error) => ssh::cannot_run(&error),
        }
    }

    async fn follow(&mut self, mut ssh: Child) -> Option<Error> {
        let (input, mut errors) = (ssh.stdin.take()?, ssh.stderr.take()?);
        let (mut lines, mut complaint) = (Lines::new(ssh.stdout.take()?), Vec::new());
        let mut listen = async |complaint: &mut Vec<u8>| {
            lines::keep_end(&mut errors, complaint).await;
            std::future::pending::<Infallible>().await
        };
        let greeted = tokio::select! {
            greeted = hello(&mut lines) => greeted,
            () = sleep(GREETING) => Err(Some(unavailable(format!("no answer in {} s", GREETING.as_secs())))),
            never = listen(&mut complaint) => match never {},
        };
        let end = match greeted {
            Err(end) => end,
            Ok(hello) => {
                complaint.clear();
                let (sender, outbox) = mpsc::channel(2 * MAX_CALLS);
                tokio::select! {
                    Err(end) = self.converse(&hello, &mut lines, sender) => end,
                    never = write(input, outbox) => match never {},
                    never = listen(&mut complaint) => match never {},
                }
            }
        };
        if end.is_some() {
            return end;
        }
        let status = timeout(Duration::from_secs(1), ssh.wait()).await.ok().and_then(|status| status.ok()?.code());
        timeout(Duration::from_millis(100), lines::keep_end(&mut errors, &mut complaint)).await.ok();
        Some(ssh::diagnose(&self.mirror.host, status, &String::from_utf8_lossy(&complaint)))
    }

    async fn converse(&mut self, hello: &Hello, lines: &mut Lines, out: mpsc::Sender<Down>) -> Result<Infallible, End> {
        let mut intake = self.ledger.begin(&self.mirror.host, hello);
        let (mut deadline, mut is_first) = (Instant::now() + GREETING, true);
        loop {
            let message = tokio::select! {
                line = lines.next() => {
                    let line = line?;
                    let mut message: Value = serde_json::from_slice(&line).unwrap_or_default();
                    if message == "commit" {
                        deadline = Instant::now() + SILENCE;
                        if std::mem::take(&mut is_first) | intake.take_change() {
                            lines.charge(CHANGE_COST);
                            self.commit(hello, &mut intake);
                        }
                    } else if let Some(item) = message.get_mut("item") {
                        intake.put((line.len() <= LONGEST_ITEM).then(|| item.take()));
                    } else if let Some(id) = message["gone"].as_str() {
                        intake.remove(id);
                    }
                    self.pass_on(intake.by_own_clock(message)).await
                }
                Some(command) = self.commands.recv() => self.take(command),
                () = sleep_until(deadline) => return Err(Some(unavailable("it has stopped answering"))),
            };
            if message.is_some_and(|message| out.try_send(message).is_err()) {
                return Err(Some(unavailable("it has stopped reading")));
            }
        }
    }

    fn commit(&mut self, hello: &Hello, intake: &mut Intake) {
        let was_up = self.mirror.state == LinkState::Up;
        if !was_up {
            log::info!("{}: linked", self.mirror.host);
        }
        let since = if was_up { self.mirror.since } else { self.handle.now().millis };
        let fresh = Mirror::new(self.mirror.host.clone(), since).with_items(intake.items.clone());
        let mirror = Mirror { state: LinkState::Up, version: Some(version(hello)), is_cut: intake.is_cut(), ..fresh };
        let alerts = self.ledger.alerts(intake);
        self.publish(mirror, alerts);
    }

    /// If it is about a call. Returns what to tell the far end.
    async fn pass_on(&mut self, mut message: Value) -> Option<Down> {
        if let Some(call) = message["closed"].as_u64() {
            self.calls.remove(&call);
        }
        let call = message["reply"]["call"].as_u64().filter(|call| self.calls.contains_key(call))?;
        let reply = clean::reply(&self.mirror.host, message["reply"]["reply"].take());
        // A caller that has fallen far behind loses its call, and slows nobody.
        let is_taken = self.calls[&call].try_send(reply).is_ok();
        tokio::task::yield_now().await;
        if is_taken { None } else { self.take(LinkCommand::Cancel(call)) }
    }

    fn take(&mut self, command: LinkCommand) -> Option<Down> {
        match command {
            LinkCommand::Call { replies, .. } if self.calls.len() >= MAX_CALLS => {
                let message = format!("{}: {MAX_CALLS} requests are under way; let some end", self.mirror.host);
                replies.try_send(json!({"error": unavailable(message)})).ok();
                None
            }
            LinkCommand::Call { call, request, by_person, replies } => {
                self.calls.insert(call, replies);
                Some(Down::Call { call, request, by_person })
            }
            LinkCommand::Cancel(call) => self.calls.remove(&call).map(|_| Down::Cancel(call)),
            LinkCommand::Retry => None,
        }
    }
}
