//! Turns a tree-sitter tree into a flat list of language-neutral nodes, in document order.
//!
//! Invariant: nothing here recurses, and no node lies deeper than [`MAX_DEPTH`], so other code may.

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use crate::{Kind, Language, Role};

const MAX_DEPTH: usize = 160;
/// The Python scanner saves its stack of indents in a buffer of fixed size, and aborts when that overflows.
const MAX_INDENTS: usize = 300;

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub kind: Kind,
    pub role: Role,
    pub start: u32,
    pub end: u32,
    pub parent: u32,
    /// The index after its last descendant.
    pub after: u32,
}

/// A node whose children are being read.
struct Open {
    slot: usize,
    grammar_id: u16,
    parts: usize,
    /// The member that is made up for `receiver.method`, in a grammar whose calls hold both directly.
    member: Option<usize>,
}

/// The nodes, and the offset of the first syntax error.
pub(crate) fn lower(language: &Language, text: &str) -> Option<(Vec<Slot>, Option<usize>)> {
    u32::try_from(text.len()).ok()?;
    let (input, grammar) = (parser_input(text), (language.parser)());
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&grammar).ok()?;
    let tree = parser.parse(&input, None)?;
    let table = TABLES[language.index()].get_or_init(|| Table::new(language, &grammar));

    let (mut slots, mut open) = (Vec::<Slot>::with_capacity(text.len() / 6), Vec::<Open>::new());
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
        let mut kind = if node.is_named() { table.kind(node.kind_id()) } else { Kind::Token };
        let (mut role, mut parent) = (Role::None, 0);
        if let Some(above) = open.last_mut() {
            role = table.role(above, cursor.field_name(), kind);
            above.parts += usize::from(!matches!(kind, Kind::Token | Kind::Comment));
            if role == Role::Object && slots[above.slot].kind == Kind::Call {
                above.member = Some(slots.len());
                slots.push(Slot {
                    kind: Kind::Member,
                    role: Role::Callee,
                    start,
                    end,
                    parent: above.slot as u32,
                    after: 0,
                });
            }
            parent = above.member.unwrap_or(above.slot) as u32;
            if let Some(member) = above.member {
                (slots[member].end, slots[member].after) = (end, slots.len() as u32 + 1);
                if role == Role::Callee {
                    (role, above.member) = (Role::Property, None);
                }
            }
        }
        let is_key = role == Role::Key && slots[parent as usize].kind != Kind::Pair;
        if kind == Kind::Name && (role == Role::Property || is_key) {
            kind = Kind::Property;
        }
        let too_deep = open.len() >= MAX_DEPTH && node.child_count() > 0;
        kind = if too_deep { Kind::Other } else { kind };
        slots.push(Slot { kind, role, start, end, parent, after: slots.len() as u32 + 1 });

        if !too_deep && !matches!(kind, Kind::Token | Kind::Characters) && cursor.goto_first_child() {
            open.push(Open { slot: slots.len() - 1, grammar_id: node.kind_id(), parts: 0, member: None });
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(done) = open.pop() else {
                let cut = (input.len() < text.len()).then_some(input.len());
                return Some((slots, first_error(tree.root_node()).or(cut)));
            };
            for slot in done.member.into_iter().chain([done.slot]) {
                slots[slot].after = slots.len() as u32;
            }
            cursor.goto_parent();
        }
    }
}

/// The same offsets as `text`, with line ends that the grammars know, and cut short before absurd indentation.
fn parser_input(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for (at, _) in text.match_indices('\r').filter(|(at, _)| !text[*at..].starts_with("\r\n")) {
        bytes[at] = b'\n';
    }
    let mut indents = HashSet::new();
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take_while(|line| {
        indents.insert(&line[..line.len() - line.trim_ascii_start().len()]);
        indents.len() <= MAX_INDENTS
    });
    let length = lines.map(<[u8]>::len).sum();
    bytes.truncate(length);
    bytes
}

fn first_error(mut node: tree_sitter::Node) -> Option<usize> {
    if !node.has_error() {
        return None;
    }
    while !node.is_error()
        && let Some(child) = node.children(&mut node.walk()).find(|child| child.has_error())
    {
        node = child;
    }
    Some(node.start_byte())
}

static TABLES: LazyLock<Vec<OnceLock<Table>>> =
    LazyLock::new(|| Language::all().iter().map(|_| OnceLock::new()).collect());

/// A language's table, indexed by the grammar's numbers.
struct Table {
    kinds: Vec<Kind>,
    fields: Vec<Vec<(&'static str, Role)>>,
    positions: Vec<&'static [Role]>,
}

impl Table {
    fn new(language: &Language, grammar: &tree_sitter::Language) -> Table {
        let table = language.grammar;
        let kinds: HashMap<&str, Kind> =
            table.kinds.iter().flat_map(|&(kind, names)| names.split(' ').map(move |name| (name, kind))).collect();
        let names = (0..grammar.node_kind_count()).map(|id| grammar.node_kind_for_id(id as u16).unwrap_or_default());
        let fields = |name| table.fields.iter().filter(|row| row.0 == name).map(|row| (row.1, row.2)).collect();
        let positions = |name| table.positions.iter().find(|row| row.0 == name).map_or(&[][..], |row| row.1);
        Table {
            kinds: names.clone().map(|name| kinds.get(name).copied().unwrap_or(Kind::Other)).collect(),
            fields: names.clone().map(fields).collect(),
            positions: names.map(positions).collect(),
        }
    }

    fn kind(&self, id: u16) -> Kind {
        self.kinds.get(usize::from(id)).copied().unwrap_or(Kind::Other)
    }

    fn role(&self, parent: &Open, field: Option<&str>, kind: Kind) -> Role {
        let id = usize::from(parent.grammar_id);
        let role = match field {
            Some(field) => {
                let special = self.fields.get(id).and_then(|rows| rows.iter().find(|row| row.0 == field));
                special.map_or_else(|| Role::of_field(field), |row| row.1)
            }
            None => self.positions.get(id).and_then(|roles| roles.get(parent.parts)).copied().unwrap_or(Role::None),
        };
        if matches!(kind, Kind::Token | Kind::Comment) && role != Role::Operator { Role::None } else { role }
    }
}
