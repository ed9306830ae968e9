//! The switcher's pages for a question, a queue, a launch, a hand-over and the settings.

use serde_json::{Value, json};
use zentry_plugin::host::{Command, Input, Key};
use zentry_wire::plugin::{Integration, Intent, PluginCommand, PluginEvent, Row, RowIntent, Setting, Settings};
use zentry_wire::{Code, Error, State};

use crate::served::{Served, agent};

const SIZE: (usize, usize) = (78, 22);

fn option(number: u32, label: &str) -> Value {
    json!({"number": number, "label": label, "lasting": label.contains("always"), "takes_text": label == "Other", "checked": false})
}

fn dialog(question: &str, choices: &[&str], labels: &[&str]) -> Value {
    let options: Vec<Value> = (1..).zip(labels).map(|(number, label)| option(number, label)).collect();
    json!({"target": "work:1", "dialog": "d1", "question": question, "choices": choices, "options": options})
}

fn permission() -> Value {
    let question = "Bash command\n  rm -rf build\nDo you want to proceed?\n❯ 1. Yes\n  2. Yes, always\n  3. No";
    dialog(question, &["approve", "deny"], &["Yes", "Yes, always", "No"])
}

fn launch_options() -> Value {
    let presets = json!([{"name": "review", "agent": "beta", "flags": ["--model", "large"]}]);
    json!({"agents": ["alpha", "beta"], "presets": presets, "folders": ["~/shop", "~/work/api"], "home": "/home/me"})
}

fn queue(paused: Option<&str>) -> Value {
    json!({"target": "work:3", "prompts": [{"id": 7, "text": "add tests\nand docs"}, {"id": 8, "text": "commit"}], "paused": paused})
}

fn evidence() -> Value {
    let witnesses = json!([{"source": "screen", "says": "blocked", "since": 9_990_000, "outlived": false}]);
    json!({"identity": "its program is alpha", "basis": "screen", "rule": "permission", "matched": "Proceed?", "witnesses": witnesses})
}

fn settings() -> PluginCommand {
    let integrations =
        vec![Integration { agent: "alpha".into(), installed: false, file: "~/.alpha/settings.json".into() }];
    PluginCommand::Settings(Settings { volume_percent: 50, sidebar_width: 28, integrations, ..Settings::default() })
}

fn fleet(size: (usize, usize)) -> Served {
    let done = Row {
        answer: Some("All tests pass.".into()),
        topic: Some("fix checkout".into()),
        ..agent(2, "two", State::Done)
    };
    let asking = Row { detail: Some("rm -rf build".into()), ..agent(1, "one", State::Blocked) };
    Served::new(size, vec![asking, done, Row { queued: 2, ..agent(3, "three", State::Working) }])
}

fn asked(size: (usize, usize), dialog: Value) -> Served {
    let mut switcher = fleet(size);
    switcher.press(&[Key::Ctrl('a')]);
    switcher.answer("question", dialog);
    switcher
}

fn form() -> Served {
    let mut switcher = fleet(SIZE);
    switcher.press(&[Key::Ctrl('l')]);
    switcher.answer("launch_options", launch_options());
    switcher
}

#[test]
fn a_digit_answers_a_second_question_follows_and_then_the_next_that_waits() {
    let mut switcher = asked(SIZE, dialog("Colour?", &[], &["Red", "Blue", "Other"]));
    switcher.type_text("22");
    let params = switcher.answer("answer", json!({}));
    assert_eq!((&params["choice"], &params["dialog"], switcher.pending("answer")), (&json!(2), &json!("d1"), 0));
    switcher.answer("question", dialog("Size?", &[], &["Small", "Other"]));
    switcher.click("Other");
    switcher.type_text("size 1");
    switcher.press(&[Key::Enter]);
    assert_eq!(switcher.answer("answer", json!({}))["text"], "size 1");
    switcher.refuse("question", Code::NoDialog, "none");
    switcher.expect("▎● two");
}

#[test]
fn several_options_are_ticked_and_submitted() {
    let mut several = dialog("Which?", &[], &["A", "B", "C"]);
    several["multiple"] = true.into();
    let mut switcher = asked(SIZE, several);
    switcher.type_text("1232");
    switcher.press(&[Key::Enter]);
    assert_eq!(switcher.answer("answer", json!({}))["choice"], json!([1, 3]));
}

