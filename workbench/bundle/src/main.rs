//! Packs the workbench into one HTML file. A page opened from disk can fetch neither modules nor wasm.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use sha2::{Digest, Sha256};
use wasm_bindgen_cli_support::Bindgen;

/// They share one scope, and `main.js` starts the page.
const SCRIPTS: [&str; 7] = ["dom.js", "engine.js", "undo.js", "editor.js", "timeline.js", "moment.js", "main.js"];

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [wasm, page, example, out] = &paths[..] else { bail!("usage: bundle-workbench WASM PAGE_DIR EXAMPLE OUT_DIR") };
    let mut bindgen = Bindgen::new();
    let mut bindings =
        bindgen.input_path(wasm).no_modules(true)?.typescript(true).remove_name_section(true).generate_output()?;

    let script = SCRIPTS.iter().map(|name| read(&page.join(name))).collect::<Result<String>>()?;
    let style = read(&page.join("style.css"))?;
    let worker = format!("{}\n{}", bindings.js(), read(&page.join("worker.js"))?);
    ensure!(!script.to_lowercase().contains("</script"), "a script holds `</script`, which would end it early");
    let parts = [
        ("{{policy}}", policy(&script, &style)),
        ("{{version}}", env!("CARGO_PKG_VERSION").into()),
        ("/*style*/", style),
        ("/*script*/", script),
        ("{{worker}}", BASE64.encode(worker)),
        ("{{example}}", BASE64.encode(read(example)?)),
        ("{{wasm}}", BASE64.encode(bindings.wasm_mut().emit_wasm())),
    ];
    let mut html = read(&page.join("index.html"))?;
    for (slot, part) in parts {
        ensure!(html.matches(slot).count() == 1, "index.html must hold {slot} exactly once");
        html = html.replacen(slot, &part, 1);
    }

    fs::create_dir_all(out)?;
    fs::write(out.join("bindings.d.ts"), bindings.ts().context("wasm-bindgen wrote no types")?)?;
    Ok(fs::write(out.join("workbench.html"), html)?)
}

/// With the line ends that a browser hashes.
fn read(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?.replace("\r\n", "\n"))
}

/// Only these very texts run, and they can reach no address. The worker inherits it.
fn policy(script: &str, style: &str) -> String {
    let [script, style] = [script, style].map(|text| BASE64.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; script-src 'sha256-{script}' 'wasm-unsafe-eval'; worker-src blob:; \
         style-src 'sha256-{style}'; base-uri 'none'; form-action 'none'"
    )
}
