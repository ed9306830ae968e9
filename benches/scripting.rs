//! What scripts pay: `status`, `wait` and many waiters; and whether delegation works every time.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use zentry_test_support::{Sandbox, StandIn, real, results, sandbox, team, usage};

const WAITERS: usize = 200;
const WINDOW: Duration = Duration::from_secs(20);
const TEAM_RUNS: usize = 20;

fn main() {
    let cases: [(&str, fn()); 3] = [("waits", waits), ("team", team), ("agents", agents)];
    let named: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    cases.iter().filter(|(name, _)| named.is_empty() || named.iter().any(|it| it == name)).for_each(|(_, run)| run());
}

fn start(sandbox: &Sandbox, args: &[&str]) -> Child {
    sandbox.command("zentry").args(args).stdout(Stdio::null()).spawn().unwrap()
}

/// 30 agents, of which 10 work.
fn waits() {
    let sandbox = sandbox!();
    let agents: Vec<StandIn> = (0..30).map(|number| sandbox.stand_in(&format!("job{number}"))).collect();
    sandbox.tabs(
        &agents
            .chunks(3)
            .map(|three| three.iter().map(|agent| agent.pane() + "\n").collect::<String>())
            .collect::<Vec<_>>(),
    );
    let _client = sandbox.attach("work");
    sandbox.expect_agents(agents.len());
    let target = |agent: &StandIn, state: &str| agent.be(&sandbox, state)["target"].as_str().unwrap().to_owned();
    let busy: Vec<String> = agents[..10].iter().map(|agent| target(agent, "working")).collect();
    let quiet: Vec<String> = agents[10..].iter().map(|agent| target(agent, "idle")).collect();

    let status = |_| {
        let began = Instant::now();
        assert!(start(&sandbox, &["status"]).wait().unwrap().success());
        began.elapsed()
    };
    results::times("`zentry status`, 30 agents", 95, 10, &(0..200).map(status).collect::<Vec<_>>());
    results::times(
        "`zentry wait` ends, after the sidecar knows",
        95,
        50,
        &wait_delays(&sandbox, &agents[29], &quiet[19]),
    );

    let sidecar = [sandbox.sidecar_pid().unwrap()];
    let cost = || usage::cpu_percent([&sidecar], || sleep(WINDOW))[0];
    let alone = cost();
    // A quarter wait for text, and the rest for a state, of working agents too.
    let waiter = |number: usize| match number % 4 {
        0 => start(&sandbox, &["wait", "output", &quiet[number / 4 % quiet.len()], "--match", "never"]),
        _ => start(&sandbox, &["wait", "agent-status", &busy[number % busy.len()], "--status", "blocked"]),
    };
    let mut waiters: Vec<Child> = (0..WAITERS).map(waiter).collect();
    sleep(Duration::from_secs(5));
    let with_waiters = cost();
    for waiter in &mut waiters {
        assert!(waiter.try_wait().unwrap().is_none(), "a waiter gave up");
        waiter.kill().and_then(|()| waiter.wait()).unwrap();
    }
    let figures = alone.zip(with_waiters);
    let result =
        figures.map_or("not measured".into(), |(alone, with)| format!("{with:.2}% with them, {alone:.2}% without"));
    results::row(
        "The sidecar's CPU with 200 waiters",
        "within 0.2 points",
        &result,
        figures.map(|(alone, with)| with - alone <= 0.2),
    );
}

