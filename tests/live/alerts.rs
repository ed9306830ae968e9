use serde_json::Value;
use zentry_test_support::{sandbox, until};

const SOUND_ON: &str = "[sound]\ndone = true\nblocked = true\n";

#[test]
fn alerts_fire_with_no_client_and_carry_agent_text_as_data() {
    let sandbox = sandbox!();
    sandbox.script("tell-phone", "cat >> ~/events");
    sandbox.script("notify-send", r#"printf '%s\n' "$@" >> ~/notices"#);
    sandbox.script("paplay", "echo >> ~/chimes");
    sandbox.script("pw-play", "exit 1");
    let alerts = "[alerts]\ndesktop = true\non_attention = ['tell-phone']\n";
    sandbox.write(".config/zentry/config.toml", format!("{SOUND_ON}mute = ['Quiet']\n{alerts}"));
    let (muted, agent) = (sandbox.stand_in("muted"), sandbox.stand_in("alpha"));
    sandbox.tabs(&[agent.pane(), muted.pane()]);
    let client = sandbox.attach("work");
    sandbox.expect_agents(2);
    sandbox.json(&["agent", "name", "work:2", "quiet"]);
    client.in_mode("C-o", "d");
    sandbox.expect("work:1", "watched", false);

    muted.finish_turn(&sandbox);
    until("the first event", || sandbox.read("events"), |events| events.ends_with('\n'));
    let hostile = "$(touch ~/ran) `touch ~/ran`; <b>x</b>";
    agent.be(&sandbox, &format!("blocked {hostile}"));
    let events = until("both events", || sandbox.read("events"), |events| events.matches('\n').count() == 2);
    let event: Value = serde_json::from_str(events.lines().last().unwrap()).unwrap();
    assert_eq!(
        (&event["event"], &event["detail"], &event["agent"]),
        (&"blocked".into(), &hostile.into(), &"claude".into())
    );
    until(
        "the notice",
        || sandbox.read("notices"),
        |notices| notices.contains("claude waits for you\n$(touch ~/ran) `touch ~/ran`; &lt;b&gt;"),
    );
    until("the chime", || sandbox.log(), |log| log.contains("Blocked chime: played through paplay"));
    assert_eq!(sandbox.read("chimes"), "\n");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn the_bell_reaches_the_outer_terminal_with_no_player_and_over_ssh() {
    for (player, connection) in [("exit 1", "LOCAL=1"), ("touch ~/played", "SSH_CONNECTION=127.0.0.1 1 127.0.0.1 22")] {
        let sandbox = sandbox!();
        for name in ["pw-play", "paplay", "aplay", "afplay"] {
            sandbox.script(name, player);
        }
        sandbox.write(".config/zentry/config.toml", SOUND_ON);
        let agent = sandbox.stand_in("alpha");
        sandbox.tabs(&["pane".into(), agent.pane()]);
        let client = sandbox.terminal(&["env", connection, "zentry"]);
        client.expect_sidebar("○ claude");
        let rang = || client.tmux("display-message", &["-p", "#{window_bell_flag}"]) == "1\n";
        assert!(!rang());
        agent.tell("blocked make");
        until("the bell", rang, |rang| *rang);
        assert_eq!(sandbox.json(&["sound", "test"])["route"], "the terminal bell");
        assert!(!sandbox.path("played").exists());
    }
}
