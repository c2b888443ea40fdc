//! The `#!` line, read as Linux reads it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// How much of a file the kernel looks at (its `BINPRM_BUF_SIZE`).
pub const HEAD_SIZE: usize = 256;

#[derive(Debug, PartialEq)]
pub struct Shebang {
    pub interpreter: PathBuf,
    /// The rest of the line is one argument, blanks and all. Empty if there is none.
    pub argument: OsString,
}

impl Shebang {
    /// `None` if the kernel would not take a file that begins with `head` for a script.
    pub fn parse(head: &[u8]) -> Option<Self> {
        let text = head[..head.len().min(HEAD_SIZE)].strip_prefix(b"#!")?;
        let line_end = text.iter().position(|byte| matches!(byte, b'\n' | 0));
        let line = trim_start(&text[..line_end.unwrap_or(text.len())]);
        let name_end = line.iter().position(is_blank);
        let name_is_cut_short = head.len() >= HEAD_SIZE && line_end.or(name_end).is_none();
        if line.is_empty() || name_is_cut_short {
            return None;
        }
        let (name, argument) = line.split_at(name_end.unwrap_or(line.len()));
        Some(Self {
            interpreter: OsStr::from_bytes(name).into(),
            argument: OsStr::from_bytes(trim_end(trim_start(argument))).into(),
        })
    }

    /// The NAME of `#!/usr/bin/env NAME`. Options and assignments for `env` are not interpreted.
    pub fn command_of_env(&self) -> Option<&OsStr> {
        let name = self.argument.as_bytes();
        let is_plain = !name.is_empty() && !name.starts_with(b"-") && !name.contains(&b'=');
        (is_plain && self.interpreter.ends_with("bin/env")).then_some(&self.argument)
    }
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn trim_start(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_blank(byte)).count()..]
}

fn trim_end(text: &[u8]) -> &[u8] {
    let blanks = text.iter().rev().take_while(|byte| is_blank(byte)).count();
    &text[..text.len() - blanks]
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use fastrand::Rng;

    use super::*;

    const SEEDS: u64 = 20_000;

    fn random_text(random: &mut Rng, alphabet: &[u8], least: usize, most: usize) -> Vec<u8> {
        let length = random.usize(least..=most);
        (0..length)
            .map(|_| *random.choice(alphabet).unwrap())
            .collect()
    }

    #[test]
    fn any_well_formed_line_gives_back_its_parts() {
        for seed in 0..SEEDS {
            let random = &mut Rng::with_seed(seed);
            let word = |random: &mut Rng| random_text(random, b"ab/.#!-=\r\xff", 1, 60);
            let blanks = |random: &mut Rng, least| random_text(random, b" \t", least, 4);
            let name = word(random);
            let argument = match random.u8(..3) {
                0 => vec![],
                1 => word(random),
                _ => [word(random), blanks(random, 1), word(random)].concat(),
            };
            let body = [b"\n".to_vec(), random_text(random, b"a \n\0", 0, 400)].concat();
            let file = [
                b"#!".to_vec(),
                blanks(random, 0),
                name.clone(),
                blanks(random, usize::from(!argument.is_empty())),
                argument.clone(),
                blanks(random, 0),
                if random.bool() { body } else { vec![] },
            ];
            let expected = Shebang {
                interpreter: OsString::from_vec(name).into(),
                argument: OsString::from_vec(argument),
            };
            assert_eq!(
                Shebang::parse(&file.concat()),
                Some(expected),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn random_bytes_give_a_whole_word_or_nothing() {
        let mut scripts = 0;
        for seed in 0..SEEDS {
            let random = &mut Rng::with_seed(seed);
            // Letters dilute the separators, so that some words pass the kernel's limit.
            let alphabet = [b" \t\n\0\xff".to_vec(), vec![b'a'; random.usize(..900)]].concat();
            let file = [b"#!".to_vec(), random_text(random, &alphabet, 0, 400)].concat();
            let Some(shebang) = Shebang::parse(&file) else {
                continue;
            };
            scripts += 1;
            let mut words = file[2..].split(|byte| b" \t\n\0".contains(byte));
            let first_word = words.find(|word| !word.is_empty());
            let interpreter = shebang.interpreter.as_os_str().as_bytes();
            assert_eq!(Some(interpreter), first_word, "seed {seed}");
        }
        assert!(scripts > SEEDS / 2 && scripts < SEEDS, "{scripts} scripts");
    }

    #[test]
    fn a_line_without_an_interpreter_is_no_script() {
        for file in ["", "#", "#!", "#! \t\n/bin/sh", " #!/bin/sh", "# !/bin/sh"] {
            assert_eq!(Shebang::parse(file.as_bytes()), None, "{file:?}");
        }
    }

    #[test]
    fn a_name_must_end_within_what_the_kernel_reads() {
        let parse = |length| Shebang::parse(format!("#!{}\n", "a".repeat(length)).as_bytes());
        assert!(parse(HEAD_SIZE - 3).is_some());
        assert!(parse(HEAD_SIZE - 2).is_none());
    }

    #[test]
    fn only_a_plain_name_after_env_is_its_command() {
        for (line, command) in [
            ("#!/usr/bin/env python3", Some("python3")),
            ("#!/usr/bin/env", None),
            ("#!/usr/bin/env -S python3 -u", None),
            ("#!/usr/bin/env A=b", None),
            ("#!/usr/bin/awk python3", None),
        ] {
            let shebang = Shebang::parse(line.as_bytes()).unwrap();
            assert_eq!(shebang.command_of_env(), command.map(OsStr::new), "{line}");
        }
    }
}
