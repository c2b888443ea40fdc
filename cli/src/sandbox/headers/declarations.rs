//! What the headers declare for one ABI, free of libclang.

use std::collections::{BTreeMap, BTreeSet};

pub type FileId = (u64, u64, u64);

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Integer(Integer),
    /// An integer that is as wide as a pointer. Only comparing both ABIs gives one.
    Long {
        is_signed: bool,
    },
    Float,
    Double,
    Pointer {
        to: Box<Type>,
        is_const: bool,
    },
    Array {
        of: Box<Type>,
        length: Option<usize>,
    },
    Function(Box<Signature>),
    /// A key of `Declarations::records`.
    Record(String),
    /// Holds words for it, such as "a va_list".
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Integer {
    pub spelling: &'static str,
    pub bytes: usize,
    pub is_signed: bool,
    /// Going by its name alone.
    pub seems_pointer_wide: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
}

impl Signature {
    /// The result, then the parameters.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        [&self.result].into_iter().chain(&self.parameters)
    }
}

pub struct Function {
    pub symbol: String,
    /// Or why it has none that can be called.
    pub signature: Result<Signature, String>,
    /// It is static, and a header has its body.
    pub is_in_header: bool,
    /// Of all its declarations.
    pub files: Vec<FileId>,
}

/// How C++ can name a struct. `depth` counts the arrays and pointers on the way to it.
#[derive(Clone)]
pub enum Origin {
    Tag(String),
    Typedef(String),
    InsideTypedef {
        name: String,
        depth: usize,
    },
    Field {
        parent: String,
        name: String,
        depth: usize,
    },
}

/// A struct or a union.
pub struct Record {
    pub origin: Origin,
    pub is_union: bool,
    pub body: Option<Body>,
}

pub struct Body {
    pub file: Option<FileId>,
    pub size: usize,
    pub alignment: usize,
    /// Those of anonymous members are among them.
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    pub kind: Type,
    pub is_const: bool,
    pub offset: usize,
}

pub struct Macro {
    pub file: FileId,
    pub is_function_like: bool,
    /// Those after its name.
    pub tokens: Vec<String>,
}

#[derive(Default)]
pub struct Declarations {
    pub functions: BTreeMap<String, Function>,
    /// The key of one that has a name in C is that name, such as `struct tm` or `div_t`.
    pub records: BTreeMap<String, Record>,
    /// Some may have been undefined again.
    pub macros: BTreeMap<String, Macro>,
    /// The files of `--header`, apart from libc's.
    pub given_files: BTreeSet<FileId>,
    /// The keywords of C++ that are declared as names.
    pub keywords: BTreeSet<String>,
}

impl Declarations {
    pub fn body(&self, key: &str) -> Option<&Body> {
        self.records.get(key)?.body.as_ref()
    }

    /// What object-like macros turn a name into.
    pub fn renamed<'a>(&'a self, mut name: &'a str) -> &'a str {
        let mut seen = BTreeSet::new();
        while let Some(found) = self.macros.get(name).filter(|_| seen.insert(name)) {
            match &found.tokens[..] {
                [other] if !found.is_function_like => name = other,
                _ => break,
            }
        }
        name
    }
}

/// Those that C lacks, or has only as macros and typedefs.
const KEYWORDS: &str = "alignas alignof and and_eq bitand bitor bool catch char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const_cast consteval constexpr \
    constinit decltype delete dynamic_cast explicit export false friend mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast \
    requires static_assert static_cast template this thread_local throw true try typeid typename \
    using virtual wchar_t xor xor_eq";

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}
