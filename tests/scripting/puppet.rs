//! A session with a shell, and in a second tab an agent that shows what a test draws and keeps every byte typed at it.

use std::fs;

use serde_json::Value;
pub use zentry_test_support::command::{Running, code};
use zentry_test_support::{Client, Sandbox, until};

pub const AGENT: &str = "work:2";
pub const SHELL: &str = "work:1";
const RULE: &str = "────────────────";

pub struct Puppet<'a> {
    sandbox: &'a Sandbox,
    pub client: Client<'a>,
}

impl<'a> Puppet<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        // Open for writing too, so that the end of one order is not the end of them all.
        sandbox.script("claude", "stty raw -echo opost; : >>~/typed; (while read -r line <&3; do eval \"$line\"; done 3<>~/orders) &\ntty >~/tty; cat >>~/typed");
        assert!(sandbox.command("mkfifo").arg(sandbox.path("orders")).status().unwrap().success());
        sandbox.tabs(&["pane", "pane command=\"claude\""]);
        let puppet = Self { sandbox, client: sandbox.attach("work") };
        until("the agent's terminal", || sandbox.read("tty"), |tty| tty.ends_with('\n'));
        puppet.client.expect("ready$");
        puppet.rest("");
        puppet
    }

    pub fn print(&self, text: &str) {
        fs::write(self.sandbox.read("tty").trim(), text).unwrap();
    }

    fn draw(&self, screen: &str, field: &str, value: &str) {
        self.print(&format!("\x1b[H\x1b[J{screen}"));
        self.sandbox.expect(AGENT, field, value);
    }

    /// With this in its input box.
    pub fn rest(&self, held: &str) {
        self.print(&format!("\x1b[H\x1b[J✻ Worked for 1s\n{RULE}\n❯ {held}\x1b[m\n{RULE}\n  ? for shortcuts"));
        let at_rest = |status: &Value| ["idle", "done"].map(Value::from).contains(&status["agents"][0]["state"]);
        until("it at rest", || self.sandbox.json(&["status", AGENT]), at_rest);
    }

    pub fn work(&self) {
        self.draw(&format!("✻ Working… (1s)\n{RULE}\n❯\n{RULE}\n  esc to interrupt"), "state", "working");
    }

    pub fn fail(&self) {
        self.draw(&format!("∷ API Error: 429\n{RULE}\n❯\n{RULE}\n  ? for shortcuts"), "state", "failed");
    }

    pub fn ask(&self, command: &str) {
        let choices = " Do you want to proceed?\n ❯ 1. Yes\n   2. Yes, and always\n   3. No\n\n esc to cancel";
        self.draw(&format!("{RULE}\n Bash command\n╌╌╌╌\n {command}\n╌╌╌╌\n{choices}"), "detail", command);
    }

    /// Runs `zentry --json ARGS` as the agent's child.
    pub fn calls(&self, args: &str) -> Value {
        fs::remove_file(self.sandbox.path("said")).ok();
        fs::write(self.sandbox.path("orders"), format!("zentry --json {args} >~/said\n")).unwrap();
        serde_json::from_str(&until("its call", || self.sandbox.read("said"), |said| said.ends_with('\n'))).unwrap()
    }

    #[track_caller]
    pub fn expect_typed(&self, all: &str) {
        until(&format!("{all:?} typed"), || self.sandbox.read("typed"), |typed| typed == all);
    }

    /// Whatever was typed before would arrive before this mark.
    #[track_caller]
    pub fn expect_nothing_typed(&self) {
        assert_eq!(self.sandbox.json(&["pane", "send", AGENT, "mark", "--force"])["bytes"], 4);
        assert_eq!(until("the mark", || self.sandbox.read("typed"), |typed| typed.ends_with("mark")), "mark");
    }
}

/// Waits until the sidecar has a call from this id.
pub fn expect_call(sandbox: &Sandbox, id: &str) -> Value {
    let find = || {
        sandbox.json(&["caller", "ls"])["callers"]
            .as_array()
            .unwrap()
            .iter()
            .find(|caller| caller["agentId"] == id)
            .cloned()
    };
    until(&format!("a call from {id}"), find, Option::is_some).unwrap()
}
