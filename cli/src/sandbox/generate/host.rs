//! NAME_sandbox.hpp.

use super::names::{identifier, Names};
use super::{list, structs, without_macros, CALLBACKS_OF_A_SHAPE, VERSION};
use crate::sandbox::headers::{Forward, Headers};
use crate::sandbox::interface::Interface;
use crate::sandbox::request::{BackEnd, Request};
use crate::sandbox::work::MARK;

const QUIET: &str = r#"#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
"#;

pub fn host(request: &Request, headers: &Headers, interface: &Interface) -> String {
    let guard = format!("MOAT_BOUND_{}", request.name);
    let mut text = MARK.to_owned();
    emit!(text, "#ifndef {guard}\n#define {guard}\n");
    text += &definitions(request);
    emit!(text, "#include <moat/sandbox.hpp>\n\n#include <tuple>\n");
    emit!(
        text,
        "static_assert(MOAT_BINDINGS_VERSION == {VERSION} && MOAT_CALLBACKS_OF_A_SHAPE == \
         {CALLBACKS_OF_A_SHAPE},\n              \"moat: another version of Moat made these \
         bindings. Run `moat sandbox bind` again\");\n"
    );
    text += QUIET;
    text += &includes(headers);
    text += &replace_macros(&request.name, headers, interface);
    text += &structs::layouts(headers, interface, request.builds(BackEnd::Wasm));
    text += &library(request, headers, interface);
    text + "\n#pragma GCC diagnostic pop\n\n#endif\n"
}

fn definitions(request: &Request) -> String {
    let mut text = String::new();
    for (head, value) in &request.definitions {
        let name = head.split('(').next().unwrap_or(head);
        emit!(text, "#ifndef {name}\n#define {head} {value}\n#endif");
    }
    text
}

/// Headers that were not written for C++ may use its keywords as names.
fn includes(headers: &Headers) -> String {
    let mut changed = vec!["restrict"];
    let mut text = "#define restrict __restrict\n".to_owned();
    for keyword in &headers.host.keywords {
        emit!(text, "#define {keyword} {}", identifier(keyword));
        changed.push(keyword);
    }
    emit!(text, "extern \"C\" {{\n{}}}", headers.includes);
    format!("\n{}\n", without_macros(&changed, &text))
}

fn member_names(interface: &Interface) -> impl Iterator<Item = &String> {
    let bound = interface.functions.iter().map(|function| &function.name);
    bound.chain(interface.unbound.iter().map(|function| &function.name))
}

/// The preprocessor would expand `sandbox->name(...)`. Direct calls go to a function instead.
fn replace_macros(library: &str, headers: &Headers, interface: &Interface) -> String {
    let picker = format!("moat_{library}_parameter");
    let mut text = String::new();
    emit!(
        text,
        "template <std::size_t MoatIndex, class MoatResult, class... MoatParameters>"
    );
    emit!(
        text,
        "std::tuple_element_t<MoatIndex, std::tuple<MoatParameters...>>"
    );
    emit!(text, "    {picker}(MoatResult (*)(MoatParameters...));\n");
    for name in member_names(interface) {
        if !headers
            .host
            .macros
            .get(name)
            .is_some_and(|found| found.is_function_like)
        {
            continue;
        }
        emit!(text, "#ifdef {name}");
        let forward = headers.forwards.get(name);
        if let Some(forward) =
            forward.filter(|to| headers.host.functions.contains_key(&to.function))
        {
            text += &host_function(name, forward, &picker);
        }
        emit!(text, "#undef {name}\n#endif");
    }
    text
}

fn host_function(name: &str, forward: &Forward, picker: &str) -> String {
    let function = identifier(&forward.function);
    let declare = |at| format!("decltype({picker}<{at}>(&::{function})) moat_{at}");
    let parameters = list(forward.positions.iter().map(declare));
    let arguments = list(forward.positions.iter().map(|at| format!("moat_{at}")));
    format!("inline auto ({name})({parameters}) {{\n    return {name}({arguments});\n}}\n")
}

fn library(request: &Request, headers: &Headers, interface: &Interface) -> String {
    let name = &request.name;
    let back_ends = || request.back_ends.iter().map(|back_end| back_end.name());
    let mut text = "\n".to_owned();
    for kind in back_ends() {
        emit!(
            text,
            "extern \"C\" const moat_{kind}_module moat_{name}_{kind};"
        );
    }
    emit!(text, "\nstruct {name}_library : moat::detail::functions {{");
    let shapes = interface.shapes.join(" ");
    emit!(
        text,
        "    static constexpr moat::detail::library moat_library = {{\"{name}\", \"{shapes} \"}};"
    );
    for kind in back_ends() {
        emit!(
            text,
            "    static const moat_{kind}_module &moat_module(moat::{kind}) {{"
        );
        emit!(text, "        return moat_{name}_{kind};\n    }}");
    }
    text + "\n" + &members(headers, interface) + "};\n"
}

fn members(headers: &Headers, interface: &Interface) -> String {
    let mut text = String::new();
    let mut add = |name: &str, parameters: &str, body: String| {
        let member = format!(
            "    template <class... MoatArguments> auto {}({parameters}) const {{\n        \
             {body};\n    }}\n",
            identifier(name)
        );
        text += &match may_be_renamed(name, headers) {
            true => format!("#ifndef {name}\n{member}#endif\n"),
            false => member,
        };
    };
    for (number, function) in interface.functions.iter().enumerate() {
        let signature = Names(headers).signature(&function.signature);
        let body = format!("return moat_call<{signature}>({number}, moat_arguments...)");
        add(&function.name, "MoatArguments &&...moat_arguments", body);
    }
    for function in &interface.unbound {
        let message = format!("moat: {} is not bound: {}", function.name, function.reason);
        let body = format!("static_assert(moat::detail::never<MoatArguments...>, {message:?})");
        add(&function.name, "MoatArguments &&...", body);
    }
    text
}

/// A renamed member would clash with the function whose name it takes. With large files, the
/// host's own flags decide whether `name` becomes `name64`.
fn may_be_renamed(name: &str, headers: &Headers) -> bool {
    let has_large_twin = headers.native.functions.contains_key(&format!("{name}64"));
    has_large_twin || headers.host.renamed(name) != name
}
