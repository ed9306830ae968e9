//! A restore under odd names, damage and races.

use std::fs;

use serde_json::Value;
use zentry_test_support::revival::{keys, saved_layout};
use zentry_test_support::{Signal, sandbox, signal, until};

use crate::scripted::{at_once, column, expect_launches, panes, run, session};

const RESTORE: &[&str] = &["agent", "restore", "--yes"];

fn reported(report: &Value) -> &[Value] {
    report["agents"].as_array().unwrap_or_else(|| panic!("{report}"))
}

#[track_caller]
fn expect_all_started((succeeded, report): &(bool, Value), count: usize) {
    assert_eq!((*succeeded, column(reported(report), "started")), (true, vec![true.into(); count]), "{report:#}");
}

#[test]
fn agents_and_shells_return_to_folders_with_odd_names_even_if_the_saved_layout_is_rejected() {
    let sandbox = sandbox!();
    let folders = ["price$list", "~", "$HOME ${x} $$", r#"it's "a\b" {;} é"#];
    let saved = saved_layout("work");
    let tab_name = r#"$tab "~" \ {"#;
    session(&sandbox, &folders);
    fs::create_dir(sandbox.path("only$shell")).unwrap();
    keys(&sandbox, &sandbox.expect("work:1", "tab", 1), "cd ~/'only$shell'\r");
    sandbox.expect("work:1", "cwd", sandbox.path("only$shell").to_str().unwrap());
    sandbox.zellij_action("work", &["rename-tab-by-id", "1", tab_name]);
    sandbox.expect("work:2", "tab_name", tab_name);
    sandbox.expect_roster(&sandbox.agents());
    sandbox.zellij_action("work", &["save-session"]);
    until("the layout", || sandbox.read(&saved), |layout| layout.contains("only$"));
    // Zellij reads the saved layout even to attach to a session that runs.
    sandbox.attach("work");
    let before = panes(&sandbox);

    sandbox.kill_session();
    expect_all_started(&run(&sandbox, RESTORE), 4);
    let after = until("every folder", || panes(&sandbox), |panes| panes.iter().all(|pane| pane["cwd"].is_string()));
    for field in ["cwd", "tab_name", "conversation"] {
        assert_eq!(column(&after, field), column(&before, field));
    }

    sandbox.expect_roster(&sandbox.agents());
    sandbox.kill_session();
    sandbox.write(&saved, "layout { tab { pane size=\"wide\"");
    expect_all_started(&run(&sandbox, RESTORE), 4);
    for field in ["cwd", "tab_name", "conversation"] {
        let mut found = column(&sandbox.agents(), field);
        found.retain(|value| column(&before[1..], field).contains(value));
        assert_eq!(found.len(), 4, "{field}: {found:?}");
    }
    assert!(sandbox.read(&saved.replace(".kdl", ".rejected")).contains("wide"));
}

#[test]
fn a_restore_tells_the_truth_when_it_races_another_or_loses_the_sidecar_or_zellij() {
    let sandbox = sandbox!();
    session(&sandbox, &["shop"; 5]);
    let conversations = column(&sandbox.agents(), "conversation");
    let end_session = || {
        sandbox.expect_roster(&sandbox.agents());
        sandbox.kill_session();
        sandbox.write("launches", "");
    };
    let expect_each_once = || {
        expect_launches(&sandbox, 5);
        let mut found = column(&sandbox.expect_agents(5), "conversation");
        found.sort_by_key(Value::to_string);
        assert_eq!(found, conversations);
        assert!(reported(&sandbox.json(&["agent", "restore", "--dry-run"])).is_empty());
    };
    // The first three are held at their start, so the others have not begun.
    let restore_and_kill = |victim: &dyn Fn() -> u64| {
        sandbox.write("hold", "");
        std::thread::scope(|scope| {
            let restoring = scope.spawn(|| run(&sandbox, RESTORE));
            until("three launches", || sandbox.read("launches").lines().count(), |count| *count >= 3);
            signal(victim(), Signal::KILL);
            fs::remove_file(sandbox.path("hold")).unwrap();
            restoring.join().unwrap()
        })
    };

    end_session();
    expect_all_started(&restore_and_kill(&|| sandbox.sidecar_pid().unwrap()), 5);
    expect_each_once();
    assert_eq!(panes(&sandbox).len(), 6, "no pane was added");

    end_session();
    let (succeeded, report) = restore_and_kill(&|| sandbox.server_pid("work"));
    assert_eq!((succeeded, column(reported(&report), "started")), (false, vec![false.into(); 5]), "{report:#}");
    assert!(reported(&report).iter().all(|agent| agent["error"].is_string()), "{report:#}");
    assert_eq!(reported(&sandbox.json(&["agent", "restore", "--dry-run"])).len(), 5);

    sandbox.write("launches", "");
    at_once(&sandbox, &[RESTORE, RESTORE]).iter().for_each(|outcome| expect_all_started(outcome, 5));
    expect_each_once();
}

#[test]
fn an_agent_that_fails_to_start_waits_again_and_gets_its_tab_with_no_client_and_a_shell_that_reads() {
    let sandbox = sandbox!();
    let config = sandbox.read(".config/zellij/config.kdl");
    sandbox.write(".config/zellij/config.kdl", config + "session_serialization false\n");
    session(&sandbox, &["shop"]);
    sandbox.kill_session();
    sandbox.tabs(&["pane"]);
    sandbox.write("broken", "");
    let started = sandbox.command("zellij").args(["attach", "--create-background", "work"]).output().unwrap();
    assert!(started.status.success(), "{started:?}");
    let (succeeded, report) = run(&sandbox, RESTORE);
    assert!(!succeeded && report["agents"][0]["error"].as_str().unwrap().contains("ended as it started"), "{report}");

    fs::remove_file(sandbox.path("broken")).unwrap();
    sandbox.write(".bashrc", "read -r -p 'Update? ' answer\n");
    expect_all_started(&run(&sandbox, RESTORE), 1);
    assert_eq!(sandbox.expect("claude", "conversation", "c2")["tab_name"], "t2");
    until("no client", || sandbox.json(&["sidecar", "status"]), |status| status["sessions"][0]["clients"] == 0);
    assert_eq!(sandbox.read("heard"), "");
}

#[test]
fn a_fork_with_no_transcript_is_restored_by_the_command_that_is_shown() {
    let sandbox = sandbox!();
    session(&sandbox, &["shop"]);
    let fork = sandbox.json(&["agent", "fork", "work:2", "--no-focus", "--name", "twin"]);
    sandbox.expect("twin", "conversation", fork["conversation"].clone());
    sandbox.expect_roster(&sandbox.expect_agents(2));
    sandbox.kill_session();
    sandbox.write("launches", "");
    let planned = sandbox.json(&["agent", "restore", "--dry-run"]);
    let (_, restored) = run(&sandbox, RESTORE);
    assert_eq!(column(reported(&restored), "way"), ["resume", "fork"]);
    assert_eq!(column(reported(&restored), "command"), column(reported(&planned), "command"));
    let words: Vec<String> = serde_json::from_value(restored["agents"][1]["command"].clone()).unwrap();
    let arguments = words[words.iter().position(|word| word == "--resume").unwrap()..].join(" ");
    assert!(expect_launches(&sandbox, 2).iter().any(|launch| launch.ends_with(&arguments)), "{arguments}");
}

#[test]
fn a_session_started_from_inside_another_begins_in_the_callers_folder() {
    let sandbox = sandbox!();
    fs::create_dir(sandbox.path("api$1")).unwrap();
    let client = session(&sandbox, &[]);
    client.expect("ready$");
    client.enter("cd ../api?1; zentry -s api");
    sandbox.expect("api:1", "cwd", sandbox.path("api$1").to_str().unwrap());
}

#[test]
fn a_session_that_zellij_did_not_save_is_made_again_from_any_default_layout() {
    let columns_under_a_pane = "layout { pane; pane split_direction=\"vertical\" { pane; pane; pane; }; }";
    for layout in ["compact", "welcome", "columns"] {
        let sandbox = sandbox!();
        let config = sandbox.read(".config/zellij/config.kdl") + "session_serialization false\n";
        sandbox.write(".config/zellij/config.kdl", &config);
        session(&sandbox, &["shop"]);
        sandbox.kill_session();
        fs::remove_file(sandbox.path(".config/zellij/layouts/default.kdl")).unwrap();
        sandbox.write(".config/zellij/layouts/columns.kdl", columns_under_a_pane);
        sandbox.write(".config/zellij/config.kdl", format!("{config}default_layout \"{layout}\"\n"));
        expect_all_started(&run(&sandbox, RESTORE), 1);
        assert_eq!(sandbox.expect("claude", "conversation", "c2")["tab_name"], "t2", "{layout}");
    }
}