#[test]
fn ticks_go_with_a_typed_answer_which_is_sent_as_one_line() {
    let mut several = dialog("Which?", &[], &["A", "B", "Other"]);
    several["multiple"] = true.into();
    let mut switcher = asked(SIZE, several);
    switcher.type_text("13x");
    switcher.press(&[Key::Ctrl('j'), Key::Char('y'), Key::Enter]);
    let params = switcher.answer("answer", json!({}));
    assert_eq!((&params["choice"], &params["text"]), (&json!([1, 3]), &json!("x y")));
}

#[test]
fn a_plan_that_the_agent_shows_only_in_part_says_so_and_needs_a_second_key() {
    let mut plan = dialog("Ready? ↓", &["deny"], &["Yes", "No"]);
    plan["is_cut"] = true.into();
    let mut switcher = asked(SIZE, plan);
    switcher.expect("only a part of this");
    switcher.type_text("11");
    switcher.expect("y choose it anyway");
    assert_eq!(switcher.pending("answer"), 0);
    switcher.type_text("y");
    assert_eq!(switcher.answer("answer", json!({}))["choice"], 1);
}

#[test]
fn lasting_rights_need_a_second_and_different_key() {
    let mut switcher = asked(SIZE, permission());
    switcher.press(&[Key::Char('2'), Key::Char('2'), Key::Enter, Key::Ctrl('y')]);
    switcher.expect("rights that last");
    assert_eq!(switcher.pending("answer"), 0);
    switcher.type_text("y");
    assert_eq!(switcher.answer("answer", json!({}))["yes"], true);
}

#[test]
fn a_denial_takes_a_reason_which_a_refusal_keeps() {
    let mut switcher = asked(SIZE, permission());
    switcher.press(&[Key::Ctrl('r'), Key::Char('1'), Key::Enter]);
    let params = switcher.refuse("answer", Code::PaneScrolled, "it is scrolled");
    assert_eq!((&params["choice"], &params["reason"]), (&json!("deny"), &json!("1")));
    switcher.expect("it is scrolled");
    switcher.click("Ctrl r");
    switcher.expect("› 1▏");
}

#[test]
fn a_question_is_shown_whole_before_it_can_be_approved() {
    let command = format!("│ {}{} │", "rm -rf 模块 ".repeat(30), " ".repeat(200));
    let mut switcher =
        asked((70, 8), dialog(&format!("{}\n{command}", "─".repeat(300)), &["approve", "deny"], &["Yes"]));
    switcher.press(&[Key::Ctrl('y'), Key::Char('1')]);
    assert_eq!(switcher.pending("answer"), 0);
    let mut seen: Vec<String> = Vec::new();
    for _ in 0..10 {
        let quoted = switcher.pane.lines().into_iter().filter(|line| line.starts_with('▏'));
        seen.extend(quoted.filter(|line| !seen.contains(line)).collect::<Vec<_>>());
        switcher.press(&[Key::Down]);
    }
    assert!(seen.concat().replace('▏', "").contains(command.trim_end_matches([' ', '│'])), "{seen:#?}");
    switcher.press(&[Key::Ctrl('y')]);
    assert_eq!(switcher.answer("answer", json!({}))["choice"], "approve");
}

#[test]
fn a_dialog_that_has_changed_takes_no_second_answer() {
    let mut switcher = asked(SIZE, permission());
    switcher.type_text("1");
    switcher.refuse("answer", Code::DialogChanged, "it no longer shows that dialog");
    switcher.press(&[Key::Char('1'), Key::Ctrl('y')]);
    assert_eq!(switcher.pending("answer"), 0);
    switcher.expect("no longer shows");
}

#[test]
fn a_queue_is_listed_edited_dropped_and_resumed() {
    let mut switcher = fleet(SIZE);
    switcher.press(&[Key::End, Key::Tab, Key::Char('q')]);
    switcher.answer("queue", queue(Some("the turn failed")));
    switcher.expect("Paused: the turn failed");
    switcher.press(&[Key::Down, Key::Enter, Key::Char('!'), Key::Enter]);
    let params = switcher.refuse("queue_edit", Code::Failed, "it has been sent");
    assert_eq!((&params["id"], &params["text"]), (&json!(8), &json!("commit!")));
    switcher.expect("› commit!▏\n it has been sent");
    switcher.click("add tests");
    switcher.click("Ctrl x drop");
    assert_eq!(switcher.answer("queue_drop", queue(None))["id"], 7);
    switcher.press(&[Key::Ctrl('r')]);
    assert_eq!(switcher.pending("queue_resume"), 1);
}

