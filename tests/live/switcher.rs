use zentry_test_support::{Client, Sandbox, sandbox, until};

fn open(sandbox: &Sandbox, client: &Client<'_>) {
    sandbox.expect_keys("work", &["Shift F5"]);
    client.press_after_leader("a");
    client.expect("type to search");
}

#[test]
fn it_searches_previews_and_jumps_in_a_session_with_no_sidebar() {
    let sandbox = sandbox!();
    let [idle, done, blocked] = ["resting", "finished", "asking"].map(|topic| sandbox.stand_in(topic));
    sandbox.tabs(&["pane".into(), idle.pane(), done.pane(), blocked.pane()]);
    let client = sandbox.terminal(&["zellij", "--session", "work"]);
    client.expect("ready$");
    sandbox.expect_agents(3);
    done.finish_turn(&sandbox);
    blocked.be(&sandbox, "blocked make one");

    client.enter("zentry switcher");
    client.expect("inside asking");
    let lines = ["· asking", "finished", "resting"].map(|text| client.find(text).1);
    assert!(lines.is_sorted(), "{lines:?}");
    blocked.tell("blocked make two");
    client.expect("▏ make two");
    client.type_text("fnshd");
    client.expect("1 of 3");
    client.expect("inside finished");
    client.press(&["Enter"]);
    client.expect_gone("Inbox");
    assert_eq!(sandbox.expect("work:3", "watched", true)["state"], "idle");

    sandbox.expect_keys("work", &["Shift F5"]);
    client.press_after_leader("w");
    assert!(
        !client.expect("inside asking").contains("PIN [ ]"),
        "the instance that holds the keys has no pane in sight"
    );
}

#[test]
fn it_snoozes_marks_and_renames() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    agent.finish_turn(&sandbox);
    open(&sandbox, &client);

    client.press(&["C-z"]);
    assert!(sandbox.expect("claude", "attention", false)["snoozed_until"].is_u64());
    client.expect("snoozed");
    let (column, line) = client.find("z claude  shop");
    client.mouse(2, column, line);
    client.click("Wake");
    client.expect("● claude  shop");
    client.press(&["C-e"]);
    client.expect("○ claude  shop");
    client.press(&["C-e"]);
    assert_eq!(sandbox.expect("claude", "attention", true)["state"], "idle");

    client.press(&["C-r"]);
    client.enter("a:b");
    client.expect("would read as a pane");
    client.press(&["C-r"]);
    client.enter("db-work");
    sandbox.expect("db-work", "topic", "alpha");
    client.press(&["?"]);
    client.expect("go to the first in the inbox that waits");
}

#[test]
fn settings_are_saved_with_the_files_comments_and_edits_apply_live() {
    let sandbox = sandbox!();
    sandbox.script("player", "true");
    let config = "# my settings\n[sound]\ndone = false  # for now\ncommand = ['player']\n";
    sandbox.write(".config/zentry/config.toml", config);
    let client = sandbox.attach("work");
    open(&sandbox, &client);
    client.press(&["Right"]);
    client.expect("Chime when done       ○ off");
    client.press(&["Enter"]);
    until(
        "the file change",
        || sandbox.read(".config/zentry/config.toml"),
        |saved| *saved == config.replace("false", "true"),
    );
    client.click("Test sound");
    client.expect("played through player");
    client.click("Key: next waiting");
    client.press(&["M-x"]);
    sandbox.expect_keys("work", &["Shift F5", "Alt x"]);

    sandbox.write(".config/zentry/config.toml", "[sound]\nvolume = 0.8\nblokced = true\n");
    client.expect("80%");
    let warning = || sandbox.json(&["status"])["warnings"][0].to_string();
    assert!(warning().contains("config.toml:3: unknown key `sound.blokced` is ignored; did you mean `sound.blocked`?"));
    sandbox.write(".config/zentry/config.toml", "[sound]\n\nvolume = loud\n");
    until("the fault", warning, |warning| warning.contains("config.toml:3:") && warning.contains("last good"));
    client.expect("80%");
}

#[test]
fn it_takes_typed_and_pasted_letters_of_any_script_and_wears_zellijs_theme() {
    let sandbox = sandbox!();
    let styles = ["text_unselected", "list_selected", "exit_code_error", "exit_code_success"];
    let colours = "base 250 250 250; background 0; emphasis_0 255 101 1; emphasis_1 6; emphasis_2 2; emphasis_3 201;";
    let theme: String = styles.map(|style| format!("{style} {{ {colours} }}\n")).concat();
    let theme = format!("themes {{\nmine {{\n{theme}}}\n}}\ntheme \"mine\"\n");
    sandbox.write(".config/zellij/config.kdl", sandbox.read(".config/zellij/config.kdl") + &theme);
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    agent.be(&sandbox, "blocked make");
    let styled = || client.tmux("capture-pane", &["-p", "-e"]);
    until("the theme's colour", styled, |screen| screen.contains("38;2;255;101;1m◆"));

    open(&sandbox, &client);
    client.press(&["C-r"]);
    client.type_text("База-日\x1b[200~本é\x1b[201~\r");
    sandbox.expect("База-日本é", "topic", "alpha");
}
