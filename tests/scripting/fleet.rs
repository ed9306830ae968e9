//! A person runs real agents without leaving their first pane.

use zentry_test_support::{Client, Sandbox, real, sandbox, until};

/// Counts the keys of each step. The words of a prompt are not counted.
struct Keyboard<'a> {
    sandbox: &'a Sandbox,
    client: Client<'a>,
    pressed: usize,
    steps: Vec<(&'static str, usize)>,
}

impl Keyboard<'_> {
    /// Presses the keys, and waits for what they lead to.
    #[track_caller]
    fn press(&mut self, keys: &[&str], shown: &str) {
        self.pressed += keys.len();
        self.client.press(keys);
        self.client.expect(shown);
    }

    #[track_caller]
    fn write(&mut self, prompt: &str, shown: &str) {
        self.client.type_text(prompt);
        self.client.expect(&format!("{prompt}▏"));
        self.press(&["Enter"], shown);
    }

    /// Moves the selection to this agent, by one arrow key if it is not there.
    #[track_caller]
    fn select(&mut self, agent: &str) {
        let row_of = |marker: &str| {
            let is_row = |line: &str| line.contains("  shop  ") && line.contains(marker);
            self.client.screen().lines().position(is_row)
        };
        let rows = || row_of("│▎").zip(row_of(&format!(" {agent} ")));
        let (selected, wanted) = until("both rows", rows, Option::is_some).unwrap();
        if selected != wanted {
            self.client.press(&[if selected < wanted { "Down" } else { "Up" }]);
            until("it selected", rows, |rows| rows.is_some_and(|(selected, wanted)| selected == wanted));
            self.pressed += 1;
        }
    }

    fn end_step(&mut self, name: &'static str) {
        let watched = self.sandbox.agents().into_iter().filter(|agent| agent["watched"] == true).count();
        assert!(watched == 0 && self.client.screen().contains("type to search"), "{name} has moved the client");
        self.steps.push((name, std::mem::take(&mut self.pressed)));
    }
}

#[test]
fn two_agents_are_run_from_the_switcher_alone() {
    let mut sandbox = sandbox!();
    let (sandbox, client) = real::start(&mut sandbox, &[]);
    sandbox.expect_keys("work", &["Shift F5"]);
    client.press_after_leader("n");
    client.expect("codex");
    let mut person = Keyboard { sandbox, client, pressed: 2, steps: Vec::new() };
    person.press(&["c", "l", "Enter", "Enter", "Enter"], "Enter start");
    person.write("ask Which colour?", "Started claude");
    person.end_step("launch Claude Code with a prompt");
    person.press(&["C-l", "c", "o", "d", "Enter", "Enter", "Enter"], "Enter start");
    person.write("shell rm -rf none; touch allowed", "Started codex");
    person.end_step("launch Codex with a prompt");

    let both_are = |state: &str| ["claude", "codex"].map(|agent| sandbox.expect(agent, "state", state));
    both_are("blocked");
    person.client.expect("◆2");
    person.select("claude");
    for (prompt, count) in [("quote The first answer.", 1), ("quote The second answer.", 2)] {
        person.press(&["Tab", "p"], "Enter queue");
        person.write(prompt, &format!("{count} queued"));
        person.select("claude");
    }
    person.end_step("queue two prompts");

    person.select("codex");
    person.press(&["C-a"], "Ctrl y approve once");
    person.press(&["C-y"], "Answered.");
    until("the command run", || sandbox.path("shop/allowed").exists(), |exists| *exists);
    person.end_step("answer a permission");
    person.press(&["C-a"], " 2 Blue");
    person.press(&["2"], "Tab actions");
    person.end_step("answer a multiple-choice question");

    sandbox.expect("claude", "answer_start", "The second answer.");
    sandbox.expect("codex", "answer_start", "Shell call finished.");
    person.client.expect("●2");
    assert!(sandbox.read("mock-model.jsonl").contains("The first answer."));
    for (agent, answer) in [("claude", "│ The second answer. "), ("codex", "│ Shell call finished. ")] {
        person.select(agent);
        person.client.expect(answer);
    }
    person.end_step("read both answers");

    let conversation = sandbox.expect("codex", "state", "done")["conversation"].clone();
    person.press(&["DC"], "Closed codex");
    sandbox.expect_agents(1);
    person.end_step("close one");
    person.press(&["C-y"], "Reopened.");
    sandbox.expect("codex", "conversation", conversation);
    person.end_step("reopen it");

    person.client.press(&["Escape"]);
    sandbox.expect("work:1", "watched", true);
    println!("keys for each step: {:#?}", person.steps);
    assert!(person.steps.iter().all(|(_, keys)| *keys <= 9), "{:?}", person.steps);
}