#[test]
fn closing_a_working_agent_asks_and_one_key_reopens_it() {
    let mut switcher = fleet(SIZE);
    switcher.press(&[Key::End, Key::Delete]);
    assert_ne!(switcher.refuse("close", Code::ConfirmationNeeded, "pass --yes")["yes"], true);
    switcher.press(&[Key::Delete, Key::Enter]);
    assert_eq!(switcher.pending("close"), 0);
    switcher.click("y close it");
    assert_eq!(switcher.answer("close", json!({"can_reopen": true}))["yes"], true);
    switcher.expect("Closed three. Ctrl y reopens it.");
    switcher.press(&[Key::Ctrl('y')]);
    switcher.update(vec![agent(9, "back", State::Idle)]);
    switcher.answer("reopen", json!({"id": "p9"}));
    switcher.expect("▎○ back");
}

#[test]
fn the_form_starts_a_preset_in_a_recent_project_with_a_prompt() {
    let mut switcher = form();
    switcher.press(&[Key::Char('r'), Key::Enter, Key::Char('a'), Key::Enter, Key::Right, Key::Enter]);
    switcher.type_text("go on");
    switcher.press(&[Key::Enter]);
    switcher.expect("Starting review in a new worktree of ~/work/api…");
    let params = switcher.answer("start", json!({"id": "p3"}));
    let sent = ["agent", "cwd", "worktree", "prompt"].map(|key| params[key].as_str().unwrap());
    assert_eq!(sent, ["review", "/home/me/work/api", "", "go on"]);
    assert!(!switcher.commands.iter().any(|it| matches!(it, Command::Close | Command::Report(PluginEvent::Jump(_)))));
}

#[test]
fn keys_typed_before_the_lists_arrive_count() {
    let mut switcher = fleet(SIZE);
    switcher.press(&[Key::Ctrl('l'), Key::Char('b'), Key::Ctrl('l')]);
    switcher.answer("launch_options", launch_options());
    let params = switcher.answer("start", json!({}));
    assert_eq!(
        (&params["agent"], &params["cwd"], &params["prompt"]),
        (&json!("beta"), &json!("/home/me/shop"), &Value::Null)
    );
}

#[test]
fn a_preset_at_the_end_of_a_long_list_is_reached_by_mouse() {
    let (mut switcher, mut options) = (fleet((48, 16)), launch_options());
    options["agents"] = (1..=10).map(|number| format!("agent{number}")).chain(["beta".into()]).collect();
    switcher.click("+ new");
    switcher.answer("launch_options", options);
    switcher.click(" more");
    switcher.send(Input::Wheel(1));
    switcher.click("review");
    switcher.click("[ Start ]");
    assert_eq!(switcher.answer("start", json!({}))["agent"], "review");
}

#[test]
fn ticked_and_wrapped_options_are_listed_once_and_a_command_like_one_stays() {
    let question =
        "──────\n echo\n 2. Blue\n❯ 1. [x] Red, and then some\n   more words\n  Use red\n  2. [ ] Blue\n  ;;";
    let mut dialog = dialog(question, &[], &["Red, and then some more words", "Blue"]);
    dialog["options"][0]["description"] = "Use red".into();
    asked(SIZE, dialog).expect("─\n▏ echo\n▏ 2. Blue\n▏  ;;\n  1 Red, and then some more words ");
}

#[test]
fn a_prompt_that_ends_in_a_new_line_shows_after_a_refusal() {
    let mut switcher = form();
    switcher.click("Prompt");
    switcher.send(Input::Paste("one\ntwo\n".into()));
    switcher.press(&[Key::Enter]);
    switcher.refuse("start", Code::FolderMissing, "there is no folder");
    switcher.expect("Prompt  one…");
}

#[test]
fn the_days_total_is_asked_for_again_each_minute() {
    let mut switcher = fleet(SIZE);
    assert_eq!(switcher.pending("usage_today"), 0);
    switcher.pane.now += 60_000;
    switcher.update(Vec::new());
    switcher.answer("usage_today", json!({"total_tokens": 3000, "cost": null, "cost_is_partial": false}));
    switcher.expect("today 3k tokens");
    assert_eq!(switcher.pending("usage_today"), 0);
}

