//! Prompts that wait for their agents' turns to end.

use serde::{Deserialize, Serialize};
use zentry_engine::Engine;
use zentry_engine::fact::ProcessId;
use zentry_wire::caller::Caller;
use zentry_wire::quota::WAITS_FOR_RESET;
use zentry_wire::status::Outcome;
use zentry_wire::{Code, Entry, Error, Millis, PaneKey, State};

const FOR_ONE_AGENT: Limit = Limit { prompts: 50, bytes: 400_000 };
const IN_ALL: Limit = Limit { prompts: 500, bytes: 4_000_000 };

/// Two prompts for a reset are at least this far apart.
pub const BETWEEN_WAKES: Millis = 5000;

struct Limit {
    prompts: usize,
    bytes: usize,
}

/// This is also its file's format.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    pub last_id: u64,
    /// The oldest first.
    pub prompts: Vec<Queued>,
    #[serde(default)]
    pub last_wake: Option<LastWake>,
}

/// Marks a prompt that lets a limited agent go on. It comes before the agent's others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wake {
    /// The refusal that it is for.
    pub refused_at: Millis,
    pub resets_at: Millis,
}

/// The latest such prompt whose sending has begun.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastWake {
    pub id: u64,
    pub pane: PaneKey,
    pub at: Millis,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    pub id: u64,
    pub text: String,
    /// `None` for a person at the plugin.
    pub caller: Option<Caller>,
    pub to: Recipient,
    pub pause: Option<Pause>,
    /// The start of the turn whose end last paused it.
    #[serde(default)]
    pub paused_by: Option<Millis>,
    #[serde(default)]
    pub wake: Option<Wake>,
    pub sending: Option<Sending>,
    /// What stopped the last attempt to type it. The next attempt comes by itself.
    #[serde(skip)]
    pub obstacle: Option<String>,
}

/// An agent and its conversation, as they were when a prompt was queued or resumed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub agent: String,
    pub name: Option<String>,
    pub pane: PaneKey,
    pub process: ProcessId,
    pub conversation: Option<String>,
    pub since: Millis,
    /// The start of the turn that had ended by then. How that one ended is no reason to pause.
    pub ended_turn: Option<Millis>,
}

/// A pause that lasts until somebody resumes the queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    TurnFailed,
    TurnInterrupted,
    AgentRestarted,
    MaybeSent,
    /// This one also ends with the next turn that ends well.
    Limit,
}

/// Each step is on disk before the next is taken, so that a later sidecar can tell how far this one came.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sending {
    /// Before the paste.
    pub began: Millis,
    /// How the paste showed in the input box. Enter is not pressed before this is set.
    pub shown: Option<String>,
}

/// How a prompt stands to the conversation that its agent holds now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Same,
    Unknown,
    Other,
}

#[derive(Debug, Clone)]
pub enum QueueEvent {
    Loaded(Queue),
    Added {
        text: String,
        caller: Option<Caller>,
        to: Recipient,
        wake: Option<Wake>,
    },
    Edited {
        id: u64,
        text: String,
        caller: Option<Caller>,
    },
    Dropped(u64),
    Resumed {
        ids: Vec<u64>,
        to: Recipient,
    },
    Paused {
        ids: Vec<u64>,
        pause: Pause,
    },
    /// With what [`Queued::pause_at`] gave.
    TurnEnded {
        id: u64,
        pause: Option<Pause>,
        turn: Millis,
    },
    /// Another of its account's windows has turned out to be spent.
    ResetMoved {
        id: u64,
        wake: Wake,
    },
    /// Its agent's conversation has become known, or another agent has taken it up.
    Readdressed {
        id: u64,
        to: Recipient,
    },
    Obstructed {
        id: u64,
        obstacle: Option<String>,
    },
    /// It is refused if the prompt no longer has this text, or has been paused.
    SendingBegan {
        id: u64,
        text: String,
        at: Millis,
    },
    PasteShown {
        id: u64,
        shown: String,
    },
    NotSent(u64),
    Sent(u64),
}

