//! Faults of Zellij and its clients.

use zentry_test_support::{Signal, is_running, sandbox, signal, until};

use crate::scene::{Scene, key_holders_shown};

#[test]
fn a_killed_sessions_rows_go_without_an_alert_and_the_others_stay() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    let doomed = sandbox.stand_in("doomed");
    sandbox.tabs(&["pane".into(), doomed.pane()]);
    let _other = sandbox.attach("other");
    doomed.be(&sandbox, "working");
    scene.client.expect_sidebar("shop @other");
    signal(sandbox.server_pid("other"), Signal::KILL);
    scene.client.expect_gone("shop @other");
    scene.expect_recovered();

    let sidecar = sandbox.sidecar_pid().unwrap();
    let standby = sandbox.standby_of(sidecar);
    signal(sandbox.server_pid("work"), Signal::KILL);
    until("both end", || [sidecar, standby].map(is_running), |running| *running == [false; 2]);
    assert_eq!(sandbox.log().matches("started as process").count(), 1);
}

#[test]
fn a_stopped_session_shows_no_state_elsewhere_and_then_all_that_it_had() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    sandbox.tabs(&["pane"]);
    let other = sandbox.attach("other");
    other.expect_sidebar("● builder");
    let server = sandbox.server_pid("work");
    signal(server, Signal::STOP);
    let frozen = std::panic::catch_unwind(|| other.expect_sidebar("— builder"));
    signal(server, Signal::CONT);
    assert!(!frozen.unwrap().contains(['◆', '◐']));
    other.expect_sidebar("● builder");
    scene.expect_recovered();
}

#[test]
fn a_renamed_session_keeps_its_states_even_through_a_restart() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    scene.client.enter("zellij action rename-session renamed");
    sandbox.expect("builder", "session", "renamed");
    scene.expect_nothing_lost();
    let pid = sandbox.sidecar_pid().unwrap();
    signal(pid, Signal::KILL);
    scene.expect_successor(pid);
    scene.expect_recovered();
}

#[test]
fn detaching_and_attaching_again_loses_nothing() {
    let sandbox = sandbox!();
    let mut scene = Scene::new(&sandbox);
    for _ in 0..2 {
        scene.client.in_mode("C-o", "d");
        sandbox.expect("work:1", "watched", false);
        scene.expect_nothing_lost();
        scene.client = sandbox.attach("work");
    }
    scene.expect_recovered();
}

#[test]
fn the_sidebar_of_a_second_client_that_has_left_neither_alerts_nor_keeps_starting_sidecars() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    let holders = || key_holders_shown(&sandbox.log());
    let with_one_client = holders();
    let second = sandbox.attach("work");
    second.expect_sidebar("● builder");
    // Zellij may load its holder of the keys after it has left, and that first announcement would be counted below.
    until("its holder of the keys", holders, |count| *count > with_one_client);
    second.in_mode("C-o", "d");
    until("it leave", || sandbox.json(&["sidecar", "status"]), |status| status["sessions"][0]["clients"] == 1);
    scene.expect_recovered();
    // An unfed sidebar announces itself with each start, and would have done so by the time a row is this old.
    let announcements = || sandbox.log().matches(": Shown").count();
    let before = announcements();
    let since = scene.hooked.be(&sandbox, "working")["since"].as_u64().unwrap();
    until("six seconds pass", || std::time::UNIX_EPOCH.elapsed().unwrap(), |now| now.as_secs() > since / 1000 + 6);
    assert_eq!(announcements(), before);
}
