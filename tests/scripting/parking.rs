use std::fs::{File, hard_link, remove_file};
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};
use zentry_test_support::revival::{self, Room};
use zentry_test_support::{Client, Sandbox, Signal, StandIn, is_running, real, sandbox, signal, until};

use crate::puppet::code;

const HINT: &str = "Parked · Enter";
const ROSTER: &str = ".local/state/zentry/agents.json";

fn record(sandbox: &Sandbox) -> Value {
    serde_json::from_str::<Value>(&sandbox.read(ROSTER)).unwrap_or_default()["agents"][0].clone()
}

#[track_caller]
fn expect_phase(sandbox: &Sandbox, phase: &str) -> Value {
    until(phase, || record(sandbox), |record| record["parked"]["phase"].to_string().contains(phase))
}

fn kill_sidecar(sandbox: &Sandbox) {
    let sidecar = sandbox.sidecar_pid().unwrap();
    signal(sidecar, Signal::KILL);
    until("the sidecar gone", || is_running(sidecar), |runs| !runs);
}

#[track_caller]
fn expect_parked(sandbox: &Sandbox, target: &str) -> Value {
    let look = || (sandbox.json(&["pane", "status", target]), sandbox.json(&["pane", "read", target]));
    let is_parked = |(entry, screen): &(Value, Value)| {
        entry["parked"] == true && entry["pid"].is_null() && screen.to_string().contains(HINT)
    };
    until("it parked", look, is_parked).0
}

#[track_caller]
fn expect_awake(sandbox: &Sandbox, before: &Value) -> Value {
    let is_awake = |it: &Value| it["parked"] == false && it["pid"].is_u64() && it["conversation"].is_string();
    let entry = until("it awake", || sandbox.json(&["pane", "status", "ann"]), is_awake);
    assert_eq!(entry["conversation"], before["conversation"]);
    assert!(!sandbox.path("twice").exists(), "two processes have held one conversation");
    entry
}

fn refusal(sandbox: &Sandbox, verb: &str, target: &str) -> String {
    sandbox.json(&["agent", verb, target])["error"].to_string()
}

/// A stand-in named `ann` in the second tab's shell, with a finished turn that nobody has seen.
fn start<'a>(sandbox: &'a Sandbox, agent: &StandIn, before_command: &str) -> (Client<'a>, Value) {
    sandbox.tabs(&["pane", "pane"]);
    let client = sandbox.attach("work");
    client.expect("ready$");
    real::visit(sandbox, &client, 2);
    client.expect("ready$");
    client.enter(&format!("{before_command} {} --model haiku", agent.command()));
    agent.expect(sandbox, "idle");
    real::visit(sandbox, &client, 1);
    sandbox.json(&["agent", "name", "work:2", "ann"]);
    agent.finish_turn(sandbox);
    (client, sandbox.expect("ann", "binding", "exact"))
}

