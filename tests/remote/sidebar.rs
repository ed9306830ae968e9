use zentry_test_support::{again_if_zellij_drops_the_client, sandbox, until};

use crate::far::Sshd;
use crate::{add, expect_events, listen};

const WINDOW: &str = "closes when you leave it";

#[test]
fn a_remote_agent_shows_chimes_once_and_is_right_again_after_sshd_was_killed() {
    let (near, far) = (sandbox!(), sandbox!());
    let mut sshd = Sshd::start(&near, &far, "box");
    let (alpha, beta) = (far.stand_in("alpha"), far.stand_in("beta"));
    far.tabs(&["pane".into(), alpha.pane(), beta.pane()]);
    let _desk = far.attach("work");
    let target = format!("box/{}", alpha.expect(&far, "idle")["target"].as_str().unwrap());
    far.expect_agents(2);
    listen(&near);
    let client = near.attach("home");
    add(&near, "box");

    assert_eq!(alpha.be(&near, "blocked make all")["host"], "box");
    assert!(client.expect_sidebar("◆ claude").contains("@box/work"));
    assert_eq!(expect_events(&near, 1)[0]["target"], target);
    until("the chime", || near.read("chimes"), |chimes| chimes == "blocked\n");

    sshd.kill();
    let stale = near.expect(&target, "stale", true);
    assert_eq!((&stale["state"], &stale["attention"]), (&"blocked".into(), &false.into()));
    assert!(!client.expect_sidebar("stale, was blocked").contains('◆'));
    assert_eq!(near.json(&["focus", "--next"])["error"]["code"], "nothing_waiting");
    for verb in ["focus", "explain"] {
        assert_eq!(near.json(&[verb, &target])["error"]["code"], "remote_unavailable");
    }

    beta.finish_turn(&far);
    sshd.listen();
    assert_eq!(beta.expect(&near, "done")["stale"], false);
    near.expect(&target, "attention", true);
    client.expect_gone("stale");
    // This one comes after any that the reconnect could have repeated.
    alpha.finish_turn(&near);
    let needs: Vec<_> =
        expect_events(&near, 3).iter().map(|event| format!("{} {}", event["topic"], event["event"])).collect();
    assert_eq!(needs, [r#""alpha" "blocked""#, r#""beta" "done""#, r#""alpha" "done""#]);

    near.json(&["remote", "rm", "box"]);
    client.expect_sidebar("No agents yet");
}

#[test]
fn a_jump_opens_a_window_on_the_pane_which_closes_when_it_is_left() {
    again_if_zellij_drops_the_client(|| {
        let (near, far) = (sandbox!(), sandbox!());
        let _sshd = Sshd::start(&near, &far, "box");
        let (alpha, beta) = (far.stand_in("alpha"), far.stand_in("beta"));
        far.tabs(&["pane".into(), alpha.pane(), beta.pane()]);
        let desk = far.attach("work");
        far.expect_agents(2);
        near.tabs(&["pane", "pane"]);
        listen(&near);
        let client = near.attach("home");
        add(&near, "box");
        alpha.be(&near, "blocked make all");
        client.press_after_leader("a");
        client.expect("▏ Do you want to proceed?");
        client.press(&["Escape"]);
        client.expect_gone("Inbox");

        client.press_after_leader("w");
        near.expect("box/work:2", "watched", true);
        client.expect("inside alpha");
        assert!(desk.screen().contains("ready$"), "the client that was there stays where it was");
        assert_eq!(near.agents().len(), 2, "the window's agent is not listed a second time");

        near.json(&["focus", "home:2"]);
        near.expect("box/work:2", "watched", false);
        let panes = || near.json(&["status", "--all"])["agents"].as_array().unwrap().len();
        until("the window gone", panes, |count| *count == 4);
        alpha.finish_turn(&near);
        assert_eq!(expect_events(&near, 2)[1]["event"], "done");

        desk.in_mode("C-o", "d");
        far.expect("work:1", "watched", false);
        assert_eq!(near.json(&["focus", "box/work:3"])["topic"], "beta");
        assert!(client.expect("inside beta").contains(WINDOW));
        assert_eq!(alpha.expect(&near, "done")["unseen"], true);
    });
}
