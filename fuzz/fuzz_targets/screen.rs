//! A styled screen gives every agent's input box and dialog as plain text, and no lasting option is chosen unasked.
#![no_main]

use std::collections::BTreeSet;

use zentry_engine::input::{Answering, Dialog, InputBox, Step, Styled, Survey, input_box};
use zentry_fuzz::assert_plain;
use zentry_fuzz::world::BUILT_IN;
use zentry_wire::dialog::{Answer, Choice};

fn check_options(dialog: &Dialog) {
    let list = &dialog.options.list;
    assert_plain(dialog.choices());
    assert_plain(list.iter().flat_map(|option| option.description.iter().chain([&option.label])));
    assert_eq!(BTreeSet::from_iter(list.iter().map(|option| option.number)).len(), list.len(), "{list:?}");
    assert!(list.iter().filter(|option| option.takes_text).count() <= 1);
    for option in list {
        for (choice, yes) in [(Choice::Number(option.number), true), (Choice::Label(option.label.clone()), false)] {
            let text = option.takes_text.then(|| "words".into());
            let answer = Answer { text, yes, ..Answer::new(String::new(), choice, None) };
            match Answering::new(dialog.clone(), &answer) {
                Err(refusal) => assert_plain([refusal.message]),
                Ok(mut keys) => {
                    assert!(yes || !option.lasting, "{option:?}");
                    assert_ne!(keys.step(dialog), Step::Lost);
                    assert_eq!(keys.step(dialog), Step::Wait, "a second key, though the first has not shown");
                }
            }
        }
    }
    if let Some(mut survey) = Survey::of(dialog) {
        assert!(matches!(survey.step(&mut dialog.clone()), Step::Type(_)));
        assert_eq!(survey.step(&mut dialog.clone()), Step::Wait);
    }
}

libfuzzer_sys::fuzz_target!(|dump: &str| {
    let screen = Styled::parse(dump);
    assert_plain(screen.text.split('\n'));
    for manifest in BUILT_IN.manifests() {
        if let InputBox::Draft(draft) = input_box(manifest, &screen) {
            assert_plain([draft]);
        }
        let dialog = Dialog::read(manifest, &screen);
        assert!(screen.text.contains(&dialog.text));
        check_options(&dialog);
    }
});