#[test]
fn a_parked_agent_keeps_its_row_and_wakes_by_enter_a_command_or_a_prompt() {
    let sandbox = &sandbox!();
    let agent = sandbox.stand_in("alpha").with_prompts();
    let (client, before) = start(sandbox, &agent, "ONLY_HERE=kept");
    // A figure stands for some seconds, and the first may be of a process that had hardly started.
    let memory = || sandbox.json(&["pane", "status", "ann"])["memory_bytes"].as_u64();
    until("its memory", memory, |bytes| *bytes >= Some(20_000_000));
    let parked = sandbox.json(&["agent", "park", "ann"]);
    for field in ["id", "name", "agent", "topic", "state", "since", "attention", "conversation", "cwd", "model"] {
        assert_eq!(parked[field], before[field], "{field} of {parked}");
    }
    assert!(!is_running(before["pid"].as_u64().unwrap()));
    assert!(parked["memory_bytes"].as_u64().unwrap() < 10_000_000, "{parked}");
    expect_parked(sandbox, "ann");
    assert!(revival::screen(sandbox, &before).contains("inside alpha"));
    assert!(String::from_utf8_lossy(&sandbox.zentry(&["status"]).stdout).contains("done (parked)"));
    client.expect_sidebar("parked");
    client.press_after_leader("a");
    until(
        "the total",
        || client.screen(),
        |screen| screen.lines().any(|it| it.contains("+ new") && it.contains(" MB")),
    );
    client.press(&["Escape"]);
    client.expect_gone(" MB");

    let wake = || sandbox.json(&["agent", "wake", "ann"]);
    let (first, second) = std::thread::scope(|scope| {
        let first = scope.spawn(wake);
        (wake(), first.join().unwrap())
    });
    let woken = expect_awake(sandbox, &before);
    assert_eq!([&first["pid"], &second["pid"], &woken["state"]], [&woken["pid"], &woken["pid"], &json!("done")]);
    assert!(revival::command_line(sandbox, &woken).contains("--model haiku"));
    assert_eq!(sandbox.read("alpha.variable"), "kept");

    for (prompt, flags) in [("one", &[][..]), ("two", &["--queue"])] {
        assert_eq!(sandbox.json(&["agent", "park", "--all"])["parked"][0]["name"], "ann");
        sandbox.json(&[&["agent", "prompt", "ann", prompt], flags].concat());
        until("the prompt", || sandbox.read("alpha.prompts"), |taken| taken.ends_with(&format!("{prompt}\n")));
        until("its end", || sandbox.json(&["pane", "status", "ann"]), |it| it["state"] == "done" && it["queued"] == 0);
    }

    sandbox.json(&["agent", "park", "ann"]);
    sandbox.write("alpha.fail", "");
    assert!(refusal(sandbox, "wake", "ann").contains("claude ended as it woke (no such conversation)"));
    expect_parked(sandbox, "ann");
    remove_file(sandbox.path("alpha.fail")).unwrap();
    real::visit(sandbox, &client, 2);
    client.expect(HINT);
    client.type_text("typed in vain");
    client.press(&["Enter"]);
    expect_awake(sandbox, &before);

    agent.tell("spawn");
    until("its command", || sandbox.read("alpha.child"), |pid| !pid.is_empty());
    assert!(refusal(sandbox, "park", "ann").contains("it has a background shell"));
    signal(sandbox.read("alpha.child").parse().unwrap(), Signal::KILL);
    assert_eq!(sandbox.json(&["agent", "park", "ann"])["parked"], true);
    client.expect(HINT);
    client.press(&["C-c"]);
    client.expect("brings it back");
    client.enter("cat >~/typed");
    assert!(sandbox.json(&["agent", "wake", "work:2"])["error"].is_object());
    sandbox.expect_agents(0);
    sandbox.json(&["agent", "reopen"]);
    expect_awake(sandbox, &before);
    assert_eq!([sandbox.read("typed"), sandbox.read("alpha.prompts")], ["", "one\ntwo\n"]);
}

#[test]
fn the_sidecar_is_killed_at_each_step_of_parking_and_waking() {
    let sandbox = &sandbox!();
    let agent = sandbox.stand_in("alpha").with_prompts();
    let (_client, before) = start(sandbox, &agent, "");
    let in_background = |verb| sandbox.command("zentry").args(["--json", "agent", verb, "ann"]).output().unwrap();
    let shell = sandbox.read("alpha.parent").parse().unwrap();
    let kill_while = |verb: &'static str, phase: &str| {
        std::thread::scope(|scope| {
            scope.spawn(|| in_background(verb));
            expect_phase(sandbox, phase);
            if phase == "stopping" {
                until("its signal", || remove_file(sandbox.path("alpha.ending")).is_ok(), |has_come| *has_come);
            }
            kill_sidecar(sandbox);
            remove_file(sandbox.path("alpha.hold")).ok();
        });
    };

    // The record is saved, and the agent goes on running.
    sandbox.write("alpha.hold", "stay");
    kill_while("park", "stopping");
    assert_eq!(expect_awake(sandbox, &before)["pid"], before["pid"]);

    // The agent is ending.
    sandbox.write("alpha.hold", "");
    kill_while("park", "stopping");
    assert_eq!(expect_parked(sandbox, "ann")["state"], "done");

    // It rests.
    kill_sidecar(sandbox);
    assert_eq!(expect_parked(sandbox, "ann")["conversation"], before["conversation"]);

    // Its pane has asked to wake it, and has had no answer.
    let sidecar = sandbox.sidecar_pid().unwrap();
    signal(sidecar, Signal::STOP);
    revival::keys(sandbox, &before, "\r");
    let screen = || sandbox.zellij_action("work", &["dump-screen", "--pane-id", &before["pane"].to_string()]);
    until("the key taken", screen, |screen| screen.contains("Waking"));
    signal(sidecar, Signal::KILL);
    expect_awake(sandbox, &before);

    // The agent has ended, and nothing waits in its pane yet.
    signal(shell, Signal::STOP);
    kill_while("park", "resting");
    signal(shell, Signal::CONT);
    expect_parked(sandbox, "ann");

    // The agent is starting.
    sandbox.write("alpha.hold", "");
    kill_while("wake", "waking");
    assert_eq!(expect_awake(sandbox, &before)["state"], "done");
    assert_eq!(sandbox.read("alpha.prompts"), "", "nothing was typed into it");
}

