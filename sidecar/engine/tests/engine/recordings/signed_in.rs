//! Limits, sign-ins and compaction, read from the screen alone.

use std::path::Path;

use zentry_engine::replay::{replay, still};
use zentry_engine::text;
use zentry_wire::State::{self, Blocked, Done, Failed, Working};
use zentry_wire::status::Screen;

use super::load;
use crate::world::BUILT_IN;

fn read_screen(name: &str, before: Option<State>) -> (Option<State>, String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../tests/screens/signed-in/{name}.txt"));
    let screen = Screen { title: String::new(), text: text::screen(&std::fs::read_to_string(path).unwrap()) };
    let agent = name.split('.').next().unwrap();
    let tracker = still(screen, BUILT_IN.get(agent).unwrap().clone(), before).tracker;
    (tracker.state, tracker.detail.unwrap_or_default())
}

#[track_caller]
fn expect_screens(screens: &[(&str, State, &str)]) {
    for &(name, state, detail) in screens {
        assert_eq!(read_screen(name, Some(Working)), (Some(state), detail.into()), "{name}");
    }
}

/// Every failure and dialog of a recording, in order, each with a part of its detail.
#[track_caller]
fn expect_recorded(recording: &str, wanted: &[(State, &str)]) {
    let (agent, scenario) = recording.split_once('/').unwrap();
    let changes = replay(&load(agent, scenario), BUILT_IN.get(agent).unwrap().clone(), None).changes;
    let needs = changes.into_iter().filter_map(|change| Some((change.state?, change.detail.unwrap_or_default())));
    let needs: Vec<_> = needs.filter(|(state, _)| matches!(state, Blocked | Failed)).collect();
    let fits = needs.iter().zip(wanted).all(|((state, detail), (right, part))| state == right && detail.contains(part));
    assert!(fits && needs.len() == wanted.len(), "{recording}: {needs:#?}");
}

#[test]
fn gemini_is_working_while_it_compresses() {
    assert_eq!(read_screen("gemini.compressing", Some(State::Idle)).0, Some(Working));
}

#[test]
fn codex_is_blocked_on_its_sign_in() {
    assert_eq!(read_screen("codex.sign-in", None), (Some(Blocked), "Choose how you want to use Codex.".into()));
}

#[test]
fn claude_at_its_limit_has_failed_even_if_its_turn_was_not_seen() {
    let reason = "You've hit your 5-hour limit · resets 1:24pm (UTC)";
    for before in [Some(Working), None] {
        assert_eq!(read_screen("claude.plan-limit", before), (Some(Failed), reason.into()), "after {before:?}");
    }
}

#[test]
fn a_turn_that_claude_wrapped_up_near_its_limit_says_so() {
    let notice = "Approaching your 5-hour usage limit — Claude will wrap up the current step";
    expect_screens(&[("claude.wrapped-up", Done, notice)]);
}

#[test]
fn a_failure_that_was_read_is_not_raised_again_by_a_new_sidecar() {
    assert_eq!(read_screen("claude.plan-limit", Some(State::Idle)).0, Some(State::Idle));
}

#[test]
fn the_detail_of_a_chooser_is_its_question() {
    let offer = "Approaching rate limits Switch to gpt-6-luna for lower credit usage?";
    expect_screens(&[("codex.near-limit", Blocked, offer)]);
    expect_recorded("codex/cheaper-model-56", &[(Blocked, offer)]);
    expect_recorded("codex/update-58", &[(Blocked, "Update available · 0.177.3 → 9.0.0")]);
    for (agent, scenario) in [("claude", "trust"), ("claude", "trust-34"), ("codex", "trust"), ("kimi", "trust")] {
        let changes = replay(&load(agent, scenario), BUILT_IN.get(agent).unwrap().clone(), None).changes;
        let asked = changes.into_iter().find(|change| change.state == Some(Blocked)).unwrap();
        assert_eq!(asked.detail.as_deref(), Some("Trust this folder?"), "{agent} {scenario}");
    }
}

