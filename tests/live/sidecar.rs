use zentry_test_support::{Signal, is_running, sandbox, signal, until};

#[test]
fn a_killed_sidecar_comes_back_with_what_it_knew_and_repeats_no_alert() {
    let sandbox = sandbox!();
    let (alpha, beta) = (sandbox.stand_in("alpha"), sandbox.stand_in("beta"));
    sandbox.tabs(&["pane".into(), alpha.pane(), beta.pane()]);
    let client = sandbox.attach("work");
    alpha.expect(&sandbox, "idle");
    sandbox.json(&["agent", "name", "work:2", "builder"]);
    alpha.finish_turn(&sandbox);
    beta.be(&sandbox, "blocked make");
    let (before, old) = (sandbox.agents(), sandbox.sidecar_pid().unwrap());

    signal(old, Signal::KILL);
    until("the sidebar start another", || sandbox.sidecar_pid(), |pid| pid.is_some_and(|pid| pid != old));
    client.expect_sidebar("● builder");
    assert_eq!(sandbox.agents(), before);
    assert_eq!(sandbox.log().matches("needs attention").count(), 2);
}

#[test]
fn a_stopped_sidecar_is_said_plainly_and_a_click_starts_it() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    client.expect_sidebar("○ claude");
    sandbox.json(&["sidecar", "stop"]);
    assert!(!client.expect_sidebar("is stopped").contains("○ claude"), "a stale row must not pass for a live one");
    assert_eq!(sandbox.sidecar_pid(), None);
    client.click("is stopped");
    client.expect_sidebar("○ claude");
}

#[test]
fn a_frozen_session_shows_no_state_until_it_answers_again() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let _client = sandbox.attach("work");
    agent.be(&sandbox, "working");
    let server = sandbox.json(&["sidecar", "status"])["sessions"][0]["pid"].as_u64().unwrap();
    signal(server, Signal::STOP);
    let frozen = std::panic::catch_unwind(|| sandbox.expect("claude", "detail", "Zellij is not answering"));
    signal(server, Signal::CONT);
    assert!(frozen.unwrap()["state"].is_null());
    agent.be(&sandbox, "blocked make");
}

#[test]
fn quitting_ends_the_session_and_then_the_sidecar() {
    let sandbox = sandbox!();
    let client = sandbox.attach("work");
    let status = sandbox.json(&["sidecar", "status"]);
    client.press(&["C-q"]);
    for pid in [&status["sessions"][0]["pid"], &status["pid"]] {
        until("the process end", || is_running(pid.as_u64().unwrap()), |running| !running);
    }
    assert!(sandbox.log().contains("nothing to watch"));
    assert!(!sandbox.path("run/zentry/sidecar.sock").exists());
}