#[test]
fn a_process_that_has_taken_a_parked_agents_pid_is_not_ended_and_does_not_keep_it_from_waking() {
    let sandbox = &sandbox!();
    let agent = sandbox.stand_in("alpha").with_prompts();
    let (_client, before) = start(sandbox, &agent, "");
    sandbox.expect_roster(std::slice::from_ref(&before));
    let started = record(sandbox)["process"]["start"].clone();
    sandbox.json(&["agent", "park", "ann"]);
    let waiting = until("its pane's process", || expect_phase(sandbox, "resting"), |it| it["process"].is_object());
    assert!(sandbox.zentry(&["sidecar", "stop"]).status.success());
    let waiting = waiting["process"]["pid"].as_u64().unwrap();
    signal(waiting, Signal::TERM);
    until("it gone", || is_running(waiting), |runs| !runs);

    // As if the sidecar had died while it ended the agent, and another program had got the pid since.
    let mut other = sandbox.command("cat").stdin(Stdio::piped()).spawn().unwrap();
    let (process, mut stopping) = (json!({"pid": other.id(), "start": started}), record(sandbox));
    stopping["parked"]["phase"] = json!({"stopping": {"processes": [process]}});
    stopping["process"] = process;
    sandbox.write(ROSTER, json!({"format": 1, "agents": [stopping], "former": []}).to_string());
    assert!(sandbox.zentry(&["sidecar", "start"]).status.success());
    expect_phase(sandbox, "resting");
    sandbox.json(&["agent", "wake", "ann"]);
    expect_awake(sandbox, &before);
    assert!(other.wait().unwrap().success(), "it ended only as its input closed");
}

#[test]
fn what_a_shell_keeps_running_for_itself_hinders_neither_parking_nor_closing() {
    // The first is in the shell's process group, and the second has a terminal of its own.
    for (shell, helper) in [("bash", "sleep 600 &"), ("zsh", "zmodload zsh/zpty; zpty -b worker sleep 600")] {
        let sandbox = &sandbox!();
        let config = sandbox.read(".config/zellij/config.kdl");
        sandbox.write(".config/zellij/config.kdl", format!("{config}default_shell \"{shell}\"\n"));
        sandbox.write(&format!(".{shell}rc"), format!("PS1='ready$ '\n{helper}\n"));
        let agent = sandbox.stand_in("alpha").with_prompts();
        let (_client, before) = start(sandbox, &agent, "");
        sandbox.json(&["agent", "park", "ann"]);
        expect_parked(sandbox, "ann");
        sandbox.json(&["agent", "wake", "ann"]);
        expect_awake(sandbox, &before);
        let closed = sandbox.json(&["agent", "close", "ann"]);
        assert_eq!(closed["pane_closed"], true, "{shell}: {closed}");
    }
}

