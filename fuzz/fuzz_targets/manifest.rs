//! A manifest loads whole or not at all, the same however it was saved, and its rules then run.
#![no_main]

use std::sync::LazyLock;

use zentry_engine::manifest::{Catalog, Source};
use zentry_engine::tracker::Tracker;
use zentry_fuzz::{assert_plain, with_bom_and_crlf};

const SCREEN: &str = "╭──╮\n│ 模块 │\n────────\n❯ \n────────\nDo you want to proceed?\n❯ 1. Yes\n\n  esc to interrupt";

/// One agent is enough to merge with, and quick to compare.
static BASE: LazyLock<Catalog> = LazyLock::new(|| {
    let mut sources = Catalog::built_in_sources();
    sources.retain(|source| source.name.contains("generic") || source.name.contains("droid"));
    Catalog::only(&sources)
});

fn load(bytes: &[u8]) -> Catalog {
    BASE.clone().with_user_files(&[Source { name: "mine.toml".into(), bytes: bytes.into() }])
}

fn outline(catalog: &Catalog) -> Vec<(String, usize, usize, u64)> {
    catalog.manifests().map(|it| (it.agent.clone(), it.rules.len(), it.regions.len(), it.settle())).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let catalog = load(bytes);
    if let Some(saved) = with_bom_and_crlf(bytes).map(|saved| load(&saved)) {
        assert_eq!((outline(&saved), &saved.faults), (outline(&catalog), &catalog.faults));
    }
    assert_plain(&catalog.faults);
    if !catalog.faults.is_empty() {
        return assert_eq!(outline(&catalog), outline(&BASE));
    }
    for manifest in catalog.manifests() {
        assert_plain(manifest.topic("✳ Mend \x1b[2J it").iter().chain([&manifest.agent]));
        let mut tracker = Tracker::new(manifest.clone(), Some(0));
        for (now, screen) in [(1_000, SCREEN), (60_000, ""), (120_000, "❯")] {
            tracker.look(now, "✳ Ready", screen);
            tracker.advance(now);
            if let Some(deadline) = tracker.deadline() {
                tracker.advance(deadline);
            }
            assert_plain(tracker.detail.iter().chain(&tracker.basis));
        }
    }
});
