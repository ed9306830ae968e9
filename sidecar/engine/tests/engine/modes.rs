//! Permission modes that were changed inside an agent.

use zentry_engine::cast::Cast;
use zentry_engine::launch::{LoggedModes, ObservedLaunch, Recipe, shown};
use zentry_engine::player::Player;
use zentry_engine::rules::Regions;

use crate::recordings::files;
use crate::world::BUILT_IN;

const RULE: &str = "────────────────────";

/// The foot of each agent's screen, with the row that names its mode.
fn screen(agent: &str, row: &str) -> String {
    match agent {
        "claude" | "copilot" => format!("{RULE}\n❯\n{RULE}\n{row}"),
        "gemini" => format!("{RULE}\n{row}\n{RULE}\n >   Type your message\n{RULE}\n workspace (/directory)\n ~/shop"),
        "qwen" => format!("{RULE}\n>   Type your message\n{RULE}\n  ➜ shop · mock-1\n{row}"),
        "opencode" => format!("  ┃\n  ┃  Ask anything…\n  ┃\n  ┃  {row} · Mock 1 mock\n  ╹▀▀▀▀\n  ~/shop"),
        "kimi" => format!(" ╭{RULE}╮\n │ >  │\n ╰{RULE}╯\n{row}  mock-1 thinking\n   context: 0%"),
        "grok" => format!("  │ ❯   │\n  ╰{RULE} mock-1{row} ─╯\n  Shift+Tab:mode"),
        _ => unreachable!(),
    }
}

/// The flags that it comes back with, and whether that is asked about.
fn comes_back(line: &str, rows: &[&str], transcript: &[String]) -> (String, bool) {
    let words: Vec<String> = line.split(' ').map(String::from).collect();
    let manifest = BUILT_IN.get(&words[0]).unwrap();
    let launch = manifest.launch.as_ref().unwrap();
    let (mut seen, mut logged) = (ObservedLaunch::new(true), LoggedModes::default());
    rows.iter().for_each(|row| seen.read_screen(&mut Regions::new(manifest, "", &screen(&words[0], row))));
    seen.read_screen(&mut Regions::new(manifest, "", "a dialog covers it"));
    transcript.iter().for_each(|line| logged.read_line(launch, line));
    let mut recipe = Recipe { modes: seen.modes, ..Recipe::default() };
    recipe.keep(launch, &words[1..]);
    let recipe = recipe.in_last_modes(launch, &logged);
    (shown(&recipe.command(&[])), !recipe.doubts(launch).is_empty() || !recipe.notes.is_empty())
}

#[test]
fn the_screens_last_mode_replaces_the_flags() {
    let (edits, plan) = ("  ⏵⏵ accept edits on (shift+tab to cycle)", "  ⏸ plan mode on (shift+tab to cycle)");
    let (manual, bypass) = ("  ⏸ manual mode on · ? for shortcuts", "  ⏵⏵ bypass permissions on");
    for (line, rows, flags, asks) in [
        ("claude --permission-mode acceptEdits --bare", [edits, plan], "--bare --permission-mode plan", false),
        ("claude --dangerously-skip-permissions", [bypass, manual], "--permission-mode default", false),
        ("claude --bare", [manual, bypass], "--bare --dangerously-skip-permissions", true),
        ("claude --bare", [manual, manual], "--bare", false),
        ("gemini -sy", [" YOLO Ctrl+Y", " Shift+Tab to accept edits"], "-s --approval-mode default", false),
        ("gemini -y", [" YOLO Ctrl+Y", " plan Shift+Tab to manual"], "--approval-mode plan", false),
        ("gemini", [" auto-accept edits Shift+Tab to plan", " YOLO Ctrl+Y"], "--yolo", true),
        (
            "qwen --approvalMode=yolo",
            ["  YOLO mode (shift", "  ⏸ Ask permissions (shift"],
            "--approval-mode default",
            false,
        ),
        (
            "copilot --yolo",
            [" ← · Interactive · Allow All · /", " ← · Plan · Manual Approval · /"],
            "--mode plan",
            false,
        ),
        ("opencode --yolo --agent build", ["Build auto", "Plan"], "--agent plan", false),
        ("opencode", ["Build", "Reviewer"], "", true),
        ("kimi --plan", [" plan", " Ask When Needed"], "", false),
        ("grok --yolo", [" · always-approve", ""], "--permission-mode default", false),
        ("grok --yolo", [" · always-approve", " · plan"], "", true),
    ] {
        assert_eq!(comes_back(line, &rows, &[]), (flags.into(), asks), "{line}");
    }
}

