//! A styled screen gives every agent's input box and dialog as plain text.
#![no_main]

use zentry_engine::input::{Dialog, InputBox, Styled, input_box};
use zentry_fuzz::assert_plain;
use zentry_fuzz::world::BUILT_IN;

libfuzzer_sys::fuzz_target!(|dump: &str| {
    let screen = Styled::parse(dump);
    assert_plain(screen.text.split('\n'));
    for manifest in BUILT_IN.manifests() {
        if let InputBox::Draft(draft) = input_box(manifest, &screen) {
            assert_plain([draft]);
        }
        assert!(screen.text.contains(&Dialog::read(manifest, &screen).text));
    }
});
