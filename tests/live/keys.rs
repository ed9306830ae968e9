use zentry_test_support::{sandbox, until};

const KEYS: &[&str] = &["Alt a", "Alt w", "Alt y", "Alt u"];

#[test]
fn alt_w_visits_blocked_agents_of_two_sessions_oldest_first_also_when_locked() {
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
            if locked && client.screen().contains("PANE") {
                client.press(&["C-g"]);
                client.expect_gone("PANE");
            }
            client.press(&["M-w"]);
            client.expect(&format!("inside {topic}"));
            client.expect(&format!("Zellij ({session})"));
            sandbox.expect_keys(session, KEYS);
        }
    }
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
        client.press(&["M-a"]);
        client.expect("type to search");
        client.press(&["M-a"]);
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
fn a_key_of_the_users_stays_theirs_and_another_can_be_chosen() {
    let sandbox = sandbox!();
    let theirs = "keybinds { shared { bind \"Alt a\" { WriteChars \"my-own-binding\"; }; }; }\n";
    sandbox.write(".config/zellij/config.kdl", sandbox.read(".config/zellij/config.kdl") + theirs);
    let client = sandbox.attach("work");
    client.expect_sidebar("Alt a keeps its Zellij");
    sandbox.expect_keys("work", &["Alt w", "Alt y", "Alt u"]);
    client.expect("ready$");
    client.press(&["M-a"]);
    client.expect("my-own-binding");

    sandbox.write(".config/zentry/config.toml", "[keys]\nswitcher = 'alt+s'\nnext = 'none'\n");
    sandbox.expect_keys("work", &["Alt s", "Alt y", "Alt u"]);
    client.press(&["M-s"]);
    client.expect("type to search");
    client.press(&["Escape"]);
    client.expect_gone("type to search");
    client.press(&["C-u"]);
    client.enter("cat -v");
    client.press(&["M-w"]);
    client.expect("^[w");
}

#[test]
fn a_key_that_a_layout_binds_stays_the_layouts() {
    let sandbox = sandbox!();
    let layout = "layout { pane; }\nkeybinds { shared { bind \"Alt a\" { WriteChars \"from-the-layout\"; }; }; }\n";
    sandbox.write(".config/zellij/layouts/default.kdl", layout);
    let client = sandbox.attach("work");
    client.expect_sidebar("Alt a keeps its Zellij");
    client.expect("ready$");
    client.press(&["M-a"]);
    client.expect("from-the-layout");
}
