use zentry_test_support::{is_running, sandbox, until};

#[test]
fn players_that_hang_or_fail_are_reaped_and_the_next_is_tried() {
    let sandbox = sandbox!();
    sandbox.script("pw-play", "sleep 600 & echo $$ $! > ~/pids; wait");
    sandbox.script("paplay", "exit 1");
    sandbox.script("aplay", "head -c 4 \"$1\" > ~/played; echo \"$1\" > ~/file");
    sandbox.write(".config/zentry/config.toml", "[sound]\ncommand = ['no-such-player']\n");
    let outcome = sandbox.json(&["sound", "test"]);
    assert_eq!((&outcome["route"], sandbox.read("played").as_str()), (&"aplay".into(), "RIFF"));
    let skipped = outcome["skipped"].to_string();
    for reason in ["no-such-player: not installed", "pw-play: stopped", "paplay: exit status: 1"] {
        assert!(skipped.contains(reason), "{skipped}");
    }
    let pids: Vec<u64> = sandbox.read("pids").split_whitespace().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.len(), 2);
    until("the player end", || pids.iter().any(|pid| is_running(*pid)), |running| !running);
    assert!(!std::path::Path::new(sandbox.read("file").trim()).exists());
}

#[test]
fn the_users_command_comes_first_and_gets_the_chimes_name() {
    let sandbox = sandbox!();
    sandbox.script("mine", "echo \"$@\" > ~/args");
    sandbox.write(".config/zentry/config.toml", "[sound]\ncommand = ['mine', '{chime}', '$(date)']\n");
    assert_eq!(sandbox.json(&["sound", "test", "blocked"])["route"], "mine");
    assert_eq!(sandbox.read("args"), "blocked $(date)\n");
}
