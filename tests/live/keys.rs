use zentry_test_support::{again_if_zellij_drops_the_client, sandbox, until};

const KEYS: &[&str] = &["Shift F5"];

#[test]
fn the_next_key_visits_blocked_agents_of_two_sessions_oldest_first_also_when_locked() {
    again_if_zellij_drops_the_client(|| {
        let sandbox = sandbox!();
        let [first, second, third] = ["first", "second", "third"].map(|topic| sandbox.stand_in(topic));
        // The other session has no sidebar, so its keys come with the jump.
        sandbox.tabs(&["pane".into(), second.pane()]);
        let plain = sandbox.terminal(&["zellij", "--session", "plain"]);
        plain.expect("ready$");
        sandbox.tabs(&["pane".into(), third.pane(), first.pane()]);
        let client = sandbox.attach("work");
        sandbox.expect_keys("work", KEYS);
        for agent in [&first, &second, &third] {
            agent.be(&sandbox, "blocked make");
        }
        plain.in_mode("C-o", "d");
        until("the client detach", || plain.is_open(), |open| !open);

        for locked in [false, true] {
            for (topic, session) in [("first", "work"), ("second", "plain"), ("third", "work")] {
                // A client comes to a session unlocked.
                if locked && topic != "second" {
                    client.change_mode("C-g");
                }
                client.press_after_leader("w");
                client.expect(&format!("inside {topic}"));
                let attached = || {
                    let listed = sandbox.json(&["sidecar", "status"])["sessions"].as_array().unwrap().clone();
                    listed.into_iter().filter(|it| it["clients"] != 0).map(|it| it["name"].clone()).collect::<Vec<_>>()
                };
                until("the client in that session alone", attached, |names| *names == [session]);
                sandbox.expect_keys(session, KEYS);
            }
        }
    });
}

#[test]
fn the_keys_survive_a_reattach_and_an_edit_of_zellijs_config() {
    let sandbox = sandbox!();
    let client = sandbox.attach("work");
    sandbox.expect_keys("work", KEYS);
    client.in_mode("C-o", "d");
    until("the client leave", || sandbox.json(&["sidecar", "status"]), |status| status["sessions"][0]["clients"] == 0);

    let client = sandbox.attach("work");
    let toggle = || {
        sandbox.expect_keys("work", KEYS);
        client.press_after_leader("a");
        client.expect("type to search");
        client.press_after_leader("a");
        client.expect_gone("type to search");
    };
    toggle();
    let bindings = || sandbox.log().matches("Bound {").count();
    let before = bindings();
    sandbox.write(".config/zellij/config.kdl", sandbox.read(".config/zellij/config.kdl") + "simplified_ui true\n");
    client.expect_gone("\u{e0b0}");
    until("the keys bound anew", bindings, |count| *count > before);
    toggle();
}

#[test]
fn the_leader_takes_one_key_of_its_own_client_and_never_keeps_the_keyboard() {
    const HINT: &str = "Esc cancel";
    let sandbox = sandbox!();
    sandbox.tabs(&["pane command=\"cat\" { args \"-v\"; }"]);
    let (client, other) = (sandbox.attach("work"), sandbox.attach("work"));
    until(
        "both clients' keys",
        || sandbox.log(),
        |log| log.contains("of client 1: Bound") && log.matches(": Bound").count() > 1,
    );
    client.press(&["M-a", "M-w", "M-y", "M-u", "Enter"]);
    client.expect("^[a^[w^[y^[u");

    client.press(&["S-F5"]);
    client.expect_sidebar("f fork       h history");
    other.enter("from-the-other");
    assert!(!other.screen().contains(HINT));
    client.type_text("x");
    client.expect_gone(HINT);
    client.type_text("<1>");
    assert!(!client.expect("<1>").contains("x<1>"));

    // A letter that follows at once must not reach the pane, however busy Zellij is.
    client.press(&["S-F5", "x"].repeat(40));
    until("each leader cancelled", || sandbox.log(), |log| log.matches("LeaderCancelled").count() == 41);
    assert!(!client.screen().contains("<1>x"));

    // In the pane mode, `a` and `Esc` would be Zellij's.
    client.in_mode("C-p", "S-F5");
    client.expect_sidebar(HINT);
    client.press(&["a"]);
    client.expect("type to search");
    client.press(&["Escape"]);
    client.expect_gone("type to search");

    client.press(&["S-F5"]);
    client.expect_sidebar(HINT);
    client.expect_gone(HINT);
    client.type_text("<2>");
    client.expect("<1><2>");

    assert!(sandbox.zentry(&["sidecar", "stop"]).status.success());
    client.press(&["S-F5", "a"]);
    until("typing", || (client.type_text("."), client.screen()).1, |screen| screen.contains("<1><2>."));
}

