//! Moves a launch to another folder.

use std::path::Path;

use zentry_engine::launch::Recipe;

/// A flag that names a file which only `from` has, such as an untracked policy, keeps naming that file.
pub fn anchor_paths(recipe: &mut Recipe, from: &str) {
    let (from, to) = (Path::new(from), Path::new(&recipe.cwd));
    let anchored = |value: &str| {
        let is_left_behind = value.contains(['/', '.']) && from.join(value).exists() && !to.join(value).exists();
        if is_left_behind { from.join(value).to_string_lossy().into_owned() } else { value.into() }
    };
    for word in recipe.flags.iter_mut().flatten().filter(|_| from != to) {
        let value_at = if word.starts_with('-') { word.find('=').map_or(word.len(), |at| at + 1) } else { 0 };
        let (flag, values) = word.split_at(value_at);
        *word = format!("{flag}{}", values.split(',').map(anchored).collect::<Vec<_>>().join(","));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_stays_behind_gets_its_whole_path() {
        let (old, new) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for path in
            [old.path().join("deny.toml"), old.path().join("a.md"), new.path().join("a.md"), old.path().join("plan")]
        {
            std::fs::write(path, "").unwrap();
        }
        let flags = |flags: &[&str]| flags.iter().map(|flag| flag.split(' ').map(String::from).collect()).collect();
        let given = ["--policy deny.toml", "--policy=a.md,deny.toml", "--mode plan", "-m a/b"];
        let mut recipe = Recipe { flags: flags(&given), cwd: new.path().display().to_string(), ..Recipe::default() };
        anchor_paths(&mut recipe, old.path().to_str().unwrap());
        let deny = old.path().join("deny.toml").display().to_string();
        assert_eq!(
            recipe.flags,
            flags(&[&format!("--policy {deny}"), &format!("--policy=a.md,{deny}"), given[2], given[3]])
        );
    }
}
