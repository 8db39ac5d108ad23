//! The node kinds and child roles that all languages share.

/// What a node is. A grammar's kind that no table lists is `Other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A keyword, operator or punctuation mark.
    Token,
    Comment,
    Other,

    Module,
    Block,
    Class,
    /// Also a method, a constructor or a lambda.
    Function,
    /// Decorators with their definition, or `export` or a label with its statement.
    Wrapper,
    Decorator,
    Modifiers,
    Parameters,
    Parameter,
    Type,
    /// A target that takes a value apart.
    Pattern,
    /// `value as name`.
    Alias,

    ExpressionStatement,
    Declaration,
    Declarator,
    Return,
    Raise,
    Assert,
    Break,
    Continue,
    Import,
    /// Any other statement without a body.
    Simple,
    If,
    Elif,
    Else,
    While,
    For,
    ForEach,
    Try,
    Catch,
    Finally,
    With,
    Switch,
    Case,

    /// A variable, function or class, where it is used or bound.
    Name,
    /// The name after a dot, of a keyword argument or of an object's key.
    Property,
    /// `{ name }`, which is both a key and a variable.
    Shorthand,
    This,
    Member,
    Call,
    New,
    Arguments,
    Keyword,
    Index,
    Slice,
    /// Arithmetic, comparison and logic.
    Binary,
    Unary,
    /// `i++`.
    Update,
    /// Plain or augmented.
    Assign,
    Ternary,
    Await,
    Yield,
    Paren,
    Cast,
    Number,
    String,
    /// A run of a string's own characters.
    Characters,
    Interpolation,
    Regex,
    Boolean,
    Null,
    List,
    Tuple,
    Set,
    Dict,
    Pair,
    Spread,
    Comprehension,
    ForClause,
    IfClause,
}

impl Kind {
    pub fn is_loop(self) -> bool {
        matches!(self, Kind::While | Kind::For | Kind::ForEach)
    }

    /// Whether the statement after it is never reached from it.
    pub fn is_jump(self) -> bool {
        matches!(self, Kind::Return | Kind::Raise | Kind::Break | Kind::Continue)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Kind::Number | Kind::String | Kind::Regex | Kind::Boolean | Kind::Null)
    }

    pub fn is_collection(self) -> bool {
        matches!(self, Kind::List | Kind::Tuple | Kind::Set | Kind::Dict)
    }

    pub fn is_expression(self) -> bool {
        use Kind::*;
        self.is_literal()
            || self.is_collection()
            || matches!(self, Name | This | Member | Call | New | Index | Binary | Unary | Ternary)
            || matches!(self, Await | Paren | Cast | Comprehension)
    }
}

/// What a node is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    None,
    Name,
    Alias,
    Parameters,
    Type,
    Body,
    Condition,
    Then,
    Else,
    Init,
    Step,
    Left,
    Operator,
    Right,
    Operand,
    Object,
    Property,
    Index,
    Callee,
    Arguments,
    Key,
    Value,
}

impl Role {
    /// The meaning that tree-sitter grammars customarily give a field's name.
    pub(crate) fn of_field(field: &str) -> Role {
        match field {
            "name" | "pattern" => Role::Name,
            "alias" => Role::Alias,
            "parameters" | "parameter" => Role::Parameters,
            "type" | "return_type" => Role::Type,
            "body" => Role::Body,
            "condition" => Role::Condition,
            "consequence" => Role::Then,
            "alternative" => Role::Else,
            "init" | "initializer" => Role::Init,
            "update" | "increment" => Role::Step,
            "left" => Role::Left,
            "operator" | "operators" => Role::Operator,
            "right" => Role::Right,
            "argument" | "operand" => Role::Operand,
            "object" | "array" => Role::Object,
            "property" | "attribute" | "field" => Role::Property,
            "index" | "subscript" => Role::Index,
            "function" | "constructor" => Role::Callee,
            "arguments" => Role::Arguments,
            "key" => Role::Key,
            "value" => Role::Value,
            _ => Role::None,
        }
    }
}
