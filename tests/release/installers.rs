//! What Homebrew and cargo-binstall are told must fit the archive.

use std::fs;

use zentry_test_support::{checkout, sandbox};

use crate::{package, shell};

#[test]
fn the_formula_and_the_binstall_metadata_name_what_the_archive_holds() {
    let sandbox = sandbox!();
    package(&sandbox);
    let (archive, listing) = (shell(&sandbox, "printf %s *.tar.gz"), shell(&sandbox, "tar -tzf *.tar.gz"));
    let holds = |path: &str| listing.lines().any(|line| line == path);
    let folder = archive.strip_suffix(".tar.gz").unwrap();

    let script = checkout().join("scripts/homebrew-formula").display().to_string();
    let formula = shell(&sandbox, &format!("'{script}' https://example.org/v1/ {archive}"));
    let checksum = shell(&sandbox, "cut -d' ' -f1 *.sha256");
    let download = format!("url \"https://example.org/v1/{archive}\"\n      sha256 \"{}\"", checksum.trim());
    assert!(formula.contains(&download), "{formula}");
    let installed: Vec<_> = formula.lines().filter_map(|line| line.split_once(".install \"")).collect();
    assert_eq!(installed.len(), 5, "{formula}");
    for (_, path) in installed {
        assert!(holds(&format!("{folder}/{}", path.trim_end_matches('"'))), "{path} is not in {listing}");
    }
    let refusal = shell(&sandbox, &format!("! '{script}' 'https://example.org/#{{x}}' {archive} 2>&1"));
    assert!(refusal.contains("not a plain https address"), "{refusal}");

    let manifest: toml::Table = fs::read_to_string(checkout().join("Cargo.toml")).unwrap().parse().unwrap();
    let (version, target) = (env!("CARGO_PKG_VERSION"), format!("{}-", std::env::consts::ARCH));
    let target = &folder[folder.find(&target).unwrap()..];
    let filled = |key: &str| {
        let template = manifest["package"]["metadata"]["binstall"][key].as_str().unwrap().to_owned();
        let values = [("{ name }", "zentry"), ("{ bin }", "zentry"), ("{ version }", version), ("{ target }", target)];
        values.iter().fold(template, |text, (name, value)| text.replace(name, value))
    };
    assert!(filled("pkg-url").ends_with(&format!("/{archive}")), "{}", filled("pkg-url"));
    assert!(holds(&filled("bin-dir")), "{}", filled("bin-dir"));
}