impl Pause {
    pub fn words(self) -> &'static str {
        match self {
            Self::TurnFailed => "a turn failed",
            Self::TurnInterrupted => "a turn was interrupted",
            Self::AgentRestarted => "the agent was restarted",
            Self::MaybeSent => "it may have been sent already",
            Self::Limit => "the agent has hit its limit",
        }
    }
}

impl Recipient {
    pub fn of(engine: &Engine, entry: &Entry, now: Millis) -> Option<Self> {
        Some(Self {
            agent: entry.agent.clone()?,
            name: entry.name.clone(),
            pane: entry.id.pane()?,
            process: engine.agent_process(entry)?,
            conversation: entry.conversation.clone(),
            since: now,
            ended_turn: entry.turn.filter(|turn| turn.ended.is_some()).map(|turn| turn.started),
        })
    }

    pub fn is(&self, engine: &Engine, entry: &Entry) -> bool {
        entry.id.pane() == Some(self.pane)
            && entry.agent.as_ref() == Some(&self.agent)
            && engine.agent_process(entry) == Some(self.process)
    }

    pub fn find(&self, engine: &Engine) -> Option<Entry> {
        engine.entry(&self.pane.into()).filter(|entry| self.is(engine, entry))
    }

    pub fn fit(&self, engine: &Engine, entry: &Entry) -> Fit {
        let left = engine.agent_status(entry).and_then(|status| status.left_conversation);
        match (&self.conversation, &entry.conversation) {
            (Some(own), Some(now)) if own == now => Fit::Same,
            (Some(_), Some(_)) => Fit::Other,
            _ if left.is_some_and(|left| left > self.since) => Fit::Other,
            (Some(_), None) => Fit::Unknown,
            (None, _) => Fit::Same,
        }
    }
}

impl Queued {
    /// Its pause, given how its agent's last turn has ended.
    pub fn pause_at(&self, entry: &Entry) -> Option<Pause> {
        if self.sending.is_some() || self.wake.is_some() {
            return self.pause;
        }
        let is_handled = self.paused_by == Some(turn_of(entry));
        let of_outcome = |outcome| match outcome {
            Outcome::Done => None,
            Outcome::Failed => Some(Pause::TurnFailed),
            Outcome::Interrupted => Some(Pause::TurnInterrupted),
        };
        let is_news = entry.turn.map(|turn| turn.started) != self.to.ended_turn;
        match (self.pause, entry.limit) {
            (None, Some(limit)) => {
                let came_after_reset = !limit.continues_itself && limit.resets_at.is_some_and(|at| at <= self.to.since);
                (!is_handled && !came_after_reset).then_some(Pause::Limit)
            }
            // A transcript tells of a limit a moment after the screen has shown the failure.
            (Some(Pause::TurnFailed), Some(_)) if is_handled => Some(Pause::Limit),
            (Some(Pause::Limit), None) if !is_handled => entry.outcome().map_or(self.pause, of_outcome),
            (None, None) if is_news => entry.outcome().and_then(of_outcome),
            _ => self.pause,
        }
    }

    /// Why it must not be typed even at rest, or past a reset. `entry` is its agent's.
    pub fn held_for(&self, engine: &Engine, entry: &Entry) -> Option<&'static str> {
        let is_in_front = engine.agent_status(entry).is_some_and(|status| status.owns_screen);
        match (self.pause_at(entry), self.to.fit(engine, entry)) {
            (Some(Pause::MaybeSent), _) => Some(Pause::MaybeSent.words()),
            (_, Fit::Other) => Some("the conversation has changed"),
            (Some(pause), _) => Some(pause.words()),
            _ if !is_in_front => Some("the agent is not running"),
            (None, Fit::Unknown) => Some("the conversation is not known now"),
            (None, Fit::Same) => (entry.state == Some(State::Blocked)).then_some("a dialog is open"),
        }
    }

    pub fn paused(&self, engine: &Engine, entry: &Entry) -> Option<String> {
        let waits = self.wake.filter(|_| self.sending.is_none()).map(|_| WAITS_FOR_RESET);
        self.held_for(engine, entry).or(self.obstacle.as_deref()).or(waits).map(String::from)
    }

    pub fn is_being_typed(&self) -> bool {
        self.sending.is_some() && self.pause.is_none()
    }
}

