//! Splits a block of code into what was typed and what came back.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Entry {
    pub code: String,
    pub output: String,
    /// Counted from 0, in the block.
    pub line: usize,
}

/// `None` if the block has no prompt.
pub(crate) fn entries(block: &str) -> Option<Vec<Entry>> {
    let distinct = pattern!(r"^\s*(?:>>>|In \[[\d ]*\]:|jshell>|\(Pdb\))(?: |$)");
    let prompt = if block.lines().any(|line| distinct.is_match(line)) { distinct } else { pattern!(r"^\s*> ") };
    block.lines().find(|line| prompt.is_match(line) && !line.contains(">   "))?;
    let (mut entries, mut typing, mut margin) = (vec![Entry::default()], false, 0);
    // The brackets that the latest entry has left open.
    let mut open = 0;
    for (line, text) in block.lines().enumerate() {
        let more = pattern!(r"^\s*\.{3,}[:>]?(?: |$)").find(text).filter(|_| typing);
        let entry = entries.last_mut()?;
        let unfinished = open > 0 && text.starts_with([' ', '\t', ')', ']', '}']);
        if let Some(found) = prompt.find(text) {
            let code = &text[found.end()..];
            // Some people put the first prompt before every line.
            if typing && code.starts_with("  ") {
                entry.code.extend(["\n", code]);
                open += opened(code);
            } else {
                open = opened(code);
                entries.push(Entry { code: code.to_owned(), output: String::new(), line });
            }
            (typing, margin) = (true, text.len() - text.trim_start().len());
        } else if let Some(found) = more {
            entry.code.extend(["\n", &text[found.end()..]]);
            open += opened(text);
        } else if typing && unfinished {
            entry.code.extend(["\n", text]);
            open += opened(text);
        } else {
            let text = text.get(..margin).filter(|it| it.trim().is_empty()).map_or(text, |_| &text[margin..]);
            let shown = pattern!(r"^(?:Out ?\[\d*\]: ?|[\w$]+ ==> |< )").replace(text, "");
            entry.output.extend([&shown, "\n"]);
            typing = false;
        }
    }
    // What stands before the first prompt is a banner, or set-up code that was pasted without prompts.
    entries[0].code = std::mem::take(&mut entries[0].output);
    entries.iter_mut().for_each(|entry| entry.output = entry.output.trim_matches('\n').trim_end().to_owned());
    Some(entries)
}

/// How many more brackets a line opens than it closes.
pub(crate) fn opened(line: &str) -> isize {
    line.matches(['(', '[', '{']).count() as isize - line.matches([')', ']', '}']).count() as isize
}

/// The code in a shell session: the argument of `python -c` or `node -e`, or a here-document. Nothing else is taken.
pub(crate) fn from_shell(block: &str) -> Option<Entry> {
    let inline =
        pattern!(r#"(?s)\b(?:python[\d.]*|node) (?:-c|-e|-p|--eval) +(?:"((?:[^"\\]|\\.)*)"|'([^']*)')[^\n]*"#);
    let here = pattern!(r"(?s)\b(?:python[\d.]*|node)[ -]*<< ?'?[A-Z]+'?\n(.*?)\n[A-Z]+(?:\n|$)");
    let found = inline.captures(block).or_else(|| here.captures(block))?;
    let (whole, code) = (found.get(0)?, found.iter().skip(1).flatten().next()?);
    let output = block[whole.end()..].trim_start_matches('\n').lines().take_while(|line| !line.starts_with("$ "));
    let line = block[..code.start()].matches('\n').count();
    Some(Entry { code: code.as_str().replace("\\\"", "\""), output: output.collect::<Vec<_>>().join("\n"), line })
}

/// A shell session without its commands; `None` if the block is not one.
pub(crate) fn shell_output(block: &str) -> Option<String> {
    let command = pattern!(
        r"^\s*(?:\S*[$%❯] +\S|(?:sudo|pip3?|npm|npx|yarn|pnpm|git|cd|curl|wget|rm|mvn|gradle|python[\d.]*|node|uv|docker) +[^=\s(])"
    );
    let first = block.lines().find(|line| !line.trim().is_empty())?;
    let rest = || block.lines().filter(|line| !command.is_match(line)).collect::<Vec<_>>().join("\n");
    (command.is_match(first) && !first.contains(" = ")).then(rest)
}
