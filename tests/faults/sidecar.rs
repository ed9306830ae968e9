//! Faults of the sidecar and its files.

use std::fs::{self, File};
use std::time::Duration;

use zentry_test_support::{Signal, checkout, is_running, sandbox, signal, until};

use crate::scene::{CONFIG, Scene, key_holders_shown};

#[test]
fn kills_at_random_points_of_a_turn_and_of_a_start_lose_and_repeat_nothing() {
    const TURNS: usize = 6;
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    let mut random = fastrand::Rng::with_seed(9);
    let newest =
        || sandbox.log().rsplit_once("started as process ").and_then(|(_, it)| it.lines().next()?.parse().ok());
    let announced = || sandbox.log().matches("needs attention").count() - 2;
    for turn in 1..=TURNS {
        let (mut pid, before) = (sandbox.sidecar_pid().unwrap(), announced());
        scene.hooked.tell("idle");
        // This picks the point, which may be before, in or after the settling of the turn's end.
        std::thread::sleep(Duration::from_millis(random.u64(..600)));
        signal(pid, Signal::KILL);
        if turn % 2 == 0 {
            pid = until("a successor", newest, |newest: &Option<u64>| *newest != Some(pid)).unwrap();
            signal(pid, Signal::KILL);
        }
        scene.expect_successor(pid);
        scene.hooked.expect(&sandbox, "done");
        assert_eq!(scene.states()[..3], scene.known[..3]);
        scene.hooked.be(&sandbox, "working");
        // A kill between noting an alert and raising it costs the alert, by choice.
        assert!(announced() <= before + 1, "turn {turn} was announced twice");
    }
    assert!(announced() > TURNS / 2);
}

#[test]
fn a_sidecar_killed_with_nobody_attached_comes_back_and_alerts() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    scene.client.in_mode("C-o", "d");
    until("the client detach", || scene.client.is_open(), |open| !open);
    let pid = sandbox.sidecar_pid().unwrap();
    sandbox.standby_of(pid);
    signal(pid, Signal::KILL);
    scene.busy.tell("blocked cargo test");
    scene.expect_alerts(&["busy,blocked"]);
}

#[test]
fn a_sidebar_withholds_its_rows_from_a_frozen_sidecar_and_replaces_one_with_no_standby() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    let pid = sandbox.sidecar_pid().unwrap();
    let standby = sandbox.standby_of(pid);
    signal(pid, Signal::STOP);
    signal(standby, Signal::KILL);
    let away = std::panic::catch_unwind(|| scene.client.expect_sidebar("sidecar is away"));
    signal(pid, Signal::KILL);
    assert!(!away.unwrap().contains("builder"));
    scene.expect_successor(pid);
    scene.expect_recovered();
}

#[test]
fn a_report_and_an_unseen_death_outlast_the_sidecar() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.script("deploy", "zentry report blocked --message 'Ship it?'; read -r _");
    sandbox.tabs(&["pane".into(), agent.pane(), "pane".into()]);
    let client = sandbox.attach("work");
    client.go_to_tab(3);
    client.expect("ready$");
    client.enter("deploy");
    client.expect_sidebar("Ship it?");
    signal(agent.be(&sandbox, "working")["pid"].as_u64().unwrap(), Signal::KILL);
    sandbox.expect("claude", "state", "failed");
    let told = || {
        let fields = ["agent", "state", "since", "detail", "attention", "unseen"];
        sandbox.agents().iter().map(|agent| fields.map(|field| agent[field].clone())).collect::<Vec<_>>()
    };
    let (before, alerts) = (told(), sandbox.log().matches("needs attention").count());
    assert_eq!(before.len(), 2);
    let pid = sandbox.sidecar_pid().unwrap();
    signal(pid, Signal::KILL);
    until("it end", || is_running(pid), |running| !running);
    assert_eq!(told(), before);
    assert_eq!(sandbox.log().matches("needs attention").count(), alerts);
}

