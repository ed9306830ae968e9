use zentry_test_support::{sandbox, until};

/// With no plugin to ask, and a shell that hides its environment.
#[test]
fn a_pane_of_a_session_without_a_sidebar_is_found_once_it_runs_an_agent() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha").with_status_file();
    let client = sandbox.terminal(&["zellij", "--session", "plain"]);
    client.expect("ready$");
    let panes = || sandbox.json(&["status", "--all"])["agents"].clone();
    let shell = until("its pane", panes, |panes| panes[0].is_object())[0].clone();
    assert!(shell["cwd"].is_null() && shell["pid"].is_null(), "the fake hides nothing: {shell}");
    client.enter(&agent.command());
    sandbox.expect("plain:1", "binding", "exact");
}