/// From the time that the sidecar stamped on the change, to the end of the waiting process.
fn wait_delays(sandbox: &Sandbox, agent: &StandIn, target: &str) -> Vec<Duration> {
    let mut events = UnixStream::connect(sandbox.path("run/zentry/sidecar.sock")).unwrap();
    writeln!(events, r#"{{"method":"events","params":{{"target":"{target}"}}}}"#).unwrap();
    let mut events = BufReader::new(events).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let round = |round: usize| {
        let (order, state) = [("working", "working"), ("blocked ls", "blocked")][round % 2];
        let mut waiter = start(sandbox, &["wait", "agent-status", target, "--status", state]);
        sleep(Duration::from_millis(200));
        agent.tell(order);
        assert!(waiter.wait().unwrap().success());
        let ended = std::time::UNIX_EPOCH.elapsed().unwrap();
        let event =
            events.find(|event| event["result"]["event"] == "state" && event["result"]["state"] == state).unwrap();
        ended.saturating_sub(Duration::from_millis(event["result"]["since"].as_u64().unwrap()))
    };
    (0..40).map(round).collect()
}

fn team() {
    let outcomes = (1..=TEAM_RUNS).map(|run| team::run_example(sandbox!(), run).inspect_err(|why| println!("{why}")));
    let good = outcomes.filter(Result::is_ok).count();
    results::row(
        "The team example, real Claude and Codex",
        "20 of 20",
        &format!("{good} of {TEAM_RUNS}"),
        good == TEAM_RUNS,
    );
}

/// Each real agent is started, prompted at length, refused over a draft, and has a dialog approved and one denied.
fn agents() {
    let gate = format!(
        "{}/../pi/node_modules/@earendil-works/pi-coding-agent/examples/extensions/permission-gate.ts",
        std::env::var("ZENTRY_TEST_AGENTS").unwrap()
    );
    let special = [("gemini", ["-m", "gemini-2.5-pro"]), ("pi", ["-e", &gate])];
    for agent in ["claude", "codex", "copilot", "gemini", "grok", "kimi", "opencode", "pi", "qwen", "aider"] {
        let args = special.iter().find(|(name, _)| *name == agent).map_or(&[][..], |(_, args)| args);
        let outcome = drive(sandbox!(), agent, args).inspect_err(|why| println!("{why}"));
        results::row(
            &format!("Driving {agent}"),
            "every step",
            outcome.as_ref().err().map_or("every step", |_| "it failed; see above"),
            outcome.is_ok(),
        );
    }
}

fn drive(mut sandbox: Sandbox, agent: &str, args: &[&str]) -> Result<(), String> {
    assert!(sandbox.command("git").args(["init", "--quiet"]).status().unwrap().success());
    let (sandbox, _client) = real::start(&mut sandbox, &[]);
    let step = |name: &str, args: &[&str], is_right: &dyn Fn(&Value) -> bool| match sandbox.json(args) {
        reply if is_right(&reply) => Ok(reply),
        reply => Err(format!(
            "{name}: {reply}\n{}",
            sandbox.json(&["pane", "read", "it"])["text"].as_str().unwrap_or_default()
        )),
    };
    let went_well = |reply: &Value| reply["error"].is_null();
    let settle = ["wait", "agent-status", "it", "--status", "idle,blocked", "--timeout", "30"];
    let mut entry = step("start", &[&["agent", "start", agent, "--name", "it", "--"], args].concat(), &went_well)?;
    while entry["state"] == "blocked" {
        // A question of trust, which only a person answers.
        step("trust", &["pane", "send", "it", if agent == "aider" { "n\r" } else { "y" }, "--force"], &went_well)?;
        sleep(Duration::from_secs(4));
        entry = step("start", &settle, &went_well)?;
    }
    let long = format!("Hello there.\n{}", "One more line of this long prompt.\n".repeat(60));
    let is_echo = |reply: &Value| {
        reply["answer"]
            .as_str()
            .map_or(["aider", "qwen"].contains(&agent) && went_well(reply), |it| it.starts_with("Echo: Hello there."))
    };
    step("prompt", &["agent", "prompt", "it", &format!("wait 1 {long}"), "--wait", "--timeout", "60"], &is_echo)?;
    for choice in ["approve", "deny"] {
        sandbox.write(&format!("shop/{choice}/file"), "");
        step("prompt", &["agent", "prompt", "it", &format!("shell rm -rf {choice}"), "--timeout", "60"], &went_well)?;
        step("dialog", &["wait", "agent-status", "it", "--status", "blocked", "--timeout", "30"], &went_well)?;
        step(choice, &["agent", "answer", "it", choice], &went_well)?;
        step(choice, &settle, &|entry| {
            went_well(entry) && sandbox.path(&format!("shop/{choice}")).exists() == (choice == "deny")
        })?;
    }
    step("draft", &["pane", "send", "it", "my draft"], &went_well)?;
    step("draft", &["wait", "output", "it", "--match", "my draft", "--timeout", "30"], &went_well)?;
    step("draft", &["agent", "prompt", "it", "hello"], &|reply| reply["error"]["code"] == "draft_present").map(drop)
}
