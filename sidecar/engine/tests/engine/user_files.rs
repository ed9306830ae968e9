//! What a person is told of a mistake in a TOML file.

use zentry_engine::manifest::Verdict;
use zentry_engine::{rules, user_file};

use crate::world::with_file;

#[track_caller]
fn fault(source: &str) -> String {
    with_file(source).faults.pop().unwrap_or_else(|| panic!("no fault in {source:?}"))
}

#[test]
fn a_mistake_is_named_in_the_users_words() {
    for (source, expected) in [
        ("agent\u{a0}= 'a'", "1: this line has a no-break space (U+00A0); type an ordinary space"),
        ("\n\u{a0}\u{a0}agent = 'a'", "2: this line has a no-break space"),
        ("agent =\u{3000}'a'", "1: this line has a special space (U+3000)"),
        ("age\u{200b}nt = 'a'", "1: this line has an invisible character (U+200B)"),
        ("agent = “a”", "1: this line has a typographic quote (U+201C); use straight quotes"),
        ("agent ＝ 'a'", "1: this line has a full-width character"),
        ("agent = '“a\u{a0}”' b # “c”", "1: something follows the value"),
        ("agent = mine", "1: `mine` is not a value; write true, false, a number, or text in quotes"),
        ("[identity]\nreplace = True", "2: `True` is not a value"),
        ("agent =\n", "1: the value is missing"),
        ("agent: 'a'", "1: this line is not `key = value`"),
        ("agent = \"a\n", "1: the text has no closing quote"),
        ("agent = 'a'\nagent = 'b'", "2: `agent` is there twice"),
        ("[[rule]]\nregex = \"\\d+\"", "2: a backslash in double quotes starts an escape"),
        ("format = \"1\"", "1: `format` takes a whole number from 0 up, not \"1\"; remove the quotes"),
        ("settle_ms = -5", "1: `settle_ms` takes a whole number from 0 up, not -5"),
        ("settle_ms = 1.5", "1: `settle_ms` takes a whole number from 0 up, not 1.5"),
        ("agent = 7", "1: `agent` takes text in quotes, not 7"),
        ("identity = { replace = 'yes' }", "1: `replace` takes true or false, not 'yes'"),
        ("identity = 'mine'", "1: `identity` takes a table of keys, not 'mine'"),
        ("disable = 3", "1: `disable` takes a list in [ ], not 3"),
        ("[identity]\nzzz = 1", "2: unknown key `zzz`; use "),
        ("agent = 'a'\n[input]\n", "2: the key `"),
    ] {
        let fault = fault(source);
        assert!(fault.starts_with(&format!("mine.toml:{expected}")), "{source:?}: {fault}");
    }
}

#[test]
fn of_many_unknown_keys_the_first_few_are_named_and_the_rest_counted() {
    let keys: String = (0..10_000).rev().map(|number| format!("k{number}=1\n")).collect();
    let source = format!("[{}]\n{keys}", "t".repeat(500_000));
    let leaves = user_file::leaf_keys(user_file::parse(&source).unwrap().get_ref());
    assert!(leaves.iter().all(|(name, _)| name.len() <= 200));
    let faults = user_file::unknown_keys(&source, leaves, &["format"]);
    assert_eq!(faults.iter().filter_map(|fault| fault.line).collect::<Vec<_>>(), [2, 3, 4, 5, 6, 7]);
    assert_eq!(faults[5].cause, "9995 more unknown keys are ignored, from this line on");
}

#[test]
fn a_manifest_for_the_first_release_opens_whole() {
    let source = include_str!("../../../../tests/stored/0.1.0/manifest.toml");
    let catalog = with_file(source);
    assert_eq!(catalog.faults, [""; 0]);
    let manifest = catalog.get("myagent").unwrap();
    assert_eq!(manifest.rules.iter().filter(|rule| rule.own).count(), source.matches("[[rule]]").count());
    assert_eq!(manifest.binding.len(), source.matches("[[binding]]").count());
    assert!(manifest.home.is_some() && manifest.status_file.is_some() && manifest.store.is_some());
    assert!(manifest.hooks.is_some() && manifest.launch.is_some());
    assert!(manifest.input.is_some() && manifest.answer.is_some());
    let dialog = include_str!("../../../../tests/screens/claude.shell.txt");
    assert_eq!(rules::read(manifest, "", dialog, None).verdict, Verdict::Blocked);
}

#[test]
fn two_rules_of_one_id_are_a_fault_that_names_both_lines() {
    let rule = |id: &str| format!("[[rule]]\nid = '{id}'\nstate = 'idle'\nany = ['x']\n");
    let source = format!("agent = 'a'\n{}{}{}", rule("rest"), rule("other"), rule("REST"));
    assert_eq!(fault(&source), "mine.toml:10: this rule and the one at line 2 are both `REST`; rename one");
}
