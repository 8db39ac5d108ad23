//! The values that could stand for a missing one: `0`, `""`, `[]`, `None` and their like.

use redgreen_syntax::{Kind, Node, Sort};

use super::Site;
use super::types::Type;
use crate::expr::Expr;

// The weight of each value.
const OF_THE_TYPE: f64 = 1.0;
const ZERO_FOR_ANY_NUMBER: f64 = 0.4;
const COMMON_FOR_UNKNOWN: f64 = 0.2;
const RARE_FOR_UNKNOWN: f64 = 0.1;
const NULL: f64 = 0.6;
const NULL_BESIDE_ONE_OF_THE_TYPE: f64 = 0.25;

impl<'a> Site<'a> {
    /// Those of this type, or of the type that the use of the missing value at `place` suggests. None is null.
    pub fn empty_values(&self, ty: Type<'a>, place: Option<Node<'a>>) -> Vec<(Expr, f64)> {
        let user = place.and_then(Node::parent);
        let is_iterated = user.is_some_and(|up| matches!(up.kind(), Kind::ForEach | Kind::ForClause | Kind::Spread));
        let mut all = Vec::new();
        for &(sort, text) in self.idioms.empties {
            let weight = match sort {
                _ if sort == ty.sort => OF_THE_TYPE,
                Sort::Integer if ty.is_number() => ZERO_FOR_ANY_NUMBER,
                Sort::List if is_iterated => OF_THE_TYPE,
                Sort::Integer | Sort::Text | Sort::List if !ty.is_known() => COMMON_FOR_UNKNOWN,
                Sort::Map | Sort::Object | Sort::Boolean if !ty.is_known() && !text.starts_with("new") => {
                    RARE_FOR_UNKNOWN
                }
                _ => continue,
            };
            // `List.of()` needs the import of its class.
            if text.split_once(".of").is_none_or(|(class, _)| self.knows(class)) {
                all.push((Expr::atom(self.layout.requote(text)), weight));
            }
        }
        all
    }

    /// The [`Site::empty_values`] of a type, and null if the type allows it.
    pub fn empty_values_or_null(&self, ty: Type<'a>) -> Vec<(Expr, f64)> {
        let mut all = self.empty_values(ty, None);
        if !(self.is_statically_typed() && ty.is_primitive()) {
            let has_own = all.iter().any(|(_, weight)| *weight == OF_THE_TYPE);
            all.push((Expr::atom(self.idioms.null), if has_own { NULL_BESIDE_ONE_OF_THE_TYPE } else { NULL }));
        }
        all
    }
}