#[test]
fn an_agent_with_no_shell_is_parked_unless_its_record_cannot_be_saved() {
    let sandbox = &sandbox!();
    let agent = sandbox.stand_in("alpha").with_prompts();
    let (_client, before) = start(sandbox, &agent, "exec");
    let roster = sandbox.path(ROSTER);
    sandbox.expect_roster(std::slice::from_ref(&before));
    remove_file(&roster).and_then(|()| std::fs::create_dir(&roster)).unwrap();
    assert!(refusal(sandbox, "park", "ann").contains("its record cannot be saved"));
    assert_eq!(expect_awake(sandbox, &before)["pid"], before["pid"]);
    std::fs::remove_dir(&roster).unwrap();
    let parked = sandbox.json(&["agent", "park", "ann"]);
    assert_eq!(
        [&parked["parked"], &parked["tab"], &parked["state"]],
        [&json!(true), &json!(2), &json!("done")],
        "{parked}"
    );
    sandbox.json(&["agent", "wake", "ann"]);
    expect_awake(sandbox, &before);
    sandbox.json(&["agent", "park", "ann"]);
    assert_eq!(sandbox.json(&["agent", "close", "ann"])["pane_closed"], true);
    sandbox.json(&["agent", "reopen"]);
    expect_awake(sandbox, &before);
}

#[test]
fn an_interrupted_agent_stays_parked_through_a_power_cut_and_a_restored_one_parks_by_itself() {
    let sandbox = &sandbox!();
    sandbox.write("no-cache", "");
    let agent = sandbox.stand_in("alpha").with_prompts();
    let (_client, before) = start(sandbox, &agent, "");
    agent.be(sandbox, "working");
    agent.tell("interrupted");
    agent.expect(sandbox, "idle");
    sandbox.json(&["agent", "park", "ann"]);
    expect_parked(sandbox, "ann");
    sandbox.kill_session();
    assert_eq!(sandbox.json(&["agent", "restore"])["agents"][0]["parked"], true);
    assert!(revival::screen(sandbox, &expect_parked(sandbox, "ann")).contains("Interrupted"));
    sandbox.json(&["agent", "wake", "ann"]);
    sandbox.expect_roster(&[expect_awake(sandbox, &before)]);

    sandbox.kill_session();
    sandbox.json(&["agent", "restore", "--parked"]);
    expect_parked(sandbox, "ann");
    sandbox.json(&["agent", "wake", "ann"]);
    sandbox.expect_roster(&[expect_awake(sandbox, &before)]);

    sandbox.kill_session();
    assert_eq!(sandbox.json(&["agent", "restore"])["agents"][0]["parked"], false);
    sandbox.write(".config/zentry/config.toml", "[parking]\nafter = \"1s\"\n");
    expect_parked(sandbox, "ann");
}

#[test]
fn a_timer_or_subagent_that_has_only_just_begun_keeps_an_agent_from_being_parked_or_closed() {
    let sandbox = &sandbox!();
    let agent = sandbox.stand_in("alpha").with_prompts();
    let (_client, before) = start(sandbox, &agent, "");
    let id = before["conversation"].as_str().unwrap();
    // Through a link, so that no watch on its folder hears of it.
    hard_link(sandbox.path(&format!(".claude/projects/-shop/{id}.jsonl")), sandbox.path("link")).unwrap();
    let refusal_after = |tool: &str, verb: &str| {
        let call = json!({"type": "tool_use", "id": tool, "name": tool, "input": {}});
        let message = json!({"id": tool, "role": "assistant", "content": [call]});
        let line = json!({"type": "assistant", "timestamp": jiff::Timestamp::now().to_string(), "message": message});
        writeln!(File::options().append(true).open(sandbox.path("link")).unwrap(), "{line}").unwrap();
        refusal(sandbox, verb, "ann")
    };
    let parking = refusal_after("CronCreate", "park");
    assert!(parking.contains("it has a timer"), "{parking}");
    let closing = refusal_after("Agent", "close");
    assert!(closing.contains("ann has a subagent at work and has a timer"), "{closing}");
}

