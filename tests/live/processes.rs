//! Finding the processes of a pane.

use zentry_test_support::{sandbox, until};

#[test]
fn panes_whose_variables_name_each_other_get_their_own_processes_and_callers() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha").with_status_file();
    sandbox.tabs(&[
        r#"pane command="env" { args "ZELLIJ_PANE_ID=1" "bash"; }"#,
        r#"pane command="env" { args "ZELLIJ_PANE_ID=0" "claude" "alpha" "status"; }"#,
    ]);
    let client = sandbox.attach("work");
    assert_eq!(agent.expect(&sandbox, "idle")["tab"], 2);
    sandbox.expect("work:2", "binding", "exact");
    client.expect("ready$");
    client.enter("zentry report blocked --message 'from the first'");
    sandbox.expect("work:1", "detail", "from the first");
    client.enter("zentry caller context | grep -c '\"paneId\": 0' | sed 's/^/found /'");
    client.expect("found 1");
}

#[test]
fn an_agent_inside_tmux_has_its_conversation_and_does_not_fail_when_tmux_hides_it() {
    let sandbox = sandbox!();
    sandbox.script("note-alert", "cat >> ~/alerts");
    sandbox.write(".config/zentry/config.toml", "[alerts]\non_attention = ['note-alert']\n");
    let agent = sandbox.stand_in("alpha").with_status_file();
    sandbox.tabs(&["pane", r#"pane command="tmux" { args "-uS" "../inner.sock" "new" "bash"; }"#]);
    let _client = sandbox.attach("work");
    let tmux = |args: &[&str]| sandbox.command("tmux").args(["-S", "../inner.sock"]).args(args).output().unwrap();
    let outcome = std::panic::catch_unwind(|| {
        until("tmux", || tmux(&["send-keys", &agent.command(), "Enter"]), |output| output.status.success());
        let entry = sandbox.expect("work:2", "binding", "exact");
        until("its usage", || sandbox.agents(), |agents| agents[0]["model"].is_string());
        agent.tell("working");
        sandbox.expect("work:2", "state", "working");

        tmux(&["new-window"]);
        sandbox.expect_agents(0);
        tmux(&["last-window"]);
        sandbox.expect("work:2", "conversation", entry["conversation"].clone());
        agent.tell("blocked make all");
        let alerts = until("an alert", || sandbox.read("alerts"), |alerts| alerts.ends_with('\n'));
        assert!(alerts.starts_with(r#"{"event":"blocked""#), "{alerts}");
    });
    tmux(&["kill-server"]);
    outcome.unwrap();
}

#[test]
fn a_terminal_that_was_left_with_no_size_gets_its_panes() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane"]);
    let client = sandbox.attach("work");
    client.expect("ready$");
    client.enter("stty size >~/old; stty rows 0 cols 0; claude alpha; stty size >~/new");
    agent.be(&sandbox, "blocked make");
    until("the repair", || sandbox.log(), |log| log.contains("had no size"));
    agent.tell("exit");
    assert_eq!(until("its size", || sandbox.read("new"), |size| size.ends_with('\n')), sandbox.read("old"));
}