#[test]
fn a_remote_offers_its_own_agents_and_folders() {
    form().expect_no("Machine");
    let (mut switcher, mut options) = (fleet((48, 20)), launch_options());
    options["remotes"] = json!(["attic", "box"]);
    switcher.click("+ new");
    switcher.answer("launch_options", options);
    switcher.click("Shift Tab machine");
    switcher.press(&[Key::Down]);
    switcher.refuse("launch_options", Code::RemoteUnavailable, "attic: no route");
    switcher.expect("attic: no route");
    switcher.click("  box");
    switcher.expect_no("alpha");
    let far = json!({"agents": ["gamma"], "presets": [], "folders": ["~/far"], "home": "/srv", "session": "work"});
    assert_eq!(switcher.answer("launch_options", far)["target"], "box/");
    switcher.press(&[Key::Enter, Key::Char('~'), Key::Char('/'), Key::Tab]);
    assert_eq!(switcher.answer("folders", json!({"folders": ["~/api"]}))["target"], "box/");
    switcher.click("[ Start ]");
    let params = switcher.answer("start", json!({}));
    let sent = ["agent", "target", "session", "cwd"].map(|key| params[key].as_str().unwrap());
    assert_eq!(sent, ["gamma", "box/", "work", "/srv/api/"]);

    switcher.update(vec![Row { id: "box/@1.2".into(), ..agent(4, "far", State::Done) }]);
    switcher.tell(PluginCommand::Start(Intent::Row("box/@1.2".into(), RowIntent::Handover)));
    assert_eq!(switcher.answer("launch_options", launch_options())["target"], "box/");
}

#[test]
fn tab_completes_a_folder() {
    let mut switcher = form();
    switcher.press(&[Key::Enter, Key::Char('/'), Key::Tab]);
    switcher.answer("folders", json!({"folders": ["/srv-模a", "/srv-模b"]}));
    switcher.expect("/srv-模▏");
    switcher.press(&[Key::Char('b'), Key::Tab]);
    assert_eq!(switcher.answer("folders", json!({"folders": ["/srv-模b"]}))["start"], "/srv-模b");
    switcher.expect("/srv-模b/▏");
}

#[test]
fn a_missing_agent_or_folder_gets_a_message_in_place_and_nothing_is_lost() {
    let mut switcher = form();
    switcher.press(&[Key::Char('z'), Key::Enter]);
    switcher.type_text("~/nowhere");
    switcher.press(&[Key::Enter, Key::Char('h'), Key::Char('i'), Key::Enter]);
    switcher.expect("z is not installed");
    switcher.press(&[Key::Backspace]);
    switcher.click("[ Start ]");
    switcher.refuse("start", Code::FolderMissing, "there is no folder ~/nowhere");
    ["there is no folder", "Folder  ~/nowhere▏", "Prompt  hi"].into_iter().for_each(|text| switcher.expect(text));
}

#[test]
fn a_brief_is_seen_and_edited_before_anything_starts() {
    let mut switcher = fleet(SIZE);
    switcher.press(&[Key::Down, Key::Tab, Key::Char('h')]);
    switcher.answer("launch_options", launch_options());
    switcher.click("beta");
    assert_ne!(switcher.answer("handover", json!({"brief": "the story so far"}))["yes"], true);
    switcher.press(&[Key::End, Key::Char('!'), Key::Enter]);
    let params = switcher.refuse("handover", Code::ProgramMissing, "beta has gone");
    assert_eq!(
        (&params["to"], &params["brief"], &params["yes"]),
        (&json!("beta"), &json!("the story so far!"), &json!(true))
    );
    switcher.expect("the story so far!▏\n beta has gone");
}

#[test]
fn settings_explain_themselves_warn_and_ask_before_editing_an_agents_file() {
    let mut switcher = fleet((78, 40));
    let set = |switcher: &Served| -> Vec<Setting> {
        let set = |command: &Command| {
            if let Command::Report(PluginEvent::Set(it)) = command { Some(it.clone()) } else { None }
        };
        switcher.commands.iter().filter_map(set).collect()
    };
    switcher.tell(settings());
    switcher.click("Settings");
    switcher.expect("A chime when a turn ends");
    switcher.click("Desktop notices");
    switcher.expect("on, but no notifier");
    switcher.click("Width");
    switcher.click("+ more");
    switcher.click("Side ");
    switcher.press(&[Key::End, Key::Enter]);
    switcher.expect("Add Zentry's hooks to ~/.alpha/settings.json?");
    switcher.press(&[Key::Enter, Key::Enter, Key::Esc]);
    let harmless = [Setting::DesktopNotices(true), Setting::SidebarWidth(30), Setting::SidebarOnRight(true)];
    assert_eq!(set(&switcher), harmless);
    switcher.press(&[Key::Enter, Key::Char('y')]);
    assert_eq!(set(&switcher).last(), Some(&Setting::Integration { agent: "alpha".into(), on: true }));
}