#[test]
fn claude_code_wakes_in_its_worktree_and_its_last_mode_and_is_not_parked_with_a_timer() {
    let mut sandbox = sandbox!();
    let room = Room::open(&mut sandbox, 1);
    let sandbox = room.sandbox;
    let git = "git init -q && git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m first";
    assert!(sandbox.command("sh").args(["-c", git]).current_dir(sandbox.path("shop")).status().unwrap().success());
    let entry = room.run(1, "claude --permission-mode acceptEdits -w");
    let before = revival::say(sandbox, &entry, "first words");
    let (id, folder) = (before["id"].as_str().unwrap(), before["cwd"].as_str().unwrap());
    assert!(folder.contains("/.claude/worktrees/"), "{before}");
    revival::keys(sandbox, &entry, "\x1b[Z");
    until("the mode", || revival::screen(sandbox, &entry), |screen| screen.contains("plan mode"));
    let parked = until("it parked", || sandbox.json(&["agent", "park", id]), |it| it["error"].is_null());
    assert!(parked["parked"] == true && std::path::Path::new(folder).is_dir(), "{parked}");
    let recalled = sandbox.json(&["agent", "prompt", id, "recall", "--wait"]);
    assert_eq!([&recalled["answer"], &recalled["cwd"]], ["Earlier prompts: first words", folder], "{recalled}");
    assert!(revival::screen(sandbox, &entry).contains("plan mode"));

    let id = "busy";
    let flags = ["--permission-mode", "default", "--allowedTools", "CronCreate"];
    sandbox.json(&[&["agent", "start", "claude", "--name", id, "--"], &flags[..]].concat());
    let schedule = r#"tool CronCreate {"cron": "0 3 * * *", "prompt": "again"}"#;
    sandbox.json(&["agent", "prompt", id, schedule, "--wait", "--timeout", "60"]);
    until("the timer", || refusal(sandbox, "park", id), |refusal| refusal.contains("it has a timer"));
    assert_eq!(code(sandbox, &["agent", "park", id]), "park_refused");
    assert!(refusal(sandbox, "close", id).contains("has a timer"));
}

#[test]
fn a_parked_agent_keeps_its_worktree_and_its_edits_and_can_be_finished() {
    let mut sandbox = sandbox!();
    sandbox.init_repository();
    sandbox.sh("git worktree add -qb fix ../fix");
    let (sandbox, _client) = real::start(&mut sandbox, &["codex --no-daemon -C ~/fix -s workspace-write"]);
    let fix = sandbox.path("fix");
    sandbox.expect_git("work:2", json!({"branch": "fix"}));
    sandbox.json(&["agent", "name", "work:2", "ann"]);
    sandbox.json(&["agent", "prompt", "ann", "hello", "--wait"]);
    sandbox.expect("ann", "binding", "exact");
    sandbox.sh("cd ../fix; echo 21 >> cart.rs; git commit -qam more");
    assert_eq!(sandbox.json(&["agent", "park", "ann"])["parked"], true);
    kill_sidecar(sandbox);
    sandbox.expect_git("ann", json!({"branch": "fix", "ahead": 1}));
    assert_eq!(sandbox.reviewed_files(&["ann"]), ["modified cart.rs +1 -0"]);
    let refused = sandbox.json(&["worktree", "rm", fix.to_str().unwrap(), "--force"]);
    assert!(refused["error"].to_string().contains("in use by: the agent in work:"), "{refused}");
    let finished = sandbox.json(&["worktree", "finish", "ann", "--close"]);
    assert_eq!(finished["integration"]["commits"], 1, "{finished}");
}

#[test]
fn a_new_agent_keeps_its_shells_home_and_a_reopen_that_fails_can_be_tried_again() {
    let sandbox = &sandbox!();
    sandbox.write(".bashrc", "PS1='ready$ '; export CLAUDE_CONFIG_DIR=~/other\n");
    sandbox.write("work/file", "");
    sandbox.agent_script("claude", "echo $CLAUDE_CONFIG_DIR >> ~/homes; printf '%s\\n' ──────── ❯ ────────; read -r _");
    let _client = sandbox.attach("work");
    let started = sandbox.json(&["agent", "start", "claude", "--cwd", "../work", "--name", "ann"]);
    assert_eq!(sandbox.read("homes").trim_end(), sandbox.path("other").to_str().unwrap(), "{started}");
    sandbox.json(&["agent", "close", "ann", "--yes"]);
    std::fs::rename(sandbox.path("work"), sandbox.path("away")).unwrap();
    assert_eq!(sandbox.json(&["agent", "reopen"])["error"]["code"], "resume_unsupported");
    std::fs::rename(sandbox.path("away"), sandbox.path("work")).unwrap();
    assert_eq!(sandbox.json(&["agent", "reopen"])["agent"], "claude");
    until("its second start", || sandbox.read("homes"), |homes| homes.matches("/other\n").count() == 2);
}
