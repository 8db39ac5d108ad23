//! Small programs in which one function is broken among random innocent edits.

use std::collections::BTreeMap;

use fastrand::Rng;

/// The function that is broken, and the inputs that it is tested with.
pub const TARGET: &str = "price";
pub const INPUTS: [i64; 3] = [1, 4, 9];

pub type Files = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Case {
    /// The file that holds the target.
    pub file: String,
    pub committed: Files,
    /// With the innocent edits and the slip, and with the innocent edits alone.
    pub broken: Files,
    pub mended: Files,
    /// The slip has removed or moved a line, which then has more than one right place among the new ones.
    is_loose: bool,
}

impl Case {
    /// `extension` is `py`, `js`, `ts` or `java`.
    pub fn new(seed: u64, extension: &str) -> Case {
        let mut rng = Rng::with_seed(seed);
        let mut program = Program::default();
        for name in ["first", TARGET, "last"].into_iter().skip(rng.usize(..2)).take(rng.usize(2..4)) {
            let function = Function::new(name, &mut rng);
            program.functions.push(function);
        }
        let file = if extension == "java" { "src/main/java/Shop.java".to_owned() } else { format!("shop.{extension}") };
        let mut committed = Files::from([("notes.txt".to_owned(), "one\n".to_owned())]);
        let mut others = committed.clone();
        committed.insert(file.clone(), program.write(extension, Version::Mended));

        let is_loose = program.target().slip(&mut rng);
        for number in 0..rng.usize(3..10) {
            program.edit(number, &mut rng, &mut others);
        }
        let [broken, mended] = [Version::Broken, Version::Mended].map(|version| {
            let mut files = others.clone();
            files.insert(file.clone(), program.write(extension, version));
            files
        });
        Case { file, committed, broken, mended, is_loose }
    }

    /// What the target gives for each of the inputs when it is right.
    pub fn expected(&self) -> Vec<i64> {
        results(&self.committed[&self.file]).expect("the committed program runs")
    }

    /// Whether these files have the slip taken back, and every innocent edit byte for byte.
    pub fn is_mended(&self, files: &Files) -> bool {
        let lines = |files: &Files| {
            let mut lines: Vec<String> = files[&self.file].split_inclusive('\n').map(str::to_owned).collect();
            let kept: Vec<String> = lines.iter().filter(|line| !is_update(line)).cloned().collect();
            lines.sort();
            (lines, kept)
        };
        let others_match = files.keys().eq(self.mended.keys())
            && files.iter().all(|(name, text)| *name == self.file || *text == self.mended[name]);
        if self.is_loose { others_match && lines(files) == lines(&self.mended) } else { *files == self.mended }
    }
}

/// Whether a line is of the form `a = a + 1`.
fn is_update(line: &str) -> bool {
    matches!(line.split_whitespace().collect::<Vec<_>>()[..], [left, "=", right, ..] if left == right)
}

/// Runs the target as the real language would. `None` if that ends in an error.
pub fn results(text: &str) -> Option<Vec<i64>> {
    let code = |line: &str| line.split(['#', '/']).next().unwrap_or_default().trim_end().to_owned();
    let lines: Vec<String> = text.lines().map(code).filter(|line| !line.is_empty()).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let header = lines.iter().rposition(|line| line.contains(&format!(" {TARGET}(")))?;
    let body: Vec<&String> = lines[header + 1..].iter().take_while(|it| indent(it) > indent(&lines[header])).collect();
    let run = |input: i64| {
        let mut variables = BTreeMap::from([("n", input)]);
        let mut skipped_below = None;
        for line in &body {
            skipped_below = skipped_below.filter(|depth| indent(line) > *depth);
            let words = line.split([' ', ';', '(', ')', ':', '{', '}']);
            let words: Vec<&str> = words.filter(|word| !["", "let", "int", "number"].contains(word)).collect();
            let value = |word: &str| word.parse().ok().or_else(|| variables.get(word).copied());
            match words[..] {
                [] => {}
                [_, "=", _, _, _] | ["return", _] if skipped_below.is_some() => {}
                ["if", left, ">", right] => {
                    skipped_below = skipped_below.or((value(left)? <= value(right)?).then(|| indent(line)));
                }
                ["return", result] => return value(result),
                [name, "=", left, "+", right] => _ = variables.insert(name, value(left)? + value(right)?),
                [name, "=", left, "-", right] => _ = variables.insert(name, value(left)? - value(right)?),
                [name, "=", left, "*", right] => _ = variables.insert(name, value(left)? * value(right)?),
                _ => return None,
            }
        }
        None
    };
    INPUTS.into_iter().map(run).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Broken,
    Mended,
}

