//! Prompts that wait for their agents' turns to end.

use serde::{Deserialize, Serialize};
use zentry_engine::Engine;
use zentry_engine::fact::ProcessId;
use zentry_wire::caller::Caller;
use zentry_wire::status::Outcome;
use zentry_wire::{Code, Entry, Error, Millis, PaneKey, State};

const FOR_ONE_AGENT: Limit = Limit { prompts: 50, bytes: 400_000 };
const IN_ALL: Limit = Limit { prompts: 500, bytes: 4_000_000 };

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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    pub id: u64,
    pub text: String,
    /// `None` for a person at the plugin.
    pub caller: Option<Caller>,
    pub to: Recipient,
    pub pause: Option<Pause>,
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
    /// The pause that its agent's last turn calls for.
    pub fn pause_after(&self, entry: &Entry) -> Option<Pause> {
        let is_news = entry.turn.map(|turn| turn.started) != self.to.ended_turn;
        match entry.outcome().filter(|_| is_news && self.pause.is_none() && self.sending.is_none())? {
            Outcome::Done => None,
            Outcome::Failed => Some(Pause::TurnFailed),
            Outcome::Interrupted => Some(Pause::TurnInterrupted),
        }
    }

    /// Why it must not be typed even at rest. `entry` is its agent's.
    pub fn held_for(&self, engine: &Engine, entry: &Entry) -> Option<&'static str> {
        let is_in_front = engine.agent_status(entry).is_some_and(|status| status.owns_screen);
        match (self.pause.or(self.pause_after(entry)), self.to.fit(engine, entry)) {
            (Some(Pause::MaybeSent), _) => Some(Pause::MaybeSent.words()),
            (_, Fit::Other) => Some("the conversation has changed"),
            (Some(pause), _) => Some(pause.words()),
            _ if !is_in_front => Some("the agent is not running"),
            (None, Fit::Unknown) => Some("the conversation is not known now"),
            (None, Fit::Same) => (entry.state == Some(State::Blocked)).then_some("a dialog is open"),
        }
    }

    pub fn paused(&self, engine: &Engine, entry: &Entry) -> Option<String> {
        self.held_for(engine, entry).map(String::from).or_else(|| self.obstacle.clone())
    }

    pub fn is_being_typed(&self) -> bool {
        self.sending.is_some() && self.pause.is_none()
    }
}

impl Queue {
    pub fn apply(&mut self, event: QueueEvent) -> Result<(), Error> {
        match event {
            QueueEvent::Loaded(queue) => *self = queue,
            QueueEvent::Added { text, caller, to } => {
                self.check_room(&to, None, &text)?;
                self.last_id += 1;
                let id = self.last_id;
                self.prompts.push(Queued { id, text, caller, to, pause: None, sending: None, obstacle: None });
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
                self.each(&ids).for_each(|prompt| prompt.pause = prompt.pause.or(Some(pause)))
            }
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
                let prompt = self.unsent(id)?;
                if prompt.text != text || prompt.pause.is_some() {
                    return Err(Error::new(Code::NotQueued, "the prompt has just been changed"));
                }
                (prompt.sending, prompt.obstacle) = (Some(Sending { began: at, shown: None }), None);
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
        self.prompts.iter().filter(|prompt| prompt.to.is(engine, entry)).collect()
    }

    /// The prompt that is to be sent first. Those for a conversation that the agent has left hold up no others.
    pub fn next<'a>(&'a self, engine: &Engine, entry: &Entry) -> Option<&'a Queued> {
        let own = self.of(engine, entry);
        own.iter().find(|prompt| prompt.to.fit(engine, entry) != Fit::Other).or(own.first()).copied()
    }

    pub(super) fn describe(&self, engine: &Engine, mut entry: Entry) -> Entry {
        if let Some(next) = self.next(engine, &entry) {
            (entry.queued, entry.queue_paused) = (self.of(engine, &entry).len() as u32, next.paused(engine, &entry));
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