/// The start of its last turn, or 0 if none was seen.
pub fn turn_of(entry: &Entry) -> Millis {
    entry.turn.map_or(0, |turn| turn.started)
}

impl Queue {
    pub fn apply(&mut self, event: QueueEvent) -> Result<(), Error> {
        match event {
            QueueEvent::Loaded(queue) => *self = queue,
            // Consent that is given twice is one consent.
            QueueEvent::Added { to, wake: Some(_), .. }
                if self.prompts.iter().any(|it| it.wake.is_some() && it.to.process == to.process) => {}
            QueueEvent::Added { text, caller, to, wake } => {
                self.check_room(&to, None, &text)?;
                self.last_id += 1;
                let (id, (pause, paused_by, sending, obstacle)) = (self.last_id, Default::default());
                self.prompts.push(Queued { id, text, caller, to, pause, paused_by, wake, sending, obstacle });
            }
            QueueEvent::Edited { id, text, caller } => {
                let to = self.unsent(id)?.to.clone();
                self.check_room(&to, Some(id), &text)?;
                let prompt = self.unsent(id)?;
                (prompt.text, prompt.caller) = (text, caller);
            }
            QueueEvent::Dropped(id) => {
                self.unsent(id)?;
                self.prompts.retain(|prompt| prompt.id != id);
            }
            QueueEvent::Sent(id) => self.prompts.retain(|prompt| prompt.id != id),
            QueueEvent::Resumed { ids, to } => {
                for prompt in self.each(&ids).filter(|prompt| !prompt.is_being_typed()) {
                    (prompt.to, prompt.pause, prompt.sending) = (to.clone(), None, None);
                }
            }
            QueueEvent::Paused { ids, pause } => {
                for prompt in self.each(&ids) {
                    prompt.pause = prompt.pause.filter(|pause| *pause != Pause::Limit).or(Some(pause));
                }
            }
            QueueEvent::TurnEnded { id, pause, turn } => {
                let prompt = self.get_mut(id)?;
                (prompt.pause, prompt.paused_by) = (pause, Some(turn));
            }
            QueueEvent::ResetMoved { id, wake } => self.get_mut(id)?.wake = Some(wake),
            QueueEvent::Readdressed { id, to } => {
                let prompt = self.get_mut(id)?;
                if prompt.to.process == to.process {
                    prompt.to.conversation = to.conversation;
                } else {
                    let pause = if prompt.sending.is_some() { Pause::MaybeSent } else { Pause::AgentRestarted };
                    (prompt.pause, prompt.to) = (Some(pause), to);
                }
            }
            QueueEvent::Obstructed { id, obstacle } => self.get_mut(id)?.obstacle = obstacle,
            QueueEvent::SendingBegan { id, text, at } => {
                let is_behind =
                    self.last_wake.is_some_and(|last| last.id != id && last.at.abs_diff(at) < BETWEEN_WAKES);
                let prompt = self.unsent(id)?;
                if prompt.text != text || prompt.pause.is_some() || prompt.wake.is_some() && is_behind {
                    return Err(Error::new(Code::NotQueued, "the prompt has just been changed"));
                }
                (prompt.sending, prompt.obstacle) = (Some(Sending { began: at, shown: None }), None);
                self.last_wake = prompt.wake.map(|_| LastWake { id, pane: prompt.to.pane, at }).or(self.last_wake);
            }
            QueueEvent::PasteShown { id, shown } => {
                let prompt = Some(self.get_mut(id)?).filter(|prompt| prompt.pause.is_none());
                prompt.and_then(|prompt| prompt.sending.as_mut()).ok_or_else(|| not_queued(id))?.shown = Some(shown);
            }
            QueueEvent::NotSent(id) => self.get_mut(id)?.sending = None,
        }
        Ok(())
    }

