//! Starting an agent on a remote, and replying to it as a person.

use serde_json::Value;
use zentry_test_support::{sandbox, until};

use crate::add;
use crate::far::Sshd;

#[test]
fn an_agent_starts_on_a_machine_with_no_session_from_the_form_and_from_the_command_line() {
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    let _agents = (far.stand_in("alpha"), far.stand_in("beta"));
    far.script("last-word", "for topic; do :; done; exec ~/bin/claude \"$topic\" status prompts");
    std::fs::rename(far.path("bin/last-word"), far.path(".cargo/bin/claude")).unwrap();
    let config = "[callers]\nrequire_id = true\n[[presets]]\nname = 'there'\nagent = 'claude'\nflags = ['alpha']\n";
    far.write(".config/zentry/config.toml", config);
    far.write("web app/readme", "");
    let client = near.attach("home");
    add(&near, "box");

    client.press_after_leader("n");
    client.click("Machine");
    client.click("  box");
    client.click("there  claude alpha");
    client.type_text("~/we\t");
    client.expect("~/web app/▏");
    client.type_text("\r\rfirst\r");
    client.expect("Started there in ~/web app/ on box.");
    near.expect("box/claude", "state", "done");
    client.expect("Ctrl a reply");
    client.type_text("\x01second\r");
    until("both prompts", || far.read("alpha.prompts"), |prompts| prompts == "first\nsecond\n");
    let entry = near.expect("box/claude", "state", "done");
    assert_eq!(entry["cwd"], far.path("web app").to_str().unwrap());
    assert_eq!((&entry["controller"], &entry["unseen"]), (&Value::Null, &true.into()), "{entry}");

    // The far machine's requirements hold for programs, and not for the person above.
    assert_eq!(near.json(&["agent", "start", "claude", "--remote", "box"])["error"]["code"], "caller_required");
    let start = |more: &[&str]| {
        near.json(&[&["agent", "start", "claude", "--agent-id", "lead"], more, &["--", "beta"]].concat())
    };
    assert_eq!(start(&["--remote", "attic"])["error"]["code"], "remote_not_found");
    assert_eq!(start(&["--remote", "box", "--cwd", "nowhere"])["error"]["code"], "folder_missing");
    let started = start(&["--remote", "box", "--cwd", "web app", "--agent-name", "Lead"]);
    assert_eq!([&started["host"], &started["cwd"]], [&entry["host"], &entry["cwd"]], "{started}");
    assert_eq!(started["controller"]["label"], "Lead");
    assert!(near.expect_agents(2).iter().all(|agent| agent["host"] == "box"));
}
