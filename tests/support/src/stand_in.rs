//! A program that looks like Claude Code and changes state when told, for tests that need many agents or exact timing.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::symlink;

use crate::{Sandbox, checkout};

pub struct StandIn {
    topic: String,
    /// How it tells of its state, besides its screen.
    voices: &'static [&'static str],
    orders: File,
}

impl Sandbox {
    /// Its window title names `topic`, and its screen reads `inside TOPIC`.
    pub fn stand_in(&self, topic: &str) -> StandIn {
        symlink(checkout().join("tests/support/stand-in"), self.path("bin/claude")).ok();
        let fifo = self.path(&format!("{topic}.fifo"));
        assert!(self.command("mkfifo").arg(&fifo).status().unwrap().success());
        StandIn {
            topic: topic.into(),
            voices: &[],
            orders: OpenOptions::new().read(true).write(true).open(fifo).unwrap(),
        }
    }
}

impl StandIn {
    /// It also keeps a status file, which names a conversation that has a recorded transcript.
    pub fn with_status_file(self) -> Self {
        Self { voices: &["status"], ..self }
    }

    /// It also runs `zentry hook` as its state changes.
    pub fn with_hooks(self) -> Self {
        Self { voices: &["hooks"], ..self }
    }

    /// As [`Self::with_status_file`], and it takes prompts: each is a short turn, and a line of `~/TOPIC.prompts`.
    pub fn with_prompts(self) -> Self {
        Self { voices: &["status", "prompts"], ..self }
    }

    pub fn topic(&self) -> &str {
        &self.topic
    }

    fn args(&self) -> Vec<&str> {
        [self.topic()].into_iter().chain(self.voices.iter().copied()).collect()
    }

    /// What runs it in a shell.
    pub fn command(&self) -> String {
        format!("claude {}", self.args().join(" "))
    }

    /// A layout's pane that runs it.
    pub fn pane(&self) -> String {
        format!("pane command=\"claude\" {{ args \"{}\"; }}", self.args().join("\" \""))
    }

    /// As [`Self::pane`], in a folder of the sandbox.
    pub fn pane_in(&self, sandbox: &Sandbox, folder: &str) -> String {
        self.pane().replacen("pane", &format!("pane cwd={:?}", sandbox.path(folder)), 1)
    }

    /// Whether its status file says this.
    pub fn has_status(&self, sandbox: &Sandbox, status: &str) -> bool {
        let file = sandbox.read(&format!("{}.status", self.topic));
        serde_json::from_str::<serde_json::Value>(&file).is_ok_and(|file| file["status"] == status)
    }

    /// `idle`, `working`, `blocked COMMAND`, `interrupted`, `failed`, `spawn` or `exit`.
    pub fn tell(&self, order: &str) {
        (&self.orders).write_all(format!("{order}\n").as_bytes()).unwrap();
    }

    /// Its entry, once it has this state.
    #[track_caller]
    pub fn expect(&self, sandbox: &Sandbox, state: &str) -> serde_json::Value {
        let look = || sandbox.agents().into_iter().find(|agent| agent["topic"] == self.topic);
        crate::until(&format!("{} {state}", self.topic), look, |entry| {
            entry.as_ref().is_some_and(|entry| entry["state"] == state)
        })
        .unwrap()
    }

    /// Tells it, and waits until Zentry has seen that.
    #[track_caller]
    pub fn be(&self, sandbox: &Sandbox, order: &str) -> serde_json::Value {
        self.tell(order);
        self.expect(sandbox, order.split(' ').next().unwrap())
    }

    /// Takes it through a turn that nobody watches.
    #[track_caller]
    pub fn finish_turn(&self, sandbox: &Sandbox) -> serde_json::Value {
        self.be(sandbox, "working");
        self.tell("idle");
        self.expect(sandbox, "done")
    }
}