#[derive(Clone)]
enum Code {
    /// In each, `A` and `B` stand for the function's two variables.
    Declare(String),
    Statement(String),
    If(String),
    End,
    Nothing,
}

/// What a line holds in each version; `None` where it is not there.
#[derive(Clone)]
struct Line {
    broken: Option<Code>,
    mended: Option<Code>,
    comment: Option<String>,
}

impl Line {
    fn of(code: Code) -> Line {
        Line { broken: Some(code.clone()), mended: Some(code), comment: None }
    }
}

struct Function {
    name: String,
    variables: [String; 2],
    lines: Vec<Line>,
    comment: Option<String>,
}

impl Function {
    fn new(name: &str, rng: &mut Rng) -> Function {
        let lines = [
            Code::Declare(format!("A = n + {}", rng.u8(2..20))),
            Code::Declare(format!("B = A * {}", rng.u8(2..6))),
            Code::Statement(format!("B = B + {}", rng.u8(20..40))),
            Code::Statement(format!("B = B * {}", rng.u8(6..10))),
            Code::Statement("return B".to_owned()),
        ];
        let variables = ["base".to_owned(), "total".to_owned()];
        Function { name: name.to_owned(), variables, lines: lines.map(Line::of).into(), comment: None }
    }

    /// Returns whether a line is removed or moved.
    fn slip(&mut self, rng: &mut Rng) -> bool {
        let statement = |text: &str| Some(Code::Statement(text.to_owned()));
        let only_broken = |code| Line { broken: code, mended: None, comment: None };
        let kind = rng.u8(..8);
        match kind {
            0 => self.lines[0].broken = Some(Code::Declare("A = n - 77".to_owned())),
            1 => self.lines[1].broken = Some(Code::Declare("B = n * n".to_owned())),
            2 => self.lines[rng.usize(2..4)].broken = statement("B = A - 61"),
            3 => self.lines[4].broken = statement("return A"),
            4 => self.lines.insert(rng.usize(2..5), only_broken(statement("B = B - 53"))),
            5 => {
                self.lines.insert(4, only_broken(Some(Code::End)));
                self.lines.insert(rng.usize(2..4), only_broken(Some(Code::If("n > 5".to_owned()))));
            }
            6 => self.lines[rng.usize(2..4)].broken = None,
            _ => {
                let moved = self.lines[2].broken.take();
                self.lines.insert(4, only_broken(moved));
            }
        }
        kind >= 6
    }

    /// Any place before the `return`.
    fn insert(&mut self, line: Line, rng: &mut Rng) {
        let is_return = |line: &Line| matches!(&line.mended, Some(Code::Statement(text)) if text.starts_with("return"));
        let last = self.lines.iter().position(is_return).unwrap_or(0);
        self.lines.insert(rng.usize(..=last), line);
    }

