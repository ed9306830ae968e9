//! Prints the licences of the grammars that colour the page, for `scripts/licence-notices`.

fn main() {
    for licence in two_face::acknowledgement::listing().for_syntaxes() {
        if licence.needs_acknowledgement() {
            let rule = "=".repeat(80);
            println!("\n{rule}\n{}\n{rule}\n\n{}", licence.rel_path.display(), licence.text.trim());
        }
    }
}
