//! A session of real agents whose mock model outlives Zellij, for forking, resuming and restoring them.

use serde_json::Value;

use crate::{Client, Sandbox, Signal, ZELLIJ_CACHE, is_running, signal, until};

pub struct Room<'a> {
    pub sandbox: &'a Sandbox,
    pub client: Client<'a>,
}

impl<'a> Room<'a> {
    /// Runs `zentry` from a shell, to which the client returns when the session ends.
    pub fn open(sandbox: &'a mut Sandbox, tabs: usize) -> Self {
        let mut command = sandbox.real_agents();
        command.extend(["env", "PS1=outside$ ", "sh"].map(String::from));
        sandbox.tabs(&vec!["pane"; tabs]);
        let client = sandbox.terminal(&command);
        client.expect("outside$");
        client.enter("zentry");
        client.expect_sidebar("w next");
        Self { sandbox, client }
    }

    /// Starts an agent in the tab's shell, and returns its entry.
    pub fn run(&self, tab: u32, command: &str) -> Value {
        let target = format!("zentry:{tab}");
        self.client.go_to_tab(tab);
        self.sandbox.expect(&target, "watched", true);
        self.client.expect("ready$");
        self.client.enter(command);
        self.ready(&target)
    }

    /// Waits until the agent's own input box shows.
    #[track_caller]
    pub fn ready(&self, target: &str) -> Value {
        let look = || {
            let entry = self.sandbox.json(&["explain", target]);
            (screen(self.sandbox, &entry), entry)
        };
        let at_rest =
            |entry: &Value| entry["rule"].is_string() && (entry["state"] == "idle" || entry["state"] == "done");
        until("the agent at rest", look, |(_, entry)| at_rest(entry)).1
    }

    #[track_caller]
    pub fn expect_saved(&self, agents: &[Value]) {
        self.sandbox.expect_roster(agents);
        self.sandbox.expect_commands_saved("zentry", agents.len());
    }

    pub fn kill(&self) {
        self.sandbox.kill_session();
        self.expect_outside();
    }

    pub fn quit(&self) {
        let server = self.sandbox.json(&["sidecar", "status"])["sessions"][0]["pid"].as_u64().unwrap();
        self.client.press(&["C-q"]);
        until("the server gone", || is_running(server), |running| !running);
        // Its agents are listed for a moment more, and keys sent to one can crash the next server as it starts.
        let is_listed = |status: &Value| status["sessions"][0]["pid"] == server;
        until("the session unlisted", || self.sandbox.json(&["sidecar", "status"]), |status| !is_listed(status));
        self.expect_outside();
    }

    fn expect_outside(&self) {
        until("the shell", || self.client.screen(), |screen| screen.contains("outside$") && !screen.contains("AGENTS"));
    }
}

impl Sandbox {
    /// Waits until just these agents are on disk as running, each in its tab and with its conversation.
    #[track_caller]
    pub fn expect_roster(&self, agents: &[Value]) {
        let look = || serde_json::from_str::<Value>(&self.read(".local/state/zentry/agents.json")).unwrap_or_default();
        let is_saved = |records: &[Value], agent: &Value| {
            let same = |record: &Value| {
                ["pane", "conversation", "binding", "name"].iter().all(|key| record[key] == agent[key])
            };
            records.iter().any(|record| {
                same(record) && record["seat"]["tab_name"] == agent["tab_name"] && record["ended"].is_null()
            })
        };
        until("the roster saved", look, |roster| {
            let records = roster["agents"].as_array().map_or(&[][..], Vec::as_slice);
            records.len() == agents.len() && agents.iter().all(|agent| is_saved(records, agent))
        });
    }

    /// An agent gets its pane back only if its command is in Zellij's saved layout, which lags the roster.
    #[track_caller]
    fn expect_commands_saved(&self, session: &str, count: usize) {
        let layout = || self.read(&saved_layout(session));
        until("their commands saved", layout, |layout| layout.matches("start_suspended").count() >= count);
    }

    /// Ends the sidecar and its only session as a power cut would, once Zellij has saved the panes of its agents.
    #[track_caller]
    pub fn kill_session(&self) {
        let (status, agents) = (self.json(&["sidecar", "status"]), self.agents());
        let running: Vec<u64> =
            agents.iter().filter_map(|agent| agent["pid"].as_u64()).filter(|pid| is_running(*pid)).collect();
        if !self.read(".config/zellij/config.kdl").contains("session_serialization false") {
            self.expect_commands_saved(status["sessions"][0]["name"].as_str().unwrap(), running.len());
        }
        let pids = [&status["pid"], &status["sessions"][0]["pid"]].map(|pid| pid.as_u64().unwrap());
        self.kill_sidecar_and_standby();
        signal(pids[1], Signal::KILL);
        let all = [&running[..], &pids].concat();
        until("them all gone", || all.iter().filter(|pid| is_running(**pid)).count(), |left| *left == 0);
    }
}

