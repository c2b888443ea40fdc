//! How C++ spells the library's names and types.

use super::list;
use crate::sandbox::headers::{is_keyword, Headers, Origin, Signature, Type};

pub fn identifier(name: &str) -> String {
    match is_keyword(name) {
        true => format!("{name}_"),
        false => name.to_owned(),
    }
}

/// A struct's key as part of an identifier.
pub fn mangled(key: &str) -> String {
    key.replace(' ', "_")
        .replace('.', "_dot_")
        .replace("[0]", "_element")
}

#[derive(Clone, Copy)]
pub struct Names<'a>(pub &'a Headers);

impl Names<'_> {
    /// What the host needs if the headers show a struct only to the guest.
    pub fn forward_declaration(self, key: &str) -> Option<String> {
        let is_hidden = !self.0.host.records.contains_key(key);
        is_hidden.then(|| format!("{} {};", self.keyword(key), self.own_name(key)))
    }

    /// The keyword and the `::` keep a function or a field of the same name from hiding it.
    pub fn record(self, key: &str) -> String {
        let inside = |value: String, depth: usize| {
            format!(
                "moat::detail::bare<decltype({value}{})>",
                "[0]".repeat(depth)
            )
        };
        match self.0.host.records.get(key).map(|record| &record.origin) {
            Some(Origin::Typedef(name)) => format!("::{name}"),
            Some(Origin::InsideTypedef { name, depth }) => {
                inside(format!("std::declval<::{name} &>()"), *depth)
            }
            Some(Origin::Field {
                parent,
                name,
                depth,
            }) => {
                let (parent, name) = (self.record(parent), identifier(name));
                inside(format!("std::declval<{parent} &>().{name}"), *depth)
            }
            Some(Origin::Tag(_)) | None => {
                format!("{} ::{}", self.keyword(key), self.own_name(key))
            }
        }
    }

    fn keyword(self, key: &str) -> &'static str {
        match self.0.native.records[key].is_union {
            true => "union",
            false => "struct",
        }
    }

    fn own_name(self, key: &str) -> String {
        match &self.0.native.records[key].origin {
            Origin::Tag(name) | Origin::Typedef(name) => identifier(name),
            _ => format!("moat_{}", mangled(key)),
        }
    }

    pub fn spell(self, kind: &Type, is_const: bool) -> String {
        self.declare(kind, is_const, "")
    }

    /// With pointers in the place of structs.
    pub fn signature(self, signature: &Signature) -> String {
        let through_pointer = |kind: &Type, is_const| match kind {
            Type::Record(_) => Type::Pointer {
                to: Box::new(kind.clone()),
                is_const,
            },
            _ => kind.clone(),
        };
        let mut result = signature.result.clone();
        let parameters = signature.parameters.iter();
        let mut parameters = Vec::from_iter(parameters.map(|kind| through_pointer(kind, true)));
        if matches!(result, Type::Record(_)) {
            parameters.insert(0, through_pointer(&result, false));
            result = Type::Void;
        }
        self.spell(
            &Type::Function(Box::new(Signature { result, parameters })),
            false,
        )
    }

    /// C's declarators grow from the inside out.
    fn declare(self, kind: &Type, is_const: bool, inner: &str) -> String {
        let qualifier = if is_const { "const " } else { "" };
        let record;
        let name = match kind {
            Type::Pointer { to, is_const } => {
                let pointer = format!("*{qualifier}{inner}");
                return match **to {
                    Type::Array { .. } | Type::Function(_) => {
                        self.declare(to, *is_const, &format!("({pointer})"))
                    }
                    _ => self.declare(to, *is_const, &pointer),
                };
            }
            Type::Array { of, length } => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                return self.declare(of, is_const, &format!("{inner}[{length}]"));
            }
            Type::Function(signature) => {
                let parameters = list(
                    signature
                        .parameters
                        .iter()
                        .map(|each| self.spell(each, false)),
                );
                return self.declare(&signature.result, false, &format!("{inner}({parameters})"));
            }
            Type::Record(key) => {
                record = self.record(key);
                &record
            }
            Type::Integer(integer) => integer.spelling,
            Type::Long { is_signed: true } => "moat::c_long",
            Type::Long { is_signed: false } => "moat::c_ulong",
            Type::Float => "float",
            Type::Double => "double",
            Type::Void | Type::Unsupported(_) => "void",
        };
        format!("{qualifier}{name} {inner}").trim_end().to_owned()
    }
}