    pub fn get(&self, id: u64) -> Result<&Queued, Error> {
        self.prompts.iter().find(|prompt| prompt.id == id).ok_or_else(|| not_queued(id))
    }

    fn get_mut(&mut self, id: u64) -> Result<&mut Queued, Error> {
        self.prompts.iter_mut().find(|prompt| prompt.id == id).ok_or_else(|| not_queued(id))
    }

    fn unsent(&mut self, id: u64) -> Result<&mut Queued, Error> {
        let too_late = || Error::new(Code::NotQueued, format!("prompt {id} is being sent; interrupt its turn instead"));
        Some(self.get_mut(id)?).filter(|prompt| !prompt.is_being_typed()).ok_or_else(too_late)
    }

    fn each<'a>(&'a mut self, ids: &'a [u64]) -> impl Iterator<Item = &'a mut Queued> {
        self.prompts.iter_mut().filter(|prompt| ids.contains(&prompt.id))
    }

    /// `replaced` is the prompt that `text` takes the place of.
    fn check_room(&self, to: &Recipient, replaced: Option<u64>, text: &str) -> Result<(), Error> {
        let others = self.prompts.iter().filter(|prompt| Some(prompt.id) != replaced);
        let own: Vec<&Queued> = others.clone().filter(|prompt| prompt.to.process == to.process).collect();
        for (whose, limit, prompts) in [("an agent's", FOR_ONE_AGENT, own), ("the", IN_ALL, others.collect())] {
            let bytes = text.len() + prompts.iter().map(|prompt| prompt.text.len()).sum::<usize>();
            if prompts.len() >= limit.prompts || bytes > limit.bytes {
                let most = format!("{} prompts and {} kB", limit.prompts, limit.bytes / 1000);
                let message =
                    format!("{whose} queue holds at most {most}; wait, or drop some with `zentry agent queue`");
                return Err(Error::new(Code::QueueFull, message));
            }
        }
        Ok(())
    }

    pub fn of<'a>(&'a self, engine: &Engine, entry: &Entry) -> Vec<&'a Queued> {
        let mut own: Vec<&Queued> = self.prompts.iter().filter(|prompt| prompt.to.is(engine, entry)).collect();
        own.sort_by_key(|prompt| prompt.wake.is_none());
        own
    }

    /// The prompt that is to be sent first. Those for a conversation that the agent has left hold up no others.
    pub fn next<'a>(&'a self, engine: &Engine, entry: &Entry) -> Option<&'a Queued> {
        let own = self.of(engine, entry);
        own.iter().find(|prompt| prompt.to.fit(engine, entry) != Fit::Other).or(own.first()).copied()
    }

    pub(super) fn describe(&self, engine: &Engine, mut entry: Entry) -> Entry {
        if let Some(next) = self.next(engine, &entry) {
            (entry.queued, entry.queue_paused) = (self.of(engine, &entry).len() as u32, next.paused(engine, &entry));
            entry.continue_at_reset = next.wake.is_some();
            if entry.is_between_turns() {
                (entry.attention, entry.unseen) = (false, false);
            }
        }
        entry
    }

    /// Tells of the prompts whose agents have gone.
    pub(super) fn warning(&self, engine: &Engine) -> Option<String> {
        let left: Vec<&Recipient> =
            self.prompts.iter().map(|it| &it.to).filter(|to| to.find(engine).is_none()).collect();
        let label = left.first().map(|to| to.name.as_ref().unwrap_or(&to.agent))?;
        let whose = match left.iter().all(|to| to.process == left[0].process) {
            true => format!("{label} has"),
            false => "agents have".into(),
        };
        let prompts = if left.len() == 1 { "a prompt".into() } else { format!("{} prompts", left.len()) };
        Some(format!("{whose} gone with {prompts} still queued; see `zentry agent queue`"))
    }
}

fn not_queued(id: u64) -> Error {
    Error::new(Code::NotQueued, format!("prompt {id} is not queued, and may have been sent; see `zentry agent queue`"))
}
