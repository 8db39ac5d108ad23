//! Splits a block of code into what was typed and what came back.

use lazy_regex::regex;

/// A piece of code, and the output that follows it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Exchange {
    pub code: String,
    pub output: String,
    /// Counted from 0, in the block.
    pub line: usize,
}

/// `None` if the block has no prompt.
pub(crate) fn exchanges(block: &str) -> Option<Vec<Exchange>> {
    let distinct = regex!(r"^\s*(?:>>>|In \[[0-9 ]*\]:|jshell>|\(Pdb\))(?: |$)");
    let prompt = if block.lines().any(|line| distinct.is_match(line)) { distinct } else { regex!(r"^\s*> ") };
    block.lines().find(|line| prompt.is_match(line) && !line.contains(">   "))?;
    let mut exchanges = vec![Exchange::default()];
    let mut typing = false;
    let mut margin = 0;
    // The brackets that the latest exchange has left open.
    let mut open = 0;
    for (line, text) in block.lines().enumerate() {
        let more = regex!(r"^\s*\.{3,}[:>]?(?: |$)").find(text);
        let exchange = exchanges.last_mut()?;
        let unfinished = open > 0 && text.starts_with([' ', '\t', ')', ']', '}']);
        if let Some(found) = prompt.find(text) {
            let code = &text[found.end()..];
            // Some people put the first prompt before every line.
            if typing && code.starts_with("  ") {
                exchange.code.extend(["\n", code]);
                open += opened(code);
            } else {
                open = opened(code);
                exchanges.push(Exchange { code: code.to_owned(), output: String::new(), line });
            }
            typing = true;
            margin = text.len() - text.trim_start().len();
        } else if typing && let Some(found) = more {
            exchange.code.extend(["\n", &text[found.end()..]]);
            open += opened(text);
        } else if typing && unfinished {
            exchange.code.extend(["\n", text]);
            open += opened(text);
        } else {
            let has_margin = text.get(..margin).is_some_and(|start| start.trim().is_empty());
            let text = if has_margin { &text[margin..] } else { text };
            let shown = regex!(r"^(?:Out ?\[[0-9]*\]: ?|[[:word:]$]+ ==> |< )").replace(text, "");
            exchange.output.extend([&shown, "\n"]);
            typing = false;
        }
    }
    // What stands before the first prompt is a banner, or set-up code that was pasted without prompts.
    exchanges[0].code = std::mem::take(&mut exchanges[0].output);
    for exchange in &mut exchanges {
        exchange.output = exchange.output.trim_matches('\n').trim_end().to_owned();
    }
    Some(exchanges)
}

/// How many more brackets a line opens than it closes.
pub(crate) fn opened(line: &str) -> isize {
    line.matches(['(', '[', '{']).count() as isize - line.matches([')', ']', '}']).count() as isize
}

/// The code in a shell session: the argument of `python -c` or `node -e`, or a here-document. Nothing else is taken.
pub(crate) fn from_shell(block: &str) -> Option<Exchange> {
    let inline =
        regex!(r#"(?s)(?-u:\b)(?:python[0-9.]*|node) (?:-c|-e|-p|--eval) +(?:"((?:[^"\\]|\\.)*)"|'([^']*)')[^\n]*"#);
    let here = regex!(r"(?s)(?-u:\b)(?:python[0-9.]*|node)[ -]*<< ?'?[A-Z]+'?\n(.*?)\n[A-Z]+(?:\n|$)");
    let found = inline.captures(block).or_else(|| here.captures(block))?;
    let whole = found.get(0)?;
    let code = found.iter().skip(1).flatten().next()?;
    let output = block[whole.end()..].trim_start_matches('\n').lines().take_while(|line| !line.starts_with("$ "));
    let line = block[..code.start()].matches('\n').count();
    Some(Exchange { code: code.as_str().replace("\\\"", "\""), output: output.collect::<Vec<_>>().join("\n"), line })
}

/// A shell session without its commands; `None` if the block is not one.
pub(crate) fn shell_output(block: &str) -> Option<String> {
    let command = regex!(
        r"^\s*(?:\S*[$%❯] +\S|(?:sudo|pip3?|npm|npx|yarn|pnpm|git|cd|curl|wget|rm|mvn|gradle|python[0-9.]*|node|uv|docker) +[^=\s(])"
    );
    let first = block.lines().find(|line| !line.trim().is_empty())?;
    if !command.is_match(first) || first.contains(" = ") {
        return None;
    }
    Some(block.lines().filter(|line| !command.is_match(line)).collect::<Vec<_>>().join("\n"))
}