/// Where Zellij saves a session, within the sandbox.
pub fn saved_layout(session: &str) -> String {
    format!("{ZELLIJ_CACHE}/contract_version_1/session_info/{session}/session-layout.kdl")
}

/// Zellij's own command would do, but is costly, and a session does not end while one is still connected.
pub fn screen(sandbox: &Sandbox, entry: &Value) -> String {
    let read = sandbox.json(&["pane", "read", entry["id"].as_str().unwrap_or_default()]);
    read["text"].as_str().unwrap_or_default().to_owned()
}

pub fn keys(sandbox: &Sandbox, entry: &Value, text: &str) {
    let (session, pane) = (entry["session"].as_str().unwrap_or_default(), entry["pane"].to_string());
    sandbox.zellij_action(session, &["write-chars", "--pane-id", &pane, text]);
}

/// Gemini repeats a prompt for each Enter, and takes a late answer to its query of the terminal for a draft.
pub fn prompt_gemini(sandbox: &Sandbox, entry: &Value, args: &[&str]) -> Value {
    let prompt = || {
        let sent = sandbox.json(&[&["agent", "prompt", entry["id"].as_str().unwrap()], args].concat());
        let has_draft = sent["error"]["code"] == "draft_present";
        if has_draft {
            keys(sandbox, entry, "\x15");
        }
        (has_draft, sent)
    };
    until("an empty input box", prompt, |(has_draft, _)| !has_draft).1
}

/// Returns the call that the mock model served for it.
fn submit(sandbox: &Sandbox, entry: &Value, words: &str) -> Value {
    let calls = || -> Vec<Value> {
        let log = sandbox.read("mock-model.jsonl");
        let all = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        all.filter(|call| call["prompt"] == words && call["kind"] != "title" && call["kind"] != "side").collect()
    };
    let (before, shown) = (calls().len(), screen(sandbox, entry).matches(words).count());
    if entry["agent"] == "gemini" {
        let sent = prompt_gemini(sandbox, entry, &[words]);
        assert!(sent["error"].is_null(), "{sent}");
        return until("the call", calls, |calls| calls.len() > before).swap_remove(before);
    }
    keys(sandbox, entry, &format!("\x1b[200~{words}\x1b[201~"));
    until("the draft", || screen(sandbox, entry), |screen| screen.matches(words).count() > shown);
    // An agent that is still loading drops an Enter, and no other minds one too many.
    let press = || {
        keys(sandbox, entry, "\r");
        (calls(), screen(sandbox, entry))
    };
    until("the call", press, |(calls, _)| calls.len() > before).0.swap_remove(before)
}

/// Takes the agent through a turn, and returns its entry once its conversation is known.
pub fn say(sandbox: &Sandbox, entry: &Value, words: &str) -> Value {
    submit(sandbox, entry, words);
    let look = || sandbox.json(&["status", entry["id"].as_str().unwrap()])["agents"][0].clone();
    until("its conversation", look, |now| {
        now["conversation"].is_string() && now["model"].is_string() && now["state"] != "working"
    })
}

/// Expects just these earlier prompts to reach the model. Returns the model that was asked.
#[track_caller]
pub fn expect_recall(sandbox: &Sandbox, entry: &Value, earlier: &str) -> Value {
    let call = submit(sandbox, entry, "recall");
    let is_answered = |screen: &String| {
        let answer = screen.rsplit_once("Earlier prompts: ").and_then(|(_, rest)| rest.lines().next());
        answer.is_some_and(|line| line.split("  ").next().map(str::trim) == Some(earlier))
    };
    until(&format!("{earlier:?} recalled"), || screen(sandbox, entry), is_answered);
    call["model"].clone()
}

/// An entry can name a child for a moment, since a new child looks like its parent.
#[track_caller]
pub fn command_line(sandbox: &Sandbox, entry: &Value) -> String {
    let pid = || sandbox.json(&["status", entry["id"].as_str().unwrap()])["agents"][0]["pid"].as_u64();
    until("its command line", || pid().map(command_line_of).unwrap_or_default(), |line| line.contains(" -"))
}

pub fn command_line_of(pid: u64) -> String {
    let ps = std::process::Command::new("ps").args(["-ww", "-o", "args=", "-p", &pid.to_string()]).output();
    String::from_utf8_lossy(&ps.unwrap().stdout).into_owned()
}
