//! Fork, resume and restore, with the real Claude Code and Codex.

use serde_json::Value;
use zentry_test_support::revival::{Room, command_line, expect_recall, say};
use zentry_test_support::{sandbox, until};

const CLAUDE: &str = "claude --model claude-haiku-4-5";
const CODEX: &str = "codex --model gpt-6.1-sol";

/// Tabs 2 to 5 hold two of each in one folder. The older of each was used first, so it is not the folder's latest.
fn four_agents(room: &Room<'_>) -> Vec<Value> {
    let commands = (2..).zip([CLAUDE, CLAUDE, CODEX, CODEX]);
    let talk = |(tab, command)| say(room.sandbox, &room.run(tab, command), &format!("think 1 words of tab {tab}"));
    commands.map(talk).collect()
}

#[test]
fn a_fork_has_its_own_panes_turns_and_flags_and_leaves_the_original_alone() {
    let mut sandbox = sandbox!();
    let room = Room::open(&mut sandbox, 5);
    let (sandbox, agents) = (room.sandbox, four_agents(&room));
    for (original, model) in [(&agents[0], "claude-haiku-4-5"), (&agents[2], "gpt-6.1-sol")] {
        let (target, own) = (original["target"].as_str().unwrap(), format!("think 1 words of tab {}", original["tab"]));
        let name = format!("fork-{}", original["tab"]);
        let forked = sandbox.json(&["agent", "fork", target, "--yes", "--no-focus", "--name", &name]);
        assert_eq!(forked["parent"], original["conversation"], "{forked}");
        let fork = room.ready(&name);
        assert_eq!((&fork["tab"], &fork["watched"]), (&original["tab"], &false.into()));
        assert_eq!(expect_recall(sandbox, &fork, &own), model);
        let has_own =
            |entry: &Value| entry["conversation"].is_string() && entry["conversation"] != original["conversation"];
        until("the fork's own id", || room.ready(&name), has_own);
        expect_recall(sandbox, original, &own);
        sandbox.expect(target, "conversation", original["conversation"].clone());
    }
    room.client.expect_sidebar("↳ from");
}

#[test]
fn agents_return_to_their_places_after_a_kill_and_after_a_quit() {
    let mut sandbox = sandbox!();
    let room = Room::open(&mut sandbox, 5);
    let (sandbox, agents) = (room.sandbox, four_agents(&room));
    for (end, later) in [(Room::kill as fn(&_), ""), (Room::quit, " | recall")] {
        let running = sandbox.agents();
        room.expect_saved(&running);
        end(&room);
        room.client.enter("zentry");
        room.client.expect_sidebar("w next");
        if running.iter().any(|agent| agent["binding"] == "inferred") {
            room.client.expect("its conversation is only inferred");
            room.client.press(&["Enter"]);
        }
        for before in &agents {
            let target = format!("zentry:{}.0", before["tab"]);
            sandbox.expect(&target, "conversation", before["conversation"].clone());
            let after = room.ready(&target);
            assert!(command_line(sandbox, &after).contains("--model"));
            expect_recall(sandbox, &after, &format!("think 1 words of tab {}{later}", before["tab"]));
        }
        assert_eq!(sandbox.json(&["status", "--all"])["agents"].as_array().unwrap().len(), 5, "no pane was added");
    }
}

#[test]
fn a_fork_into_a_worktree_keeps_the_conversation() {
    let mut sandbox = sandbox!();
    let setup = "git init -q && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m start";
    assert!(sandbox.command("sh").args(["-c", setup]).status().unwrap().success());
    let room = Room::open(&mut sandbox, 3);
    for (tab, agent) in [(2, "claude"), (3, "codex")] {
        let original = say(room.sandbox, &room.run(tab, agent), "think 1 before");
        let (target, name) = (original["target"].as_str().unwrap(), format!("try-{agent}"));
        let forked = room.sandbox.json(&["agent", "fork", target, "-y", "--name", &name, "--worktree", &name]);
        assert_eq!(forked["cwd"], room.sandbox.path(&format!("shop-{name}")).to_str().unwrap(), "{forked}");
        let fork = room.ready(&name);
        assert_eq!(fork["cwd"], forked["cwd"]);
        expect_recall(room.sandbox, &fork, "think 1 before");
    }
}
