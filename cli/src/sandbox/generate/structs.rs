//! The specialisations of `moat::layout`.

use std::collections::BTreeSet;

use super::names::{identifier, mangled, Names};
use super::without_macros;
use crate::sandbox::headers::{Declarations, Headers, Type};
use crate::sandbox::interface::{Interface, Layout, Member};

pub fn layouts(headers: &Headers, interface: &Interface, builds_wasm: bool) -> String {
    let names = Names(headers);
    let mut text = String::new();
    for key in interface.records.keys() {
        if let Some(declaration) = names.forward_declaration(key) {
            emit!(text, "{declaration}");
        }
    }
    let mut macros = BTreeSet::new();
    for (key, layout) in &interface.records {
        let Some(layout) = layout else {
            continue;
        };
        text += &guarded(
            key,
            layout,
            &specialisation(names, key, layout),
            builds_wasm,
        );
        text += &size_check(headers, key, layout);
        let fields = layout.fields.iter().map(|(name, _)| name.as_str());
        macros.extend(fields.filter(|name| headers.native.macros.contains_key(*name)));
    }
    without_macros(&Vec::from_iter(macros), &text)
}

/// Another binding may have come first, and may not know the layout under wasm.
fn guarded(key: &str, layout: &Layout, code: &str, builds_wasm: bool) -> String {
    let (guard, fingerprint) = (format!("MOAT_LAYOUT_{}", mangled(key)), fingerprint(layout));
    let mut text = format!("\n#ifndef {guard}\n#define {guard} {fingerprint}\n{code}");
    if builds_wasm {
        emit!(text, "#elif {guard} != {fingerprint}");
        emit!(
            text,
            "#error \"moat: an earlier binding has another layout of {key} under wasm. Include \
             this one first, or bind both with the same headers and flags\""
        );
    }
    text + "#endif\n"
}

fn fingerprint(layout: &Layout) -> String {
    let mut sum = flate2::Crc::new();
    sum.update(&layout.wasm_size.to_le_bytes());
    for (name, member) in &layout.fields {
        if let Ok(member) = member {
            sum.update(format!("{name} {} ", member.wasm_offset).as_bytes());
        }
    }
    format!("{:#010x}", sum.sum())
}

fn specialisation(names: Names, key: &str, layout: &Layout) -> String {
    let Layout {
        native_size,
        alignment,
        wasm_size,
        fields,
    } = layout;
    let mut text = String::new();
    emit!(
        text,
        "template <> struct moat::layout<{}>",
        names.record(key)
    );
    emit!(
        text,
        "    : moat::detail::extent<{native_size}, {alignment}, {wasm_size}> {{"
    );
    emit!(text, "    template <class MoatAt> union moat_fields {{");
    emit!(text, "        MOAT_STRUCT_VIEW;");
    for (name, member) in fields {
        match member {
            Ok(Member {
                kind,
                is_const,
                native_offset,
                wasm_offset,
            }) => emit!(
                text,
                "        moat::detail::member<MoatAt, {}, {native_offset}, {wasm_offset}> {};",
                names.spell(kind, *is_const),
                identifier(name)
            ),
            Err(what) => emit!(text, "        // {name} is left out: it is {what}."),
        }
    }
    text + "    };\n};\n"
}

fn size_check(headers: &Headers, key: &str, layout: &Layout) -> String {
    if headers.host.body(key).is_none() || holds_empty_struct(&headers.host, key) {
        return String::new();
    }
    format!(
        "static_assert(sizeof({}) == {}, \"moat: {key} had another size when it was bound. Use the \
         same headers and definitions, or bind again\");\n",
        Names(headers).record(key),
        layout.native_size
    )
}

/// An empty struct takes a byte in C++, and none in C.
fn holds_empty_struct(declarations: &Declarations, key: &str) -> bool {
    declarations.body(key).is_some_and(|body| {
        let mut inner = body
            .fields
            .iter()
            .filter_map(|field| record_in(&field.kind));
        body.size == 0 || inner.any(|key| holds_empty_struct(declarations, key))
    })
}

fn record_in(kind: &Type) -> Option<&str> {
    match kind {
        Type::Record(key) => Some(key),
        Type::Array { of, .. } => record_in(of),
        _ => None,
    }
}
