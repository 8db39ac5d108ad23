//! Reads a script of package.json as the simple commands that a shell would run.
//!
//! Invariant: nothing is run. What only running could tell, such as `$(find .)`, is marked and never guessed.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    pub text: String,
    /// It holds a wildcard outside quotes, which the shell would expand.
    pub is_glob: bool,
    /// It holds the output of another command.
    pub is_computed: bool,
}

impl Word {
    pub fn new(text: &str) -> Word {
        Word { text: text.to_owned(), ..Word::default() }
    }
}

type Chars<'a> = std::iter::Peekable<std::str::Chars<'a>>;

/// The commands in order, without redirections, and without those that only read a pipe or follow a failure.
pub(super) fn commands(script: &str, env: &BTreeMap<String, String>) -> Vec<Vec<Word>> {
    let mut chars = script.chars().peekable();
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut counts = true;
    while let Some(&next) = chars.peek() {
        match next {
            '&' | '|' | ';' | '\n' => {
                chars.next();
                chars.next_if_eq(&next);
                let command = std::mem::take(&mut words);
                if counts && !command.is_empty() {
                    commands.push(command);
                }
                counts = next != '|';
            }
            '<' | '>' => while chars.next_if(|c| "<>& ".contains(*c)).is_some() {},
            '#' => while chars.next_if(|c| *c != '\n').is_some() {},
            _ if next.is_whitespace() || "()".contains(next) => {
                chars.next();
            }
            _ => {
                let word = word(&mut chars, env);
                let is_descriptor = ["1", "2"].contains(&word.text.as_str()) && chars.peek() == Some(&'>');
                if !is_descriptor && !word.text.is_empty() {
                    words.push(word);
                }
            }
        }
        if "<>".contains(next) {
            word(&mut chars, env);
        }
    }
    if counts && !words.is_empty() {
        commands.push(words);
    }
    commands
}

fn word(chars: &mut Chars, env: &BTreeMap<String, String>) -> Word {
    let mut word = Word::default();
    let mut quote = None;
    while let Some(c) = chars.next_if(|c| quote.is_some() || !(c.is_whitespace() || "&|;<>()".contains(*c))) {
        match (c, quote) {
            ('"' | '\'', None) => quote = Some(c),
            _ if Some(c) == quote => quote = None,
            (_, Some('\'')) => word.text.push(c),
            ('\\', None) => word.text.extend(chars.next()),
            ('\\', _) => word.text.push(chars.next_if(|c| "\"\\$`".contains(*c)).unwrap_or(c)),
            ('`', _) => substitute(&until(chars, '`'), &mut word),
            ('$', _) if chars.next_if_eq(&'(').is_some() => substitute(&until(chars, ')'), &mut word),
            ('$', _) => word.text.push_str(&variable(chars, env)),
            _ => {
                word.is_glob |= quote.is_none() && "*?[".contains(c);
                word.text.push(c);
            }
        }
    }
    word
}

fn until(chars: &mut Chars, end: char) -> String {
    chars.by_ref().take_while(|c| *c != end).collect()
}

fn substitute(command: &str, word: &mut Word) {
    match command.split_whitespace().collect::<Vec<_>>()[..] {
        ["pwd"] => word.text.push('.'),
        ["yarn", "bin", name] => word.text.push_str(&format!("node_modules/.bin/{name}")),
        _ => {
            word.text.push_str(&format!("$({command})"));
            word.is_computed = true;
        }
    }
}

fn variable(chars: &mut Chars, env: &BTreeMap<String, String>) -> String {
    let text: String = match chars.next_if_eq(&'{') {
        Some(_) => until(chars, '}'),
        None => std::iter::from_fn(|| chars.next_if(|c| c.is_ascii_alphanumeric() || *c == '_')).collect(),
    };
    match text.split_once(":-").unwrap_or((&text, "")) {
        ("", _) => "$".to_owned(),
        ("PWD" | "INIT_CWD", _) => ".".to_owned(),
        (name, default) => env.get(name).filter(|value| !value.is_empty()).map_or(default, String::as_str).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(script: &str) -> Vec<Vec<String>> {
        let env = BTreeMap::from([("MODE".to_owned(), "ci".to_owned())]);
        commands(script, &env).into_iter().map(|words| words.into_iter().map(|word| word.text).collect()).collect()
    }

    #[test]
    fn a_script_is_split_as_a_shell_would() {
        for (script, want) in [
            ("lint&&jest -t 'a && b'; x", "lint / jest,-t,a && b / x"),
            ("node --test 2>&1 >out.txt | tee log || true", "node,--test"),
            (r#"A="x $MODE" b ${UNSET:-d} '$MODE' a\ b"#, "A=x ci,b,d,$MODE,a b"),
            ("(a && b) # c", "a / b"),
            ("node $(yarn bin jest)", "node,node_modules/.bin/jest"),
        ] {
            assert_eq!(texts(script).iter().map(|words| words.join(",")).collect::<Vec<_>>().join(" / "), want);
        }
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn quoted_words_come_back(words in prop::collection::vec("[a \\\\'\"$&|*#>é]{1,6}", 1..4)) {
            let script = shlex::try_join(words.iter().map(String::as_str)).unwrap();
            prop_assert_eq!(texts(&script), vec![words]);
        }

        #[test]
        fn any_script_ends(script in "[a2 \\\\'\"$&|;*#<>(){}`\n]{0,20}") {
            prop_assert!(texts(&script).iter().all(|words| !words.is_empty()));
        }
    }
}