    fn write(&self, extension: &str, version: Version) -> Vec<String> {
        let is_python = extension == "py";
        let (mark, end) = if is_python { ("#", "") } else { ("//", ";") };
        let (header, declare) = match extension {
            "py" => (format!("def {}(n):", self.name), ""),
            "js" => (format!("export function {}(n) {{", self.name), "let "),
            "ts" => (format!("export function {}(n: number): number {{", self.name), "let "),
            _ => (format!("static int {}(int n) {{", self.name), "int "),
        };
        let mut lines: Vec<String> = self.comment.iter().map(|comment| format!("{mark} {comment}")).collect();
        lines.push(header);
        let mut depth = 1;
        for line in &self.lines {
            let Some(code) = (if version == Version::Broken { &line.broken } else { &line.mended }) else { continue };
            depth -= usize::from(matches!(code, Code::End));
            let text = match code {
                Code::Declare(text) => format!("{declare}{text}{end}"),
                Code::Statement(text) => format!("{text}{end}"),
                Code::If(condition) if is_python => format!("if {condition}:"),
                Code::If(condition) => format!("if ({condition}) {{"),
                Code::End if is_python => continue,
                Code::End => "}".to_owned(),
                Code::Nothing => String::new(),
            };
            let text = text.replace('A', &self.variables[0]).replace('B', &self.variables[1]);
            let comment = line.comment.as_ref().map(|comment| format!("  {mark} {comment}")).unwrap_or_default();
            lines.push(format!("{}{}", "    ".repeat(depth), (text + &comment).trim_start()));
            depth += usize::from(matches!(code, Code::If(_)));
        }
        lines.extend((!is_python).then(|| "}".to_owned()));
        lines
    }
}

#[derive(Default)]
struct Program {
    functions: Vec<Function>,
    has_import: bool,
    has_crlf: bool,
    lacks_last_line_end: bool,
}

impl Program {
    fn target(&mut self) -> &mut Function {
        self.functions.iter_mut().find(|function| function.name == TARGET).expect("the target is never removed")
    }

    /// Makes one innocent edit. `number` keeps its names apart from those of the others.
    fn edit(&mut self, number: usize, rng: &mut Rng, other_files: &mut Files) {
        let any = rng.usize(..self.functions.len());
        let comment = Some(format!("note {number}"));
        match rng.u8(..14) {
            0 | 1 => {
                let target = self.functions.iter().position(|function| function.name == TARGET).unwrap_or(0);
                self.functions.insert(target + rng.usize(..2), Function::new(&format!("extra{number}"), rng));
            }
            2 => self.functions[any].comment = comment,
            3 => self.target().insert(Line { comment, ..Line::of(Code::Nothing) }, rng),
            4 => {
                let stays = |line: &&mut Line| line.broken.is_some() && line.mended.is_some();
                let mut lines: Vec<&mut Line> = self.target().lines.iter_mut().filter(stays).collect();
                let chosen = rng.usize(..lines.len());
                lines[chosen].comment = comment;
            }
            5 => self.target().variables[rng.usize(..2)] = format!("amount{number}"),
            6 => rng.shuffle(&mut self.functions),
            7 | 8 => self.target().insert(Line::of(Code::Declare(format!("spare{number} = n * {number}"))), rng),
            9 if self.functions[any].name != TARGET => {
                self.functions[any].lines[2] = Line::of(Code::Statement(format!("B = B - {number}")));
            }
            9 => self.has_import = true,
            10 => self.has_crlf = true,
            11 => self.lacks_last_line_end = true,
            12 => _ = other_files.insert("notes.txt".to_owned(), format!("one\ntwo {number}\n")),
            _ => _ = other_files.insert(format!("plan{number}.json"), "{\"done\": false}\n".to_owned()),
        }
    }

    fn write(&self, extension: &str, version: Version) -> String {
        let mut blocks: Vec<Vec<String>> = self.functions.iter().map(|it| it.write(extension, version)).collect();
        if extension == "java" {
            blocks.iter_mut().flatten().for_each(|line| line.insert_str(0, "    "));
        }
        let mut text = blocks.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n");
        if extension == "java" {
            text = format!("class Shop {{\n{text}}}\n");
        }
        if self.has_import {
            let import = match extension {
                "py" => "import os",
                "java" => "import java.util.List;",
                _ => "import os from 'node:os';",
            };
            text = format!("{import}\n\n{text}");
        }
        text.truncate(text.len() - usize::from(self.lacks_last_line_end));
        if self.has_crlf { text.replace('\n', "\r\n") } else { text }
    }
}
