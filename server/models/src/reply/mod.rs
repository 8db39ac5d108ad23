//! Reads what a model without tools says: causes, fixes and requests.
//!
//! Invariant: nothing is completed or guessed. Where a part of an edit cannot be read, the reply as a whole is
//! unusable, since the rest alone would be another edit than the one that was meant.

use lazy_regex::regex;

mod blocks;
mod test_claim;

pub use test_claim::TestClaim;

/// More alternatives than this are guesses.
const MAX_FIXES: usize = 3;
const MAX_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub causes: Vec<Cause>,
    /// Alternatives, the likeliest first.
    pub fixes: Vec<Fix>,
    pub asks: Vec<Ask>,
    /// Why no change to the code is called for.
    pub no_fix: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// A file as the model spells it, and a line.
    pub place: Option<(String, u32)>,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fix {
    pub title: Option<String>,
    /// Which of the reply's causes it follows.
    pub cause: Option<usize>,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Replace {
        file: Option<String>,
        old: Vec<String>,
        new: Vec<String>,
    },
    /// A piece of code on its own, which may be a new version of a function.
    Code {
        file: Option<String>,
        lines: Vec<String>,
    },
    /// `old` may start and end anywhere in a line.
    Text {
        file: String,
        old: String,
        new: String,
    },
    /// All of a file, written from its masked text.
    Whole {
        file: String,
        text: String,
    },
}

/// A model's request for more of the project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ask {
    /// A definition by its name, or a file, or `file:first-last`.
    Show(String),
    Find(String),
    Eval {
        file: String,
        line: u32,
        expression: String,
    },
}

impl Reply {
    /// An error is a clause for the model: what is wrong with its reply.
    pub fn read(text: &str) -> Result<Reply, String> {
        if text.len() > MAX_BYTES {
            return Err("it is far too long".to_owned());
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut reply = Reader::default().read(&text.lines().collect::<Vec<_>>())?;
        let is_exact = |change: &Change| matches!(change, Change::Replace { .. });
        // Beside real edits or requests, loose code is an illustration.
        if !reply.asks.is_empty()
            || reply.no_fix.is_some()
            || reply.fixes.iter().flat_map(|fix| &fix.changes).any(is_exact)
        {
            for fix in &mut reply.fixes {
                fix.changes.retain(is_exact);
            }
        } else if reply == Reply::default() {
            let changes = vec![Change::Code { file: None, lines: text.lines().map(str::to_owned).collect() }];
            reply.fixes.push(Fix { changes, ..Fix::default() });
        }
        reply.fixes.retain(|fix| !fix.changes.is_empty());
        reply.fixes.truncate(MAX_FIXES);
        reply.asks.dedup();
        Ok(reply)
    }
}

#[derive(Default)]
struct Reader {
    reply: Reply,
    /// The file that was named last.
    file: Option<String>,
}

impl Reader {
    fn read(mut self, lines: &[&str]) -> Result<Reply, String> {
        let mut rest = lines;
        while let Some((&line, after)) = rest.split_first() {
            rest = if blocks::opens(line) {
                self.block(rest, false)?
            } else if is_fence(line) {
                self.fence(line, after)?
            } else if blocks::closes(line) {
                return Err("a block ends that has no `<<<<<<< SEARCH` line".to_owned());
            } else {
                self.prose(line);
                after
            };
        }
        Ok(self.reply)
    }