#[test]
fn an_upgrade_under_a_live_session_replaces_the_sidecar_and_every_sidebar() {
    let mut sandbox = sandbox!();
    let prebuilt = || checkout().join("plugin/prebuilt/zentry.wasm");
    let new = fs::read(std::env::var_os("ZENTRY_PLUGIN").map_or_else(prebuilt, Into::into)).unwrap();
    let mut old = new.clone();
    for at in memchr::memmem::find_iter(&new, b" AGENTS") {
        old[at..][..7].copy_from_slice(b" OLDBAR");
    }
    sandbox.write("plugin.wasm", old);
    sandbox.set_variable("ZENTRY_PLUGIN", sandbox.path("plugin.wasm"));
    let scene = Scene::new(&sandbox);
    scene.client.expect_sidebar("OLDBAR");
    let pid = sandbox.sidecar_pid().unwrap();

    let (binary, newer) = (env!("CARGO_BIN_EXE_zentry"), sandbox.path("newer"));
    assert!(sandbox.command("cp").arg(binary).arg(&newer).status().unwrap().success());
    let built = fs::metadata(binary).unwrap().modified().unwrap();
    File::open(&newer).unwrap().set_modified(built + Duration::from_secs(60)).unwrap();
    fs::rename(newer, sandbox.path("bin/zentry")).unwrap();
    sandbox.write("plugin.wasm", new);
    sandbox.agents();

    scene.expect_successor(pid);
    scene.client.expect_sidebar("AGENTS");
    scene.expect_recovered();
    until("the keys bound again", || sandbox.log(), |log| has_rebound_keys(log));
    scene.client.press_after_leader("w");
    scene.client.expect("inside finished");
    scene.client.expect_sidebar("AGENTS");
    scene.client.in_mode("C-t", "n");
    scene.client.expect("Tab #4");
    scene.client.expect_sidebar("AGENTS");
}

/// The holder of the keys shows itself to the new sidecar at the roll call, and again once it has been loaded anew.
fn has_rebound_keys(log: &str) -> bool {
    let since_start = log.rsplit("started as process").next().unwrap();
    key_holders_shown(since_start) > 1
        && since_start.lines().rfind(|line| line.contains(" Keys ")).unwrap().contains("Bound")
}

#[test]
fn broken_mended_and_removed_settings_disturb_nothing() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    sandbox.write(".config/zentry/config.toml", "[alerts\n");
    sandbox.write(".config/zentry/manifests/claude.toml", "format = ");
    scene.client.expect_sidebar("(1 of 2)");
    scene.expect_nothing_lost();
    sandbox.remove_folder(".config/zentry");
    scene.client.expect_gone("config.toml");
    sandbox.write(".config/zentry/config.toml", format!("{CONFIG}[keys]\nnext = 'e'\n"));
    scene.client.expect_sidebar("e next");
    sandbox.write(".config/zellij/config.kdl", sandbox.read(".config/zellij/config.kdl") + "simplified_ui true\n");
    scene.client.expect_gone("\u{e0b0}");
    scene.expect_recovered();
}

#[test]
fn a_deleted_runtime_folder_is_made_again_by_the_same_sidecar() {
    let sandbox = sandbox!();
    let scene = Scene::new(&sandbox);
    let pid = sandbox.sidecar_pid();
    // The second takes Zellij's socket too, so that only the open connection still reaches the session.
    let kept = sandbox.path("kept.sock");
    fs::hard_link(sandbox.path("run/zellij/contract_version_1/work"), &kept).unwrap();
    for folder in ["run/zentry", "run"] {
        sandbox.remove_folder(folder);
        until("the memory saved again", || sandbox.read("run/zentry/memory.json"), |saved| saved.contains("builder"));
        assert_eq!(sandbox.sidecar_pid(), pid);
        scene.expect_nothing_lost();
    }
    let live = std::panic::catch_unwind(|| scene.expect_live());
    // Ending the session takes its socket.
    fs::create_dir_all(sandbox.path("run/zellij/contract_version_1")).unwrap();
    fs::rename(kept, sandbox.path("run/zellij/contract_version_1/work")).unwrap();
    live.unwrap();
}

#[test]
fn a_sidecar_started_in_a_deleted_runtime_folder_gives_way_to_the_old_one() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let _client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    agent.finish_turn(&sandbox);
    let old = sandbox.sidecar_pid().unwrap();
    signal(old, Signal::STOP);
    fs::remove_dir_all(sandbox.path("run/zentry")).unwrap();
    let started = sandbox.json(&["sidecar", "start"]);
    signal(old, Signal::CONT);
    until("the newcomer end", || is_running(started["pid"].as_u64().unwrap()), |running| !running);
    until("the old one answer", || sandbox.sidecar_pid(), |pid| *pid == Some(old));
    agent.expect(&sandbox, "done");
}