fn result_of(method: &str) -> Value {
    match method {
        "question" => permission(),
        "last_answer" => {
            json!({"answer": "All tests pass.\n\nThe total was rounded before the tax was added, so I moved that:\n\n    round(sum + tax)"})
        }
        "launch_options" => launch_options(),
        "folders" => json!({"folders": ["/模", "/a"]}),
        "handover" => json!({"brief": "You are taking over from alpha.\n\nThe prompts:\n1. fix checkout"}),
        "explain" => evidence(),
        _ => queue(Some("the turn was interrupted")),
    }
}

#[test]
fn every_page_looks_right_at_three_widths() {
    let row = |id: &str, intent| Intent::Row(id.into(), intent);
    let pages = [
        ("read", row("p2", RowIntent::Read), vec![]),
        ("reply", row("p2", RowIntent::Reply), "Now commit it".chars().map(Key::Char).collect()),
        ("question", row("p1", RowIntent::Question), vec![]),
        ("queue", row("p3", RowIntent::Queue), vec![]),
        ("handover", row("p2", RowIntent::Handover), vec![Key::Enter]),
        ("explain", row("p1", RowIntent::Explain), vec![]),
        ("launch", Intent::Launch, vec![]),
        ("settings", Intent::Inbox, vec![Key::Right]),
    ];
    for (name, intent, keys) in pages {
        let draw = |size| {
            let mut switcher = fleet(size);
            switcher.tell(settings());
            let inputs = [Input::PluginCommand(PluginCommand::Start(intent.clone()))];
            for input in inputs.into_iter().chain(keys.iter().cloned().map(Input::Key)) {
                switcher.send(input);
                switcher.answer_any(|method| Ok(result_of(method).to_string()));
            }
            switcher.picture()
        };
        let pictures = [(78, 20), (48, 20), (26, 20)].map(draw);
        let side_by_side =
            (0..20).map(|at| pictures.iter().map(|it| it.lines().nth(at).unwrap()).collect::<Vec<_>>().join(" "));
        insta::assert_snapshot!(name, side_by_side.collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn random_use_of_every_page_never_panics_or_overflows() {
    use RowIntent::*;
    let named =
        [Key::Enter, Key::Enter, Key::Esc, Key::Tab, Key::Backspace, Key::Delete, Key::Up, Key::Down, Key::Left];
    let typed = "a /12y模\u{301}".chars().map(Key::Char).chain("afjlrvwxy".chars().map(Key::Ctrl));
    let keys: Vec<Key> =
        named.into_iter().chain([Key::PageUp, Key::PageDown, Key::End, Key::Right]).chain(typed).collect();
    for seed in 0..25 {
        println!("seed {seed}");
        let (mut random, mut switcher) = (fastrand::Rng::with_seed(seed), fleet(SIZE));
        for _ in 0..200 {
            match random.u8(..16) {
                0 => switcher.pane.size = (random.usize(..100), random.usize(..24)),
                1 => {
                    let intent = random.choice([Read, Reply, Mark, Question, Queue, Handover, Close, Explain]).unwrap();
                    switcher.tell(PluginCommand::Start(Intent::Row(format!("p{}", random.u8(..4)), intent)));
                }
                2..5 => switcher.answer_any(|method| Ok(result_of(method).to_string())),
                5 => switcher.answer_any(|_| Err(Error::new(Code::Failed, "模块\x1b[2J ".repeat(40)))),
                6 | 7 => {
                    switcher.send(Input::Click { line: random.usize(..24), column: random.usize(..40), right: false })
                }
                8 => switcher.send(Input::Paste("⚠️\x1b[2J\n模\t👨‍👩‍👧".repeat(random.usize(..20)))),
                9 => switcher.send(Input::Wheel(random.choice([-3, 3, isize::MIN, isize::MAX]).unwrap())),
                _ => switcher.press(&[random.choice(&keys).unwrap().clone()]),
            }
        }
    }
}
