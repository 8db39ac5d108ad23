//! What the code around a value says about the name that belongs in its place.

use redgreen_syntax::{Kind, Node, Role, Symptom};

use crate::expr::{is_comparison, is_logic};
use crate::site::Site;
use crate::spelling::Spelling;
use crate::usage::last_name_text;

/// How well a name suits a purpose that has all its words and more.
const CONTAINED_IN_PURPOSE: f64 = 0.9;
/// How much is added to the weight of a name that is spelt as its purpose is.
const PURPOSE_GAIN: f64 = 8.0;
const MOST_SIBLINGS: usize = 20;

/// The names that suggest what belongs at a place.
pub struct Hints {
    own: Spelling,
    /// Of the parameter, key, variable or function that receives the value.
    purposes: Vec<Spelling>,
}

impl Hints {
    pub fn at<'a>(site: &Site<'a>, node: Node<'a>) -> Hints {
        Hints {
            own: Spelling::of(last_name_text(node)),
            purposes: purposes(site, node).into_iter().map(Spelling::of).collect(),
        }
    }

    /// How much likelier than any other this name is here.
    pub fn affinity(&self, name: &Spelling) -> f64 {
        name.affinity(&self.own) * self.purpose_factor(name) / self.purpose_factor(&self.own)
    }

    fn purpose_factor(&self, name: &Spelling) -> f64 {
        let mut best: f64 = 0.0;
        for purpose in &self.purposes {
            best = best.max(name.likeness(purpose)).max(CONTAINED_IN_PURPOSE * name.share_in(purpose));
        }
        1.0 + PURPOSE_GAIN * best.powi(3)
    }
}

fn purposes<'a>(site: &Site<'a>, node: Node<'a>) -> Vec<&'a str> {
    // An alternative or a branch serves the purpose of the whole.
    let passes_on =
        |up: &Node| matches!(up.kind(), Kind::Paren | Kind::Ternary) || matches!(up.op(), "or" | "||" | "??");
    let whole = node.ancestors().take_while(passes_on).last().unwrap_or(node);
    let parent = whole.parent().unwrap_or(whole);
    match parent.kind() {
        Kind::Keyword | Kind::Pair => {
            parent.child(Role::Key).map(|key| key.string_value().unwrap_or(key.text())).into_iter().collect()
        }
        Kind::Assign | Kind::Declarator => {
            parent.parts().filter(|part| *part != whole).filter_map(Node::last_name).map(Node::text).collect()
        }
        Kind::Return => site.function.and_then(Node::name).into_iter().collect(),
        Kind::Arguments => {
            let place = parent.parts().position(|part| part == whole).unwrap_or(0);
            let signatures = parent.parent().map(|call| site.signatures(call)).unwrap_or_default();
            signatures.iter().filter_map(|signature| Some(signature.parameters.get(place)?.name)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the name is declared nowhere, and an error says so.
pub fn is_undefined(site: &Site, name: Node) -> bool {
    site.failure.blames(Symptom::Name, name.text()) && name.declaration().is_none()
}

/// Whether another operand, argument or element beside a value has this text.
pub fn has_sibling(node: Node, text: &str) -> bool {
    let Some(parent) = node.parent() else { return false };
    if matches!(parent.kind(), Kind::Member | Kind::Index) || parent.op() == "*" {
        return false;
    }
    parent.parts().take(MOST_SIBLINGS).any(|other| other != node && other.text() == text)
}

/// Whether the new text would make something like `a == a`, `a - a` or `a = a`.
pub fn is_trivial(node: Node, new: &str) -> bool {
    let operator = node.parent().map_or("", Node::op);
    let cancels = matches!(operator, "=" | "-" | "/" | "//" | "%" | "-=" | "^" | "??");
    (cancels || is_comparison(operator) || is_logic(operator)) && has_sibling(node, new)
}