#[test]
fn the_transcripts_last_mode_is_never_wider_without_a_question() {
    let claude = |mode: &str| format!(r#"{{"type":"user","permissionMode":"{mode}"}}"#);
    let codex = |profile: &str, policy: &str| {
        let settings = format!(r#""approval_policy":"{policy}","active_permission_profile":{{"id":"{profile}"}}"#);
        format!(r#"{{"payload":{{"thread_settings":{{{settings}}}}}}}"#)
    };
    let (full, read_only) = (codex(":danger-full-access", "never"), codex(":read-only", "on-request"));
    let of_a_tool = r#"{"toolUseResult":{"permissionMode":"auto"}}"#.to_owned();
    for (line, transcript, flags, asks) in [
        (
            "claude --permission-mode auto",
            vec![claude("auto"), claude("plan"), of_a_tool],
            "--permission-mode plan",
            false,
        ),
        ("claude --permission-mode plan", vec![claude("auto")], "--permission-mode auto", true),
        ("claude --permission-mode plan", vec![claude("novel")], "--permission-mode plan", true),
        ("claude", vec![claude("bypassPermissions")], "--dangerously-skip-permissions", true),
        ("claude", vec![claude("default")], "", false),
        (
            "codex --yolo",
            vec![full.clone(), read_only.clone()],
            "--ask-for-approval on-request --sandbox read-only",
            false,
        ),
        ("codex --yolo", vec![full.clone()], "--yolo", true),
        (
            "codex --yolo",
            vec![codex(":danger-full-access", "on-request")],
            "--ask-for-approval on-request --sandbox danger-full-access",
            true,
        ),
        ("codex -c sandbox_mode=workspace-write", vec![read_only], "--sandbox read-only", false),
        ("codex", vec![full], "--ask-for-approval never --sandbox danger-full-access", true),
        ("kimi --auto", vec![r#"{"type":"permission.set_mode","mode":"manual"}"#.into()], "", false),
        ("kimi", vec![r#"{"type":"permission.set_mode","mode":"auto"}"#.into()], "--auto", true),
        ("copilot", vec![r#"{"data":{"allowAllPermissionMode":"on"}}"#.into()], "--allow-all", true),
    ] {
        assert_eq!(comes_back(line, &[], &transcript), (flags.into(), asks), "{line} {transcript:?}");
    }
    let (manual, lagging) = ("  ⏸ manual mode on", [claude("auto")]);
    assert_eq!(comes_back("claude", &[manual], &lagging), ("--permission-mode default".into(), false));
}

/// Nobody changes the mode in these.
#[test]
fn each_mode_is_found_in_a_recorded_turn_and_is_not_seen_to_change() {
    for (agent, path) in ["turn.", "decoy", "narrow-30"].into_iter().flat_map(|name| files(name, "cast")) {
        let manifest = BUILT_IN.get(&agent).unwrap();
        let Some(launch) = &manifest.launch else { continue };
        let cast = Cast::parse(&std::fs::read(&path).unwrap()).unwrap();
        let (mut player, mut seen) = (Player::new(cast.size), ObservedLaunch::new(true));
        for (index, (at, event)) in cast.events.iter().enumerate() {
            player.feed(event);
            if cast.events.get(index + 1).is_none_or(|(next, _)| *next > at + 100) {
                seen.read_screen(&mut Regions::new(manifest, "", &player.dump().text));
            }
        }
        for (name, _) in launch.mode.iter().filter(|(_, mode)| mode.choices.iter().any(|it| it.shown.is_some())) {
            let may_be_cut = !path.ends_with("turn.cast");
            let shown = seen.modes.get(name);
            assert!(shown.map_or(may_be_cut, |shown| shown.is_initial), "{path:?}: {name} is {shown:?}");
        }
    }
}
