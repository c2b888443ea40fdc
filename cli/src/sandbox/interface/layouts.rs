//! Follows types to the structs and the function pointers that the host may meet.

use std::collections::{BTreeMap, BTreeSet};

use super::merge::{shape_letter, Merger};
use crate::sandbox::headers::{Body, Field, Headers, Type};

/// How libc's private structs are named, such as that of FILE.
const PRIVATE_PREFIXES: [&str; 3] = ["__", "_IO_", "_G_"];

pub struct Layout {
    pub native_size: usize,
    pub alignment: usize,
    pub wasm_size: usize,
    /// Each field's name, and its place or why it is left out.
    pub fields: Vec<(String, Result<Member, String>)>,
}

pub struct Member {
    pub kind: Type,
    pub is_const: bool,
    pub native_offset: usize,
    pub wasm_offset: usize,
}

#[derive(Default)]
pub struct Reached {
    /// Those without a layout are opaque.
    pub records: BTreeMap<String, Option<Layout>>,
    pub shapes: BTreeSet<String>,
}

/// The roots count as used by value.
pub fn reach(headers: &Headers, merger: Merger, roots: Vec<Type>) -> Reached {
    let mut reached = Reached::default();
    reached.shapes.insert("vp".to_owned());
    let mut pending = Vec::from_iter(roots.into_iter().map(|root| (root, true)));
    while let Some((kind, is_by_value)) = pending.pop() {
        match kind {
            Type::Pointer { to, .. } => pending.push((*to, false)),
            Type::Array { of, .. } => pending.push((*of, is_by_value)),
            Type::Function(signature) => {
                reached
                    .shapes
                    .insert(signature.types().map(shape_letter).collect());
                pending.extend(signature.types().map(|each| (each.clone(), true)));
            }
            Type::Record(key) => {
                let known = reached.records.entry(key.clone()).or_default();
                if known.is_none() && (is_by_value || !is_private(&key)) {
                    *known = layout(headers, merger, &key);
                    let fields = known.iter().flat_map(|layout| &layout.fields);
                    let members = fields.filter_map(|(_, member)| member.as_ref().ok());
                    pending.extend(members.map(|member| (member.kind.clone(), true)));
                }
            }
            _ => {}
        }
    }
    reached
}

fn is_private(key: &str) -> bool {
    let name = key.rsplit(' ').next().unwrap_or(key);
    PRIVATE_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// The struct's bodies, if it is defined for each ABI that is built.
pub fn bodies<'a>(
    headers: &'a Headers,
    merger: Merger,
    key: &str,
) -> Option<(&'a Body, Option<&'a Body>)> {
    let wasm = headers.wasm.as_ref().and_then(|wasm| wasm.body(key));
    let native = headers.native.body(key)?;
    (wasm.is_some() || !merger.builds_wasm).then_some((native, wasm))
}

/// It has wasm's numbers wherever they are known, so that all bindings of a struct agree.
fn layout(headers: &Headers, merger: Merger, key: &str) -> Option<Layout> {
    let (native, wasm) = bodies(headers, merger, key)?;
    let fields = native.fields.iter().map(|field| {
        let twin = wasm.and_then(|body| body.fields.iter().find(|other| other.name == field.name));
        (field.name.clone(), member(merger, field, twin))
    });
    Some(Layout {
        native_size: native.size,
        alignment: native.alignment.max(wasm.unwrap_or(native).alignment),
        wasm_size: wasm.unwrap_or(native).size,
        fields: fields.collect(),
    })
}

fn member(merger: Merger, native: &Field, wasm: Option<&Field>) -> Result<Member, String> {
    if merger.builds_wasm && wasm.is_none() {
        return Err("missing under wasm".to_owned());
    }
    Ok(Member {
        kind: merger.merge(&native.kind, wasm.map(|field| &field.kind))?,
        is_const: native.is_const,
        native_offset: native.offset,
        wasm_offset: wasm.unwrap_or(native).offset,
    })
}
