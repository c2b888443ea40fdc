//! Reads the declarations of one translation unit.

use std::collections::btree_map::Entry;

use clang::token::{Token, TokenKind};
use clang::{Entity, EntityKind, EntityVisitResult, Linkage, TranslationUnit, TypeKind};

use super::declarations::{is_keyword, Declarations, Function, Macro, Signature};
use super::types::{file_of, Types};

/// When one of these is given, it is only there for the headers after it.
const LIBC_HEADERS: &str = "assert.h ctype.h errno.h float.h inttypes.h limits.h math.h setjmp.h \
    stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h sys/types.h time.h unistd.h \
    wchar.h";

pub fn declarations(unit: &TranslationUnit) -> Declarations {
    let entities = unit.get_entity().get_children();
    let mut types = Types::new(&entities);
    let mut found = Declarations::default();
    for entity in &entities {
        match entity.get_kind() {
            EntityKind::FunctionDecl => add_function(&mut found, &mut types, entity),
            EntityKind::MacroDefinition => add_macro(&mut found, entity),
            EntityKind::InclusionDirective => add_given_file(&mut found, entity),
            _ => None,
        };
    }
    unit.get_entity().visit_children(|entity, _| {
        if entity.is_declaration() && entity.get_kind() != EntityKind::TypedefDecl {
            found
                .keywords
                .extend(entity.get_name().filter(|name| is_keyword(name)));
        }
        EntityVisitResult::Recurse
    });
    found.records = types.into_records();
    found
}

fn add_given_file(found: &mut Declarations, directive: &Entity) -> Option<()> {
    let name = directive.get_name()?;
    if directive.is_in_main_file() && !LIBC_HEADERS.split(' ').any(|header| header == name) {
        found.given_files.insert(directive.get_file()?.get_id());
    }
    Some(())
}

/// A later declaration knows all that the earlier ones said.
fn add_function<'tu>(
    found: &mut Declarations,
    types: &mut Types<'tu>,
    entity: &Entity<'tu>,
) -> Option<()> {
    let name = entity.get_name()?;
    let declared = entity.get_type()?;
    let has_body = entity.get_definition().is_some();
    // As in C++ and C23, `f()` takes nothing.
    let signature = if declared.get_canonical_type().get_kind() == TypeKind::FunctionNoPrototype {
        Ok(Signature {
            result: types.result(declared),
            parameters: Vec::new(),
        })
    } else {
        types.signature(declared)
    };
    let mut function = Function {
        symbol: entity.get_mangled_name().unwrap_or_else(|| name.clone()),
        signature,
        is_in_header: has_body && entity.get_linkage() == Some(Linkage::Internal),
        files: vec![file_of(entity)?],
    };
    if let Entry::Occupied(earlier) = found.functions.entry(name.clone()) {
        function.files.extend(earlier.remove().files);
    }
    found.functions.insert(name, function);
    Some(())
}

fn add_macro(found: &mut Declarations, entity: &Entity) -> Option<()> {
    let file = file_of(entity)?;
    let tokens = entity.get_range()?.tokenize();
    let definition = Macro {
        file,
        is_function_like: entity.is_function_like_macro(),
        tokens: tokens.iter().skip(1).filter_map(spelling).collect(),
    };
    found.macros.insert(entity.get_name()?, definition);
    Some(())
}

/// Literals and comments need not be UTF-8, and their text is of no interest.
fn spelling(token: &Token) -> Option<String> {
    match token.get_kind() {
        TokenKind::Comment => None,
        TokenKind::Literal => Some("0".to_owned()),
        _ => Some(token.get_spelling().replace(['\\', '\r', '\n'], "")),
    }
}
