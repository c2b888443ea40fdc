//! Turns libclang's types into ours, and collects the structs that they mention.

use std::collections::{BTreeMap, HashMap};

use clang::{Entity, EntityKind, TypeKind};

use super::declarations::{Body, Field, FileId, Integer, Origin, Record, Signature, Type};

const VA_LIST: &str = "a va_list";

/// Parts of the names of libc's types that are `long` here and have 64 bits under wasm too.
const ALWAYS_WIDE: [&str; 9] = [
    "64",
    "intmax_t",
    "off_t",
    "time_t",
    "clock_t",
    "ino_t",
    "dev_t",
    "blkcnt_t",
    "suseconds_t",
];

#[derive(Default)]
pub struct Types<'tu> {
    /// By canonical declaration.
    keys: HashMap<Entity<'tu>, String>,
    records: BTreeMap<String, Record>,
    unread: Vec<(String, Entity<'tu>)>,
}

impl<'tu> Types<'tu> {
    /// Names the structs that are declared at file scope, and then those inside them.
    pub fn new(entities: &[Entity<'tu>]) -> Self {
        let mut types = Self::default();
        for entity in entities {
            if is_record(entity) {
                types.key(*entity);
            } else if entity.get_kind() == EntityKind::TypedefDecl {
                types.name_by_typedef(entity);
            }
        }
        let mut next = 0;
        while let Some((key, record)) = types.unread.get(next).cloned() {
            types.name_members(&key, record);
            next += 1;
        }
        types
    }

    pub fn into_records(mut self) -> BTreeMap<String, Record> {
        while let Some((key, declaration)) = self.unread.pop() {
            let body = self.body(declaration);
            self.records
                .entry(key)
                .and_modify(|record| record.body = body);
        }
        self.records
    }

    fn add(&mut self, declaration: Entity<'tu>, key: String, origin: Origin) {
        let record = Record {
            origin,
            is_union: declaration.get_kind() == EntityKind::UnionDecl,
            body: None,
        };
        self.keys
            .insert(declaration.get_canonical_entity(), key.clone());
        // A tag that first appears in a parameter list is a type of its own only in C.
        if declaration.get_definition().is_some() || !self.records.contains_key(&key) {
            self.records.insert(key.clone(), record);
        }
        if let Some(definition) = declaration.get_definition() {
            self.unread.push((key, definition));
        }
    }

    fn is_named(&self, declaration: Entity<'tu>) -> bool {
        self.keys.contains_key(&declaration.get_canonical_entity())
    }

    fn key(&mut self, declaration: Entity<'tu>) -> Option<String> {
        if !self.is_named(declaration) && !is_nested(declaration) {
            let key = tagged_name(declaration)?;
            self.add(declaration, key, Origin::Tag(declaration.get_name()?));
        }
        self.keys.get(&declaration.get_canonical_entity()).cloned()
    }

    fn name_by_typedef(&mut self, typedef: &Entity<'tu>) -> Option<()> {
        let name = typedef.get_name()?;
        let whole = typedef.get_typedef_underlying_type()?.get_canonical_type();
        let (record, depth) = innermost_record(whole)?;
        if self.is_named(record) || tagged_name(record).is_some() {
            return None;
        }
        let key = name.clone() + &"[0]".repeat(depth);
        let is_direct = depth == 0 && !whole.is_const_qualified() && !whole.is_volatile_qualified();
        let origin = match is_direct {
            true => Origin::Typedef(name),
            false => Origin::InsideTypedef { name, depth },
        };
        self.add(record, key, origin);
        Some(())
    }

    /// In C++, a struct that is defined inside another belongs to it.
    fn name_members(&mut self, parent: &str, definition: Entity<'tu>) {
        for (name, field, _) in flat_fields(definition, 0) {
            let Some((record, depth)) = field.get_type().and_then(innermost_record) else {
                continue;
            };
            if !self.is_named(record) && is_nested(record) {
                let key = tagged_name(record).unwrap_or_else(|| format!("{parent}.{name}"));
                let parent = parent.to_owned();
                self.add(
                    record,
                    key,
                    Origin::Field {
                        parent,
                        name,
                        depth,
                    },
                );
            }
        }
    }

    fn body(&mut self, definition: Entity<'tu>) -> Option<Body> {
        let whole = definition.get_type()?;
        let mut fields = Vec::new();
        for (name, field, bits) in flat_fields(definition, 0) {
            let declared = field.get_type()?;
            let kind = match field.is_bit_field() {
                true => Type::Unsupported("a bit-field".to_owned()),
                false => self.convert(declared),
            };
            fields.push(Field {
                name,
                kind,
                is_const: is_const(declared),
                offset: bits / 8,
            });
        }
        Some(Body {
            file: file_of(&definition),
            size: whole.get_sizeof().ok()?,
            alignment: whole.get_alignof().ok()?,
            fields,
        })
    }

    pub fn signature(&mut self, function: clang::Type<'tu>) -> Result<Signature, String> {
        let (function, _) = without_typedefs(function);
        if function.is_variadic() {
            return Err("it is variadic; call it from a static inline function".to_owned());
        }
        let parameters = function.get_argument_types().unwrap_or_default();
        Ok(Signature {
            result: self.result(function),
            parameters: parameters
                .into_iter()
                .map(|each| self.parameter(each))
                .collect(),
        })
    }

    pub fn result(&mut self, function: clang::Type<'tu>) -> Type {
        function
            .get_result_type()
            .map_or(Type::Void, |result| self.convert(result))
    }

    fn parameter(&mut self, declared: clang::Type<'tu>) -> Type {
        let is_const = is_const(declared);
        match self.convert(declared) {
            Type::Array { of: to, .. } => Type::Pointer { to, is_const },
            function @ Type::Function(_) => Type::Pointer {
                to: Box::new(function),
                is_const: false,
            },
            other => other,
        }
    }

    fn convert(&mut self, declared: clang::Type<'tu>) -> Type {
        let (plain, typedefs) = without_typedefs(declared);
        if typedefs.iter().any(|name| name == "__builtin_va_list") {
            return Type::Unsupported(VA_LIST.to_owned());
        }
        self.convert_plain(plain, &typedefs).unwrap_or_else(|| {
            Type::Unsupported(format!(
                "a {}",
                plain.get_canonical_type().get_display_name()
            ))
        })
    }

    fn convert_plain(&mut self, plain: clang::Type<'tu>, typedefs: &[String]) -> Option<Type> {
        Some(match plain.get_kind() {
            TypeKind::Void => Type::Void,
            TypeKind::Float => Type::Float,
            TypeKind::Double => Type::Double,
            TypeKind::Enum => {
                let underlying = plain.get_declaration()?.get_enum_underlying_type()?;
                let fixed = integer(underlying.get_canonical_type(), &[])?;
                Type::Integer(Integer {
                    seems_pointer_wide: false,
                    ..fixed
                })
            }
            TypeKind::Pointer => {
                let to = plain.get_pointee_type()?;
                Type::Pointer {
                    to: Box::new(self.convert(to)),
                    is_const: is_const(to),
                }
            }
            TypeKind::ConstantArray | TypeKind::IncompleteArray | TypeKind::VariableArray => {
                Type::Array {
                    of: Box::new(self.convert(plain.get_element_type()?)),
                    length: plain.get_size().filter(|&length| length != 0),
                }
            }
            TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype => {
                // libclang counts one without a prototype as variadic.
                let opaque = Type::Function(Box::new(Signature {
                    result: Type::Unsupported("a function without fixed parameters".to_owned()),
                    parameters: Vec::new(),
                }));
                self.signature(plain)
                    .map_or(opaque, |known| Type::Function(Box::new(known)))
            }
            TypeKind::Record => match self.key(plain.get_declaration()?)? {
                key if key.starts_with("struct __va_list") => Type::Unsupported(VA_LIST.to_owned()),
                key => Type::Record(key),
            },
            _ => Type::Integer(integer(plain, typedefs)?),
        })
    }
}

pub fn file_of(entity: &Entity) -> Option<FileId> {
    Some(
        entity
            .get_location()?
            .get_expansion_location()
            .file?
            .get_id(),
    )
}

fn is_const(declared: clang::Type) -> bool {
    declared.get_canonical_type().is_const_qualified()
}

fn is_record(entity: &Entity) -> bool {
    matches!(
        entity.get_kind(),
        EntityKind::StructDecl | EntityKind::UnionDecl
    )
}

fn is_nested(declaration: Entity) -> bool {
    let parent = declaration
        .get_definition()
        .and_then(|found| found.get_lexical_parent());
    parent.is_some_and(|parent| is_record(&parent))
}

/// Such as `struct tm`. libclang shows a struct without a tag by its typedef's name or its place.
fn tagged_name(declaration: Entity) -> Option<String> {
    let shown = declaration.get_type()?.get_display_name();
    let (keyword, _) = shown
        .split_once(' ')
        .filter(|_| !declaration.is_anonymous())?;
    Some(format!("{keyword} {}", declaration.get_name()?))
}

fn innermost_record(whole: clang::Type) -> Option<(Entity, usize)> {
    let mut inner = whole.get_canonical_type();
    let mut depth = 0;
    while let Some(next) = inner
        .get_pointee_type()
        .or_else(|| inner.get_element_type())
    {
        inner = next;
        depth += 1;
    }
    Some((inner.get_declaration().filter(is_record)?, depth))
}

/// Each named field, with its offset in bits.
fn flat_fields(record: Entity, start: usize) -> Vec<(String, Entity, usize)> {
    let members = record.get_type().and_then(|whole| whole.get_fields());
    let mut fields = Vec::new();
    for field in members.unwrap_or_default() {
        let Ok(offset) = field.get_offset_of_field() else {
            continue;
        };
        let declaration = field.get_type().and_then(|kind| kind.get_declaration());
        match declaration.filter(Entity::is_anonymous_record_decl) {
            Some(inner) => fields.extend(flat_fields(inner, start + offset)),
            None => fields.extend(field.get_name().map(|name| (name, field, start + offset))),
        }
    }
    fields
}

/// Unlike the canonical type, the result keeps the typedefs of its parts.
fn without_typedefs(declared: clang::Type) -> (clang::Type, Vec<String>) {
    let canonical = declared.get_canonical_type();
    let mut plain = declared;
    let mut typedefs = Vec::new();
    while plain.get_kind() != canonical.get_kind() {
        let inner = match plain.get_kind() {
            TypeKind::Elaborated => plain.get_elaborated_type(),
            TypeKind::Typedef => plain.get_declaration().and_then(|typedef| {
                typedefs.extend(typedef.get_name());
                typedef.get_typedef_underlying_type()
            }),
            _ => None,
        };
        plain = inner.unwrap_or(canonical);
    }
    (plain, typedefs)
}

fn integer(plain: clang::Type, typedefs: &[String]) -> Option<Integer> {
    let spelling = match plain.get_kind() {
        TypeKind::Bool => "bool",
        TypeKind::CharS | TypeKind::CharU => "char",
        TypeKind::SChar => "signed char",
        TypeKind::UChar => "unsigned char",
        TypeKind::Short => "short",
        TypeKind::UShort => "unsigned short",
        TypeKind::Int => "int",
        TypeKind::UInt => "unsigned",
        TypeKind::Long => "long",
        TypeKind::ULong => "unsigned long",
        TypeKind::LongLong => "long long",
        TypeKind::ULongLong => "unsigned long long",
        _ => return None,
    };
    let is_wide = |name: &String| ALWAYS_WIDE.iter().any(|part| name.contains(part));
    let is_long = matches!(plain.get_kind(), TypeKind::Long | TypeKind::ULong);
    Some(Integer {
        spelling,
        bytes: plain.get_sizeof().ok()?,
        is_signed: plain.is_signed_integer(),
        seems_pointer_wide: is_long && !typedefs.iter().any(is_wide),
    })
}