/// Each recording ends with an answer that quotes these screens.
#[test]
fn a_refused_turn_has_failed_with_the_reason_and_a_quoted_refusal_has_not() {
    let quota = (Failed, "The usage limit has been reached.");
    let credit = (Failed, "Your credits are spent.");
    let expired = (Failed, "sign-in has expired.");
    let capacity = (Failed, "at capacity.");
    let gemini_menu = (Blocked, "Usage limit reached for all Pro models.");
    let recordings: [(&str, &[(State, &str)]); 10] = [
        (
            "claude",
            &[
                (Failed, "You've hit your 5-hour limit · resets"),
                (Failed, "out of usage credits"),
                (Failed, "Please run /login"),
                (Failed, "529 Overloaded"),
            ],
        ),
        (
            "codex",
            &[
                (Blocked, "for lower credit usage?"),
                (Failed, "You’ve hit your usage limit."),
                (Blocked, "Request increase?"),
                (Failed, "Your workspace is out of credits."),
                (Failed, "sign in again."),
                capacity,
            ],
        ),
        ("gemini", &[gemini_menu, (Failed, "exhausted your daily quota"), gemini_menu, credit, expired]),
        ("copilot", &[quota, credit, (Failed, "Authentication failed"), capacity]),
        ("opencode", &[quota, credit, expired]),
        ("kimi", &[quota, credit, expired]),
        ("pi", &[quota, credit, expired, capacity]),
        ("qwen", &[credit, expired]),
        ("aider", &[quota, expired]),
        ("grok", &[(Blocked, "You hit your weekly limit."), (Failed, "Authentication required")]),
    ];
    for (agent, wanted) in recordings {
        expect_recorded(&format!("{agent}/refusals-64"), wanted);
    }
    expect_recorded("opencode/credit-150", &[credit]);
}

#[test]
fn a_sign_in_or_a_limit_menu_blocks_with_its_question() {
    for (agent, question) in [
        ("claude", "Not logged in · run /login"),
        ("codex", "Choose how you want to use Codex."),
        ("gemini", "How would you like to authenticate for this project?"),
        ("copilot", "Please use /login to sign in"),
        ("kimi", "run /login"),
        ("pi", "Use /login"),
        ("aider", "Login to OpenRouter or create a free account?"),
        ("grok", "Login with Grok"),
    ] {
        expect_recorded(&format!("{agent}/sign-in-62"), &[(Blocked, question)]);
    }
    let (limit, expired) = ((Failed, "5-hour limit"), (Failed, "Please run /login"));
    let (menu, methods) = ((Blocked, "What do you want to do?"), (Blocked, "Select login method:"));
    expect_recorded("claude/limit-menu-38", &[limit, menu, expired, methods]);
    expect_recorded("claude/near-limit-56", &[]);
}

#[test]
fn qwens_dialogs_block_in_another_language_with_no_title() {
    expect_screens(&[
        ("qwen.german-sign-in", Blocked, "Anbieter verbinden"),
        ("qwen.german-command", Blocked, "rm -rf build"),
    ]);
}

/// No recording holds these. But for opencode's, which is real, a model made them from the agents' wording.
#[test]
fn made_up_screens_of_limits_and_sign_ins_are_read() {
    expect_screens(&[
        ("claude.no-credit", Failed, "You're out of usage credits · resets Oct 3, 9am (UTC)"),
        ("claude.gave-up", Failed, "Automatic continue stopped after repeated usage-limit hits"),
        ("claude.high-load", Failed, "Opus is experiencing high load. Switch to Sonnet."),
        ("claude.waiting", Failed, "Usage limit reached · limit resets 3:45pm"),
        ("claude.has-reset", Blocked, "Your usage limit has reset Press enter to continue"),
        ("claude.first-sign-in", Blocked, "Select login method:"),
        ("claude.first-sign-in-code", Blocked, "Paste code here if prompted"),
        ("claude.shell-echo", Done, ""),
        ("codex.browser", Blocked, "Finish signing in via your browser"),
        ("gemini.high-demand", Blocked, "We are currently experiencing high demand for Pro."),
        ("gemini.api-key", Blocked, "Enter Gemini API Key"),
        ("gemini.browser", Blocked, "Waiting for authentication"),
        ("gemini.code", Blocked, "Enter the authorization code:"),
        ("copilot.no-credit", Failed, "You've run out of your included AI credits for the month."),
        ("copilot.auto-model", Blocked, "Switch to auto mode?"),
        ("copilot.device-code", Blocked, "Waiting for authorization"),
        ("opencode.offer", Blocked, "Free limit reached"),
        ("kimi.expired", Failed, "OAuth login expired. Send /login to login."),
        ("kimi.device-code", Blocked, "Sign in to Kimi Code"),
        ("pi.browser", Blocked, "Login to Anthropic"),
        ("qwen.device-code", Blocked, "Waiting for Qwen OAuth authentication"),
        ("grok.browser", Blocked, "Waiting for approval"),
        ("amp.no-credit", Failed, "Out of Credits"),
        ("amp.compacting", Working, ""),
        ("amp.quote", Done, ""),
        ("droid.overloaded", Failed, "The upstream AI model provider is currently overloaded"),
        ("droid.limit-menu", Blocked, "Your standard credit limits are exhausted. Choose how to continue:"),
        ("droid.compressing", Working, ""),
        ("droid.quote", Done, ""),
        ("cursor.limit", Failed, "You've hit your usage limit"),
        ("cursor.sign-in", Blocked, "Press any key to sign in"),
        ("cursor.quote", Done, ""),
    ]);
}
