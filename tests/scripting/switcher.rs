//! A person prompts and starts agents from the switcher.

use zentry_test_support::{Client, sandbox, until};

use crate::puppet::{AGENT, Puppet};

fn open_prompt_box(client: &Client<'_>) {
    client.press_after_leader("a");
    client.expect("Ctrl a reply");
    client.press(&["C-a"]);
    client.expect("Enter send");
}

#[test]
fn a_prompt_outlives_a_huge_paste_a_refusal_the_switcher_and_the_sidecar() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let client = &puppet.client;
    open_prompt_box(client);
    client.type_text("日本x\x1b[D\x1b[3~\x1b[200~é\nline two\x1b[201~");
    client.expect("line two▏");
    sandbox.write("huge", "0123456789".repeat(100_000));
    sandbox
        .command("tmux")
        .arg("-S")
        .arg(sandbox.path("tmux.sock"))
        .arg("load-buffer")
        .arg(sandbox.path("huge"))
        .status()
        .unwrap();
    client.tmux("paste-buffer", &["-p"]);
    client.expect("Not pasted: 1000 kB");

    puppet.rest("half a thought");
    client.press(&["Enter"]);
    client.expect("has a draft in its input box");
    client.type_text("!");
    client.expect("line two!▏");
    client.press_after_leader("a");
    client.expect_gone("type to search");
    until("the draft saved", || sandbox.read(".local/state/zentry/drafts.json"), |saved| saved.contains("two!"));
    sandbox.kill_sidecar_and_standby();
    puppet.rest("");
    sandbox.expect_keys("work", &["Shift F5"]);

    open_prompt_box(client);
    client.expect("line two!▏");
    client.press(&["Enter"]);
    let pasted = "\x1b[200~日本é\nline two!\x1b[201~";
    puppet.expect_typed(pasted);
    puppet.rest("line two!");
    until("its Enter", || sandbox.read("typed"), |typed| typed.starts_with(&format!("{pasted}\r")));
    puppet.work();
    client.expect("Sent to claude in shop.");
    assert_eq!(sandbox.json(&["pane", "status", AGENT])["watched"], false);
}

#[test]
fn a_preset_starts_from_the_form_on_a_small_screen_and_from_the_command_line() {
    let sandbox = sandbox!();
    let at_rest = r"\033]0;✳ %s\007\n──────────\n❯\n──────────\n  ? for shortcuts";
    sandbox.script("claude", &format!("echo \"$PWD $*\" >>~/started; printf '{at_rest}' ready; read -r _"));
    sandbox.write(
        ".config/zentry/config.toml",
        "[[presets]]\nname = 'deep'\nagent = 'claude'\nflags = ['--model', 'a b']\n",
    );
    sandbox.write("web app/readme", "");
    let client = sandbox.attach("work");
    client.tmux("resize-window", &["-x", "50", "-y", "24"]);
    client.press_after_leader("a");
    // Only the whole screen has room for this.
    client.expect("History  + new");
    client.click("+ Start an agent");
    client.click("deep  claude --model a b");
    client.type_text("~/wex\x0c");
    client.expect("there is no folder ~/wex");
    client.press(&["BSpace", "Tab"]);
    client.expect("~/web app/▏");
    client.click("[ Start ]");
    client.expect("Started deep in ~/web app/.");
    assert!(sandbox.json(&["agent", "start", "deep", "--", "--verbose"])["target"].is_string());
    let started = sandbox.read("started");
    let [from_form, from_command] = started.lines().collect::<Vec<_>>()[..] else { panic!("{started}") };
    assert!(from_form.contains("/web app ") && from_form.ends_with("--model a b"), "{started}");
    assert!(from_command.ends_with("--model a b --verbose"), "{started}");
    client.press(&["Escape"]);
    sandbox.expect("work:1", "watched", true);
}
