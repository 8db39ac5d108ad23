//! Turns a tree-sitter tree into a flat list of language-neutral nodes, in document order.
//!
//! Invariant: nothing here recurses, and no node lies deeper than [`MAX_DEPTH`], so other code may.

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use tree_sitter::TreeCursor;

use crate::kind::{Kind, Role};
use crate::language::Language;

const MAX_DEPTH: usize = 160;
/// The Python scanner saves its stack of indents in a buffer of fixed size, and aborts when that overflows.
const MAX_INDENTS: usize = 300;
/// A guess, for the size of the list.
const BYTES_PER_NODE: usize = 6;

/// The data of one node. Nodes refer to each other by their index in the list.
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

pub(crate) struct Lowered {
    pub slots: Vec<Slot>,
    /// The offset of the first syntax error.
    pub error: Option<usize>,
}

/// `None` if the text cannot be parsed at all.
pub(crate) fn lower(language: &Language, text: &str) -> Option<Lowered> {
    u32::try_from(text.len()).ok()?;
    let input = parser_input(text);
    let grammar = (language.parser)();
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&grammar).ok()?;
    let tree = parser.parse(&input, None)?;

    let table = TABLES[language.index()].get_or_init(|| Table::new(language, &grammar));
    let builder = Builder { table, slots: Vec::with_capacity(text.len() / BYTES_PER_NODE), open: Vec::new() };
    let slots = builder.build(tree.walk());
    let cut_at = if input.len() < text.len() { Some(input.len()) } else { None };
    Some(Lowered { slots, error: first_error(tree.root_node()).or(cut_at) })
}

/// A node whose children are being read.
struct Open {
    slot: usize,
    grammar_id: u16,
    /// How many of its children so far are neither tokens nor comments.
    parts: usize,
    /// The member that is made up for `receiver.method`, in a grammar whose calls hold both directly.
    member: Option<usize>,
}

struct Builder<'t> {
    table: &'t Table,
    slots: Vec<Slot>,
    /// Outermost first.
    open: Vec<Open>,
}

impl Builder<'_> {
    fn build(mut self, mut cursor: TreeCursor) -> Vec<Slot> {
        loop {
            let node = cursor.node();
            let mut slot = self.slot_for(node, cursor.field_name());
            let is_too_deep = self.open.len() >= MAX_DEPTH && node.child_count() > 0;
            if is_too_deep {
                slot.kind = Kind::Other;
            }
            self.slots.push(slot);

            if !is_too_deep && !matches!(slot.kind, Kind::Token | Kind::Characters) && cursor.goto_first_child() {
                self.open.push(Open { slot: self.slots.len() - 1, grammar_id: node.kind_id(), parts: 0, member: None });
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(done) = self.open.pop() else { return self.slots };
                let after = self.slots.len() as u32;
                self.slots[done.slot].after = after;
                if let Some(member) = done.member {
                    self.slots[member].after = after;
                }
                cursor.goto_parent();
            }
        }
    }

    /// The slot of the next node, as a leaf. Adds the made-up member that it starts, or extends the one that it is in.
    fn slot_for(&mut self, node: tree_sitter::Node, field: Option<&str>) -> Slot {
        let kind = if node.is_named() { self.table.kind(node.kind_id()) } else { Kind::Token };
        let start = node.start_byte() as u32;
        let end = node.end_byte() as u32;
        let mut slot = Slot { kind, role: Role::None, start, end, parent: 0, after: 1 };
        let Some(parent) = self.open.last_mut() else { return slot };

        slot.role = self.table.role(parent, field, kind);
        slot.parent = parent.slot as u32;
        if !matches!(kind, Kind::Token | Kind::Comment) {
            parent.parts += 1;
        }
        if slot.role == Role::Object && self.slots[parent.slot].kind == Kind::Call {
            parent.member = Some(self.slots.len());
            self.slots.push(Slot { kind: Kind::Member, role: Role::Callee, ..slot });
        }
        slot.after = self.slots.len() as u32 + 1;
        if let Some(member) = parent.member {
            slot.parent = member as u32;
            self.slots[member].end = end;
            self.slots[member].after = slot.after;
            if slot.role == Role::Callee {
                slot.role = Role::Property;
                parent.member = None;
            }
        }
        let is_keyword = slot.role == Role::Key && self.slots[slot.parent as usize].kind != Kind::Pair;
        if kind == Kind::Name && (slot.role == Role::Property || is_keyword) {
            slot.kind = Kind::Property;
        }
        slot
    }
}

/// The same offsets as `text`, with line ends that the grammars know, and cut short before absurd indentation.
fn parser_input(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for (at, _) in text.match_indices('\r') {
        if !text[at..].starts_with("\r\n") {
            bytes[at] = b'\n';
        }
    }
    let mut indents = HashSet::new();
    let mut length = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        indents.insert(&line[..line.len() - line.trim_ascii_start().len()]);
        if indents.len() > MAX_INDENTS {
            break;
        }
        length += line.len();
    }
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

/// One for each language, made when it is first needed.
static TABLES: LazyLock<Vec<OnceLock<Table>>> =
    LazyLock::new(|| Language::all().iter().map(|_| OnceLock::new()).collect());

/// A language's grammar table, indexed by the parser's numbers for its kinds of node.
struct Table {
    kinds: Vec<Kind>,
    fields: Vec<Vec<(&'static str, Role)>>,
    positions: Vec<&'static [Role]>,
}

impl Table {
    fn new(language: &Language, parser: &tree_sitter::Language) -> Table {
        let grammar = language.grammar;
        let mut kinds = HashMap::new();
        for &(kind, names) in grammar.kinds {
            kinds.extend(names.split(' ').map(|name| (name, kind)));
        }
        let mut table = Table { kinds: Vec::new(), fields: Vec::new(), positions: Vec::new() };
        for id in 0..parser.node_kind_count() {
            let name = parser.node_kind_for_id(id as u16).unwrap_or_default();
            let fields = grammar.fields.iter().filter(|(parent, ..)| *parent == name);
            let positions = grammar.positions.iter().find(|(parent, _)| *parent == name);
            table.kinds.push(kinds.get(name).copied().unwrap_or(Kind::Other));
            table.fields.push(fields.map(|&(_, field, role)| (field, role)).collect());
            table.positions.push(positions.map(|&(_, roles)| roles).unwrap_or_default());
        }
        table
    }

    fn kind(&self, id: u16) -> Kind {
        self.kinds.get(usize::from(id)).copied().unwrap_or(Kind::Other)
    }

    /// The role of the next child of `parent`.
    fn role(&self, parent: &Open, field: Option<&str>, kind: Kind) -> Role {
        let id = usize::from(parent.grammar_id);
        let role = match field {
            Some(field) => {
                let special = self.fields.get(id).and_then(|rows| rows.iter().find(|(name, _)| *name == field));
                special.map_or_else(|| Role::of_field(field), |&(_, role)| role)
            }
            None => self.positions.get(id).and_then(|roles| roles.get(parent.parts)).copied().unwrap_or(Role::None),
        };
        if matches!(kind, Kind::Token | Kind::Comment) && role != Role::Operator { Role::None } else { role }
    }
}
