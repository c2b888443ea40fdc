//! Decides what is bound.

mod layouts;
mod merge;

pub use layouts::{Layout, Member};
pub use merge::shape_letter;

use std::collections::{BTreeMap, BTreeSet};

use glob::Pattern;

use super::headers::{FileId, Function, Headers, Signature, Type};
use super::misused;
use super::request::{BackEnd, Request};
use crate::message::Failure;
use merge::Merger;

/// What one build of the library defines.
pub struct Exports {
    /// Completes "it is not defined in ...".
    pub place: &'static str,
    pub symbols: BTreeSet<String>,
}

pub struct Bound {
    pub name: String,
    /// As in C, so structs are passed by value.
    pub signature: Signature,
    pub is_macro: bool,
}

pub struct Unbound {
    pub name: String,
    pub reason: String,
    pub is_reported: bool,
}

pub struct Interface {
    /// A function's number is its index.
    pub functions: Vec<Bound>,
    pub unbound: Vec<Unbound>,
    pub records: BTreeMap<String, Option<Layout>>,
    /// A shape's number is its index.
    pub shapes: Vec<String>,
}

impl Interface {
    pub fn new(request: &Request, headers: &Headers, exports: &[Exports]) -> Self {
        let mut binder = Binder::new(request, headers, exports);
        binder.bind_functions();
        binder.bind_macros();
        let reached = layouts::reach(headers, binder.merger, binder.roots());
        Self {
            functions: binder.functions,
            unbound: binder.unbound,
            records: reached.records,
            shapes: reached.shapes.into_iter().collect(),
        }
    }
}

pub fn check_selection(request: &Request, headers: &Headers) -> Result<(), Failure> {
    for pattern in &request.only {
        let mut names = headers
            .native
            .functions
            .keys()
            .chain(headers.forwards.keys());
        if !names.any(|name| selects(pattern, name, headers)) {
            return Err(misused(format!(
                "--only {pattern} matches no function of the headers, and no macro that only \
                 forwards to one"
            )));
        }
    }
    Ok(())
}

fn selects(pattern: &Pattern, name: &str, headers: &Headers) -> bool {
    pattern.matches(name) || headers.native.renamed(pattern.as_str()) == name
}

struct Binder<'a> {
    request: &'a Request,
    headers: &'a Headers,
    exports: &'a [Exports],
    merger: Merger,
    /// The given headers, and those that declare something of the library.
    library_files: BTreeSet<FileId>,
    functions: Vec<Bound>,
    unbound: Vec<Unbound>,
}

impl<'a> Binder<'a> {
    fn new(request: &'a Request, headers: &'a Headers, exports: &'a [Exports]) -> Self {
        let mut library_files = headers.native.given_files.clone();
        for function in headers.native.functions.values() {
            if exports
                .iter()
                .any(|each| each.symbols.contains(&function.symbol))
            {
                library_files.extend(&function.files);
            }
        }
        let builds_wasm = request.builds(BackEnd::Wasm);
        Self {
            request,
            headers,
            exports,
            merger: Merger { builds_wasm },
            library_files,
            functions: Vec::new(),
            unbound: Vec::new(),
        }
    }

    fn bind_functions(&mut self) {
        for (name, function) in &self.headers.native.functions {
            if function
                .files
                .iter()
                .any(|file| self.library_files.contains(file))
            {
                let signature = self.signature(name, function);
                self.add(name, signature, false, self.is_given(function));
            }
        }
    }

    fn bind_macros(&mut self) {
        let native = &self.headers.native;
        for (name, forward) in &self.headers.forwards {
            if !self.library_files.contains(&native.macros[name].file) {
                continue;
            }
            let target = &native.functions[&forward.function];
            if let Ok(Signature { result, parameters }) = self.signature(&forward.function, target)
            {
                let parameters = forward.positions.iter().map(|&at| parameters[at].clone());
                let parameters = parameters.collect();
                self.add(name, Ok(Signature { result, parameters }), true, true);
            }
        }
    }

    fn add(
        &mut self,
        name: &str,
        signature: Result<Signature, String>,
        is_macro: bool,
        is_given: bool,
    ) {
        let only = &self.request.only;
        let is_named = only
            .iter()
            .any(|pattern| selects(pattern, name, self.headers));
        let is_selected = is_named || only.is_empty();
        let name = name.to_owned();
        match signature {
            Ok(signature) if is_selected => self.functions.push(Bound {
                name,
                signature,
                is_macro,
            }),
            outcome => self.unbound.push(Unbound {
                name,
                reason: outcome
                    .err()
                    .unwrap_or_else(|| "--only left it out".to_owned()),
                is_reported: is_named || (is_selected && is_given),
            }),
        }
    }

    fn is_given(&self, function: &Function) -> bool {
        let given = &self.headers.native.given_files;
        function.files.iter().any(|file| given.contains(file))
    }

    fn signature(&self, name: &str, function: &Function) -> Result<Signature, String> {
        self.check_defined(function)?;
        let native = function.signature.as_ref().map_err(String::clone)?;
        let twin = self
            .headers
            .wasm
            .as_ref()
            .and_then(|wasm| wasm.functions.get(name));
        if self.merger.builds_wasm && twin.is_none() {
            return Err("it is not declared under wasm".to_owned());
        }
        let wasm = twin.and_then(|twin| twin.signature.as_ref().ok());
        let signature = self.merger.signature(native, wasm)?;
        for kind in signature.types() {
            match kind {
                Type::Record(key) if !self.can_copy(key) => {
                    return Err(format!(
                        "it passes {key} by value, which the headers do not define"
                    ));
                }
                _ => {}
            }
        }
        Ok(signature)
    }

    fn can_copy(&self, key: &str) -> bool {
        let has_name = !key.contains(['.', '[']);
        has_name && layouts::bodies(self.headers, self.merger, key).is_some()
    }

    fn check_defined(&self, function: &Function) -> Result<(), String> {
        if function.is_in_header {
            return match self.is_given(function) {
                true => Ok(()),
                false => Err("it is static, and its header was not given with --header".to_owned()),
            };
        }
        let lacks = |exports: &&Exports| !exports.symbols.contains(&function.symbol);
        match self.exports.iter().find(lacks) {
            Some(exports) => Err(format!("it is not defined in {}", exports.place)),
            None => Ok(()),
        }
    }

    fn roots(&self) -> Vec<Type> {
        let signatures = self.functions.iter().map(|function| &function.signature);
        let mut roots = Vec::from_iter(signatures.flat_map(Signature::types).cloned());
        for (key, record) in &self.headers.native.records {
            let file = record.body.as_ref().and_then(|body| body.file);
            if file.is_some_and(|file| self.library_files.contains(&file)) {
                roots.push(Type::Record(key.clone()));
            }
        }
        roots
    }
}
