//! A script in Claude Code's place, which notes how it was started and draws an empty input box.

use serde_json::{Value, json};
use zentry_test_support::revival::keys;
use zentry_test_support::{Client, Sandbox, until};

/// It does not get past its start while `~/hold` is there, and fails while `~/broken` is. The line `work` begins
/// a turn, and any other ends it.
const AGENT: &str = r#"echo "$PWD|$*" >> ~/launches
while [ -e ~/hold ]; do sleep 0.1; done
[ ! -e ~/broken ] || exit 1
rule=────────────────────────
draw() { printf '\033[2J\033[H'; printf '%s\n' "$rule" '❯' "$rule" "  $1"; }
draw '? for shortcuts'
while read -r line; do
    echo "$line" >> ~/heard
    if [ "$line" = work ]; then draw 'esc to interrupt'; else draw '? for shortcuts'; fi
done"#;

/// The session `work`, with a shell in its first tab. Each further tab has an agent in one of these folders, on the
/// conversation `cTAB`.
pub fn session<'a>(sandbox: &'a Sandbox, folders: &[&str]) -> Client<'a> {
    sandbox.agent_script("claude", AGENT);
    sandbox.tabs(&vec!["pane"; 1 + folders.len()]);
    let client = sandbox.attach("work");
    for (tab, folder) in (2..).zip(folders) {
        let (id, cwd) = (format!("c{tab}"), sandbox.path(folder));
        std::fs::create_dir_all(&cwd).unwrap();
        let line = json!({"type": "user", "sessionId": id, "cwd": cwd, "message": {"role": "user", "content": id}});
        sandbox.write(&format!(".claude/projects/shop/{id}.jsonl"), format!("{line}\n"));
        sandbox.write(&format!("{id}.folder"), cwd.to_str().unwrap());
        let command = format!("cd \"$(cat ~/{id}.folder)\"; ZENTRY_CONVERSATION={id} claude\r");
        keys(sandbox, &sandbox.expect(&format!("work:{tab}"), "tab", tab), &command);
    }
    for tab in (2..).take(folders.len()) {
        sandbox.expect(&format!("work:{tab}"), "conversation", format!("c{tab}"));
    }
    sandbox.expect_roster(&sandbox.agents());
    sandbox.write("launches", "");
    client
}

/// Runs each command at once. Returns whether it succeeded, and what it printed with `--json`.
pub fn at_once(sandbox: &Sandbox, commands: &[&[&str]]) -> Vec<(bool, Value)> {
    std::thread::scope(|scope| {
        let running: Vec<_> = commands.iter().map(|args| scope.spawn(|| run(sandbox, args))).collect();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

pub fn run(sandbox: &Sandbox, args: &[&str]) -> (bool, Value) {
    let output = sandbox.zentry(&[&["--json"], args].concat());
    (output.status.success(), serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}")))
}

#[track_caller]
pub fn expect_launches(sandbox: &Sandbox, count: usize) -> Vec<String> {
    let look = || sandbox.read("launches").lines().map(String::from).collect::<Vec<_>>();
    until(&format!("{count} launches"), look, |launches| launches.len() == count)
}

pub fn panes(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["status", "--all"])["agents"].as_array().unwrap().clone()
}

/// One field of each entry, or of each agent in a restore's report.
pub fn column(entries: &[Value], field: &str) -> Vec<Value> {
    entries.iter().map(|entry| entry[field].clone()).collect()
}