    fn block<'a>(&mut self, lines: &'a [&'a str], is_fenced: bool) -> Result<&'a [&'a str], String> {
        let block = blocks::read(lines, is_fenced)?;
        self.file = block.file.or(self.file.take());
        self.push(Change::Replace { file: self.file.clone(), old: block.old, new: block.new });
        Ok(&lines[block.used..])
    }

    /// Reads a fenced piece, and returns the lines after it.
    fn fence<'a>(&mut self, opening: &str, mut lines: &'a [&'a str]) -> Result<&'a [&'a str], String> {
        let info = opening.trim().trim_start_matches(['`', '~']);
        let mut words = info.split([' ', ':', '=']).filter_map(file_named);
        self.file = words.next_back().or(self.file.take());
        let end = lines.iter().position(|line| is_fence(line));
        let inside = &lines[..end.unwrap_or(lines.len())];
        if inside.iter().any(|line| blocks::opens(line) || label(line).is_some()) {
            while let Some((&line, after)) = lines.split_first().filter(|(line, _)| !is_fence(line)) {
                lines = if blocks::opens(line) {
                    self.block(lines, true)?
                } else {
                    self.prose(line);
                    after
                };
            }
            return Ok(lines.get(1..).unwrap_or_default());
        }
        let Some(end) = end else {
            let is_stray = inside.iter().all(|line| line.trim().is_empty());
            return if is_stray { Ok(&[]) } else { Err("a code block has no end".to_owned()) };
        };
        let named = inside.first().and_then(|line| file_named(line));
        let code = inside[usize::from(named.is_some())..].iter().map(|&line| line.to_owned()).collect();
        self.push(Change::Code { file: named.or(self.file.clone()), lines: code });
        Ok(&lines[end + 1..])
    }

    fn prose(&mut self, line: &str) {
        let Some((label, text)) = label(line) else {
            self.file = file_named(line).or(self.file.take());
            return;
        };
        let reply = &mut self.reply;
        match label {
            "CAUSE" => reply.causes.push(Cause::read(text)),
            "NO FIX" => reply.no_fix = Some(text.to_owned()),
            "FIX" => {
                let title = if text.is_empty() { None } else { Some(text.to_owned()) };
                reply.fixes.push(Fix { title, cause: reply.causes.len().checked_sub(1), changes: Vec::new() });
            }
            _ => reply.asks.extend(Ask::read(label, text)),
        }
    }

    fn push(&mut self, change: Change) {
        let cause = self.reply.causes.len().checked_sub(1);
        let fixes = &mut self.reply.fixes;
        match fixes.last_mut() {
            Some(fix) => fix.changes.push(change),
            None => fixes.push(Fix { title: None, cause, changes: vec![change] }),
        }
    }
}

impl Cause {
    /// `file:line text`, or the text alone.
    pub fn read(text: &str) -> Cause {
        match placed(text) {
            Some((file, line, rest)) => Cause { place: Some((file, line)), text: rest.to_owned() },
            None => Cause { place: None, text: text.to_owned() },
        }
    }
}

impl Ask {
    fn read(label: &str, text: &str) -> Option<Ask> {
        let bare = |text: &str| Some(unquoted(text).to_owned()).filter(|text| !text.is_empty());
        match label {
            "SHOW" => bare(text).map(Ask::Show),
            "FIND" => bare(text).map(Ask::Find),
            "EVAL" => {
                let (file, line, rest) = placed(unquoted(text))?;
                Some(Ask::Eval { file, line, expression: bare(rest)? })
            }
            _ => None,
        }
    }
}

/// `NAME: text`, also as a heading, an item or in bold.
fn label(line: &str) -> Option<(&str, &str)> {
    let labelled = regex!(
        r"^[ #*>0-9.-]*(CAUSE|FIX|NO FIX|SHOW|FIND|EVAL|FAILS WITH|QUOTE|QUESTION)(?: ?[0-9])?(?:\*\*)?:(?:\*\*)?(.*)$"
    );
    let (_, [name, text]) = labelled.captures(line)?.extract();
    Some((name, text.trim()))
}

/// `file:line rest`.
fn placed(text: &str) -> Option<(String, u32, &str)> {
    let place = regex!(r"^`?([^`:]+\.[A-Za-z]+):([0-9]+)(?:-[0-9]+)?`?(?: ?[:,] | [-\u{2013}\u{2014}] | |$)(.*)$");
    let (_, [file, line, rest]) = place.captures(text)?.extract();
    Some((file.to_owned(), line.parse().ok()?, rest.trim()))
}

fn unquoted(text: &str) -> &str {
    let inside = text.trim().strip_prefix('`').and_then(|text| text.strip_suffix('`'));
    inside.filter(|inside| !inside.contains('`')).unwrap_or(text).trim()
}

fn is_fence(line: &str) -> bool {
    regex!(r"^[ \t]*(?:`{3,}[^`]*|~~~[a-z]*[ \t]*)$").is_match(line)
}

/// The file that a line names, if it says nothing else.
fn file_named(line: &str) -> Option<String> {
    let named = regex!(
        r#"^[ \t#*>-]*(?:// )?(?:(?i-u:file(?:name)?|path|in)(?:\*\*)?:?(?:\*\*)? +)?[`"'*]*([^`"'*<>|=,;:]+\.[A-Za-z][A-Za-z0-9]{0,9})(?::[0-9-]+)?[`"'*:]*[ \t]*$"#
    );
    let file = named.captures(line)?.get(1)?.as_str();
    // A sentence may end in a file's name, and code in an attribute.
    let is_source = redgreen_core::RelPath::new(file.rsplit(['/', '\\']).next()?)
        .is_ok_and(|name| redgreen_syntax::Language::of(&name).is_some());
    let is_data =
        regex!(r"\.(?:json|toml|ya?ml|cfg|ini|txt|xml|md|html|css|sql|gradle|kts|properties)$").is_match(file);
    let is_file = (is_source || is_data || file.contains('/')) && file.split(' ').count() <= 3;
    if is_file { Some(file.to_owned()) } else { None }
}
