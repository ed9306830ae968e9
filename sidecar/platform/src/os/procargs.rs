//! What macOS's `KERN_PROCARGS2` gives: the count of arguments, the program's path, padding, the arguments, the
//! environment, and after an empty string some words of the loader's.

use std::collections::HashMap;

/// The count of arguments, and every string from the first argument on.
fn strings(buffer: &[u8]) -> (usize, impl Iterator<Item = &[u8]>) {
    let (count, rest) = buffer.split_first_chunk().unwrap_or((&[0; 4], &[]));
    (u32::from_ne_bytes(*count) as usize, rest.split(|byte| *byte == 0).skip(1).skip_while(|word| word.is_empty()))
}

pub fn argv(buffer: &[u8]) -> Vec<String> {
    let (count, strings) = strings(buffer);
    super::argv_from(strings.take(count))
}

pub fn environment(buffer: &[u8]) -> HashMap<String, String> {
    let (count, strings) = strings(buffer);
    // An overwritten command line leaves more empty strings than there were arguments.
    let entries = strings.skip(count).skip_while(|entry| entry.is_empty());
    super::environment_from(entries.take_while(|entry| !entry.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(count: u32, strings: &str) -> Vec<u8> {
        [&count.to_ne_bytes(), &b"/bin/program\0\0\0\0"[..], strings.as_bytes()].concat()
    }

    #[test]
    fn an_empty_argument_takes_nothing_from_the_environment() {
        let buffer = buffer(4, "claude\0--tools\0\0\0HOME=/h\0A=b=c\0\0\0ptr_munge=\0");
        assert_eq!(argv(&buffer), ["claude", "--tools", "", ""]);
        assert_eq!(environment(&buffer), [("HOME".into(), "/h".into()), ("A".into(), "b=c".into())].into());
    }

    #[test]
    fn a_title_over_the_command_line_leaves_the_environment_whole() {
        let buffer = buffer(3, "pi\0\0\0\0\0\0\0\0\0\0\0\0HOME=/h\0");
        assert_eq!(argv(&buffer), ["pi"]);
        assert_eq!(environment(&buffer), [("HOME".into(), "/h".into())].into());
    }

    #[test]
    fn a_hidden_environment_and_a_failed_call_are_empty() {
        assert_eq!(argv(&buffer(2, "zsh\0-l\0")), ["zsh", "-l"]);
        assert!(environment(&buffer(2, "zsh\0-l\0")).is_empty());
        assert!(argv(&[]).is_empty() && environment(&[]).is_empty());
    }
}
