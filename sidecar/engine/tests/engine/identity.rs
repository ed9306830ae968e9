use serde_json::Value;
use zentry_engine::fact::{Process, ProcessTree};
use zentry_engine::identity::{Occupant, by_text, occupant};
use zentry_wire::State;

use crate::recordings;
use crate::world::{BUILT_IN, World, job, process};

fn agent(tree: &ProcessTree, title: &str, screen: &str) -> Option<&'static str> {
    let name = match occupant(&BUILT_IN, tree) {
        Occupant::Agent(found) => found.manifest.agent.clone(),
        Occupant::Gateway(_, gateway) => by_text(&BUILT_IN, &gateway, title, screen)?.manifest.agent.clone(),
        Occupant::Plain => return None,
    };
    Some(&BUILT_IN.get(&name).unwrap().agent)
}

/// Each case is a chain of processes, joined by ` > `.
#[track_caller]
fn check(expected: Option<&str>, cases: &[&str]) {
    let seen = |case: &str| agent(&job(&case.split(" > ").collect::<Vec<_>>()), "", "$");
    let wrong: Vec<_> = cases.iter().map(|case| (case, seen(case))).filter(|(_, seen)| *seen != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[test]
fn a_child_that_has_run_no_program_yet_is_not_the_agent() {
    let worker = |is_fork| {
        let child = Process { is_fork, ..process(3, 2, 2, "claude") };
        let tree =
            ProcessTree { processes: vec![process(1, 0, 1, "bash"), process(2, 1, 2, "claude"), child], foreground: 2 };
        let Occupant::Agent(found) = occupant(&BUILT_IN, &tree) else { panic!("no agent") };
        found.worker.id.pid
    };
    assert_eq!([true, false].map(worker), [2, 3]);
}

#[test]
fn every_recorded_process_tree_names_its_agent() {
    for (name, path) in recordings::files("processes", ".json") {
        let listed: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let read = |listed: &Value| {
            let number = |key: &str| listed[key].as_u64().unwrap() as u32;
            Process {
                name: listed["comm"].as_str().unwrap().into(),
                exe: listed["exe"].as_str().map(String::from),
                argv: serde_json::from_value(listed["argv"].clone()).unwrap(),
                ..process(number("pid"), number("ppid"), number("pgrp"), "")
            }
        };
        let processes: Vec<Process> = listed.iter().map(read).collect();
        let tree = ProcessTree { foreground: processes[1].group, processes };
        let Occupant::Agent(found) = occupant(&BUILT_IN, &tree) else { panic!("no agent in {path:?}") };
        assert_eq!((&found.manifest.agent, found.worker.group), (&name, tree.foreground), "{path:?}");
    }
}

#[test]
fn wrappers_are_looked_through() {
    check(
        Some("claude"),
        &[
            "/nix/store/a-claude/bin/.claude-unwrapped",
            "/nix/store/a-claude/bin/..claude-wrapped-wrapped",
            "node /opt/tool/scripts/claude_local_launcher.cjs",
            "node --require hook.js /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js",
            "bash -lc claude > claude fix~the~update",
            "claude --model mcp",
        ],
    );
    check(Some("codex"), &[".codex-wrapped", "npm~exec~codex > sh -c codex > node /x/node_modules/.bin/codex"]);
    check(Some("aider"), &["python3.12 -m aider.main", "uv tool run aider > python -X utf8 /x/bin/aider"]);
}

#[test]
fn a_fork_is_not_taken_for_its_original_nor_a_namesake_for_an_agent() {
    check(Some("omp"), &["bun /x/node_modules/@oh-my-pi/pi-coding-agent/dist/cli.js", "/home/dev/.local/bin/omp"]);
    check(Some("pi"), &["node /x/node_modules/@earendil-works/pi-coding-agent/dist/cli.js"]);
    check(
        Some("kilo"),
        &[
            "node /usr/bin/kilo > /usr/lib/node_modules/@kilocode/cli/bin/.kilo",
            "/home/dev/.kilo/bin/kilo",
            "/opt/homebrew/Cellar/kilo/7.7.7/libexec/kilo",
        ],
    );
    check(Some("cline"), &["node /usr/bin/cline > /usr/lib/node_modules/cline/bin/.cline"]);
    check(Some("antigravity"), &["agy", "agy --model gemini"]);
    check(None, &["/usr/local/bin/kilo notes.txt", "crush analyze --rule data", "antigravity ."]);
    check(None, &["cline --cline-hub-daemon", "crush run hello", "omp -p hello", "agy -p hello"]);
}

#[test]
fn agents_that_look_like_others_are_told_apart_behind_a_gateway() {
    for name in ["kilo", "cline", "crush", "omp"] {
        let screen = recordings::screen_when(State::Done, name, "decoy-80");
        for title in [screen.title.as_str(), ""] {
            assert_eq!(agent(&job(&["ssh host"]), title, &screen.text), Some(name), "titled {title:?}");
        }
    }
}

#[test]
fn a_wrapper_may_give_the_agent_a_terminal_of_its_own() {
    let mut tree = job(&["script -qc claude", "claude"]);
    tree.processes[2].group = 3;
    assert_eq!(agent(&tree, "", ""), Some("claude"));
}

#[test]
fn daemons_headless_runs_and_their_children_are_not_agents() {
    check(None, &["codex app-server", "codex exec fix > claude", "claude -p hello", "opencode serve --port=1"]);
}

#[test]
fn a_nested_agent_does_not_displace_its_parent() {
    check(Some("claude"), &["claude > bash -c codex > codex"]);
}

#[test]
fn an_argument_or_somebodys_own_script_is_not_an_agent() {
    check(None, &["vim claude", "man codex", "python claude.py", "node pi.js", "sh -c echo~claude", "cursor ."]);
}

#[test]
fn a_background_job_is_not_the_panes_agent_but_a_stopped_one_is() {
    let mut tree = ProcessTree { foreground: 1, ..job(&["claude"]) };
    assert_eq!(agent(&tree, "", ""), None);
    tree.processes[1].stopped = true;
    assert!(matches!(occupant(&BUILT_IN, &tree), Occupant::Agent(found) if found.suspended));
}

#[test]
fn a_gateways_launch_command_names_the_agent() {
    check(
        Some("claude"),
        &[
            "ssh host claude",
            "ssh -p 22 -t pi cd~shop~&&~FOO=1~claude",
            "ssh -tp22 host bash -lc 'claude'",
            "ssh -oBatchMode=yes host sudo -u pi claude",
            "docker exec -it -u pi box claude",
            "docker run --rm --gpus all -it image claude",
            "kubectl exec -it pod -- claude",
            "tmux new -As work claude",
        ],
    );
}

#[test]
fn a_host_user_image_or_session_with_an_agents_name_is_no_agent() {
    check(
        None,
        &[
            "ssh pi",
            "ssh -l pi host",
            "ssh -vp 22 pi",
            "autossh -M 0 pi",
            "ssh -t host sudo -u pi bash",
            "ssh -t host sudo -iu pi",
            "ssh host claude -p hello",
            "docker exec -it claude bash",
            "docker run --gpus all -it codex",
            "tmux attach -t claude",
            "tmux new -As claude",
            "screen -dr claude",
        ],
    );
}

#[test]
fn words_in_output_or_a_prompt_name_no_agent() {
    let prose = "move the cursor\npi is 3.14\namp droid grok gemini copilot kimi\nclaude codex opencode aider\n$";
    for line in ["ssh pi", "tmux", "cat notes"] {
        for title in ["", line, "pi@raspberrypi: ~/claude"] {
            assert_eq!(agent(&job(&[line]), title, prose), None, "{line} titled {title}");
        }
    }
}

#[test]
fn an_agents_own_screen_names_it_behind_any_gateway() {
    for name in ["claude", "codex"] {
        let screen = recordings::screen_when_idle(name);
        for line in ["ssh host", "docker exec -it box bash", "tmux"] {
            assert_eq!(agent(&job(&[line]), &screen.title, &screen.text), Some(name), "{line}");
        }
    }
}

#[test]
fn a_remote_agents_row_goes_after_it_does() {
    let mut world = World::shells(1, Default::default());
    world.run(1, &["ssh host"]);
    world.show(1, "toy READY");
    world.show(1, "toy has left\n$");
    world.wait(4999);
    assert_eq!(world.entry(1).agent.as_deref(), Some("toy"));
    world.wait(1);
    assert_eq!(world.entry(1).agent, None);
}
