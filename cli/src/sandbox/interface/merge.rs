//! Makes one type of what a declaration means natively and under wasm.

use crate::sandbox::headers::{Integer, Signature, Type};

/// A call has 32 words, and one through a pointer needs two of them for itself.
pub const MOST_ARGUMENTS: usize = 30;

const DIFFERENT: &str = "of another type under wasm";

#[derive(Clone, Copy)]
pub struct Merger {
    /// Otherwise the type under wasm only tells which integers are as wide as a pointer.
    pub builds_wasm: bool,
}

impl Merger {
    /// An error completes "it is ...".
    pub fn merge(self, native: &Type, wasm: Option<&Type>) -> Result<Type, String> {
        match (native, wasm) {
            (Type::Unsupported(what), _) => Err(what.clone()),
            (Type::Integer(integer), None) if integer.seems_pointer_wide => Ok(long(integer)),
            (Type::Integer(wide), Some(Type::Integer(narrow)))
                if (wide.bytes, narrow.bytes) == (8, 4) =>
            {
                Ok(long(wide))
            }
            (Type::Integer(one), Some(Type::Integer(other))) if one.bytes == other.bytes => {
                Ok(native.clone())
            }
            (Type::Pointer { to, is_const }, None) => Ok(self.pointer(to, None, *is_const)),
            (Type::Pointer { to, is_const }, Some(Type::Pointer { to: other, .. })) => {
                Ok(self.pointer(to, Some(other), *is_const))
            }
            (Type::Array { of, length }, None) => self.array(of, None, *length),
            (
                Type::Array { of, length },
                Some(Type::Array {
                    of: other,
                    length: same,
                }),
            ) if length == same => self.array(of, Some(other), *length),
            (Type::Function(signature), None) => self.function(signature, None),
            (Type::Function(signature), Some(Type::Function(other))) => {
                self.function(signature, Some(other))
            }
            (_, None) => Ok(native.clone()),
            (_, Some(other)) if other == native => Ok(native.clone()),
            _ if self.builds_wasm => Err(DIFFERENT.to_owned()),
            _ => self.merge(native, None),
        }
    }

    /// An error is a whole clause.
    pub fn signature(
        self,
        native: &Signature,
        wasm: Option<&Signature>,
    ) -> Result<Signature, String> {
        let matching = wasm.filter(|other| other.parameters.len() == native.parameters.len());
        if self.builds_wasm && matching.is_none() {
            return Err("it has other parameters under wasm".to_owned());
        }
        let result = self.merge(&native.result, matching.map(|other| &other.result));
        let result = result.map_err(|what| format!("its result is {what}"))?;
        let mut parameters = Vec::new();
        for (index, parameter) in native.parameters.iter().enumerate() {
            let merged = self.merge(parameter, matching.map(|other| &other.parameters[index]));
            parameters.push(merged.map_err(|what| format!("parameter {} is {what}", index + 1))?);
        }
        if parameters.len() + usize::from(matches!(result, Type::Record(_))) > MOST_ARGUMENTS {
            return Err(format!("it takes more than {MOST_ARGUMENTS} arguments"));
        }
        Ok(Signature { result, parameters })
    }

    /// A pointer can be passed on even if what it points to cannot be described.
    fn pointer(self, native: &Type, wasm: Option<&Type>, is_const: bool) -> Type {
        let to = Box::new(self.merge(native, wasm).unwrap_or(Type::Void));
        Type::Pointer { to, is_const }
    }

    fn array(
        self,
        native: &Type,
        wasm: Option<&Type>,
        length: Option<usize>,
    ) -> Result<Type, String> {
        match self.merge(native, wasm)? {
            Type::Array { length: None, .. } => {
                Err("an array of arrays without a length".to_owned())
            }
            element => Ok(Type::Array {
                of: Box::new(element),
                length,
            }),
        }
    }

    fn function(self, native: &Signature, wasm: Option<&Signature>) -> Result<Type, String> {
        let signature = self.signature(native, wasm)?;
        if signature
            .types()
            .any(|each| matches!(each, Type::Record(_)))
        {
            return Err("a function that passes a struct by value".to_owned());
        }
        Ok(Type::Function(Box::new(signature)))
    }
}

fn long(integer: &Integer) -> Type {
    let is_signed = integer.is_signed;
    Type::Long { is_signed }
}

/// As `shape_letter` in moat/sandbox/types.hpp has it. A struct goes through a pointer.
pub fn shape_letter(kind: &Type) -> char {
    match kind {
        Type::Void => 'v',
        Type::Float => 'f',
        Type::Double => 'd',
        Type::Integer(Integer { bytes: 8, .. }) => 'l',
        Type::Integer(_) => 'i',
        _ => 'p',
    }
}