#[test]
fn a_key_of_the_users_stays_theirs_and_others_can_be_chosen() {
    let sandbox = sandbox!();
    let theirs = "keybinds { shared { bind \"Shift F5\" { WriteChars \"my-own-binding\"; }; }; }\n";
    sandbox.write(".config/zellij/config.kdl", sandbox.read(".config/zellij/config.kdl") + theirs);
    let client = sandbox.terminal(&["zentry", "-s", "work"]);
    client.expect_sidebar("Shift F5 keeps its Zellij");
    client.expect("ready$");
    client.press(&["S-F5"]);
    client.expect("my-own-binding");

    sandbox.write(".config/zentry/config.toml", "[keys]\nleader = 'Ctrl Space'\nswitcher = 'alt+s'\nhistory = 'p'\n");
    sandbox.expect_keys("work", &["Ctrl Space", "Alt s"]);
    client.press(&["M-s"]);
    client.expect("type to search");
    client.press(&["C-Space", "p"]);
    client.expect("Ctrl x hide");
    client.press(&["Escape"]);
    client.expect_gone("Ctrl x hide");

    sandbox.write(".config/zentry/config.toml", "[keys]\nleader = 'Ctrl Space'\nswitcher = 'none'\n");
    sandbox.expect_keys("work", &["Ctrl Space"]);
    client.press(&["C-u"]);
    client.enter("cat -v");
    client.press(&["M-s"]);
    client.expect("^[s");
}

#[test]
fn a_key_that_a_layout_binds_stays_the_layouts() {
    let sandbox = sandbox!();
    let layout = "layout { pane; }\nkeybinds { shared { bind \"Shift F5\" { WriteChars \"from-the-layout\"; }; }; }\n";
    sandbox.write(".config/zellij/layouts/default.kdl", layout);
    let client = sandbox.terminal(&["zentry", "-s", "work"]);
    client.expect_sidebar("Shift F5 keeps its Zellij");
    client.expect("ready$");
    client.press(&["S-F5"]);
    client.expect("from-the-layout");
}

#[test]
fn the_sidebar_and_the_keys_outlive_ten_thousand_unknown_settings() {
    let sandbox = sandbox!();
    let client = sandbox.attach("work");
    let unknown: String = (0..10_000).map(|number| format!("key{number} = 1\n")).collect();
    sandbox.write(".config/zentry/config.toml", unknown);
    client.expect_sidebar("(1 of 6)");
    client.press_after_leader("a");
    client.expect("type to search");
    client.type_text("?");
    client.expect("config.toml:6: 9995 more unknown keys are ignored");
}

#[test]
fn the_next_key_takes_a_blocked_agent_before_an_older_answer_and_another_key_goes_back() {
    let sandbox = sandbox!();
    // `n` was free for the user to take before it had a default.
    sandbox.write(".config/zentry/config.toml", "[keys]\nfork = 'n'\n");
    let [finished, asking] = ["finished", "asking"].map(|topic| sandbox.stand_in(topic));
    sandbox.tabs(&["pane".into(), finished.pane(), asking.pane()]);
    let client = sandbox.attach("work");
    client.enter("echo at my desk");
    finished.expect(&sandbox, "idle");
    finished.finish_turn(&sandbox);
    asking.be(&sandbox, "blocked make");
    for (key, place) in [("w", "inside asking"), ("w", "inside finished"), ("b", "inside asking"), ("b", "at my desk")]
    {
        client.press_after_leader(key);
        client.expect(place);
    }
    assert_eq!(sandbox.json(&["focus", "--back"])["error"]["code"], "target_not_found");
    assert_eq!(sandbox.json(&["status"])["warnings"], serde_json::json!([]));
}
