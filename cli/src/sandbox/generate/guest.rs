//! bindings.c, which implements sandbox/guest/bindings.h.

use super::{list, without_macros, CALLBACKS_OF_A_SHAPE};
use crate::sandbox::headers::{Headers, Type};
use crate::sandbox::interface::{shape_letter, Bound, Interface};
use crate::sandbox::request::Request;
use crate::sandbox::work::MARK;

pub fn guest(request: &Request, headers: &Headers, interface: &Interface) -> String {
    let prefix = format!("moat_{}", request.name);
    let mut text = MARK.to_owned();
    emit!(
        text,
        "#include \"sandbox/guest/bindings.h\"\n\n{}",
        headers.includes
    );
    text += &call_function(&prefix, headers, &interface.functions);
    text += &call_pointer(&prefix, &interface.shapes);
    for (number, shape) in interface.shapes.iter().enumerate() {
        text += &trampolines(&prefix, number, shape);
    }
    emit!(text, "const moat_function {prefix}_trampolines[] = {{");
    for callback in 0..interface.shapes.len() * CALLBACKS_OF_A_SHAPE {
        emit!(text, "    (moat_function)moat_trampoline_{callback},");
    }
    text + "};\n"
}

fn switch(head: &str, cases: &str) -> String {
    format!(
        "moat_word {head} {{\n    switch (moat_number) {{\n{cases}    }}\n    return 0;\n}}\n\n"
    )
}

fn call_function(prefix: &str, headers: &Headers, functions: &[Bound]) -> String {
    let mut cases = String::new();
    for (number, function) in functions.iter().enumerate() {
        let case = format!("    case {number}: {}\n", call(function));
        let is_hidden = !function.is_macro && headers.native.macros.contains_key(&function.name);
        cases += &match is_hidden {
            true => without_macros(&[&function.name], &case),
            false => case,
        };
    }
    let parameters = "moat_u32 moat_number, const moat_word *moat_words";
    switch(&format!("{prefix}_call_function({parameters})"), &cases)
}

fn call(function: &Bound) -> String {
    let (name, result) = (&function.name, &function.signature.result);
    let first = usize::from(matches!(result, Type::Record(_)));
    let parameters = function.signature.parameters.iter().zip(first..);
    let arguments = list(parameters.map(|(kind, index)| argument(kind, index)));
    let call = match function.is_macro {
        true => format!("{name}({arguments})"),
        false => format!("({name})({arguments})"),
    };
    match result {
        Type::Record(key) => format!(
            "{{ void *moat_to = (void *)(moat_address)moat_words[0]; {key} moat_result = {call}; \
             __builtin_memcpy(moat_to, &moat_result, sizeof moat_result); return 0; }}"
        ),
        _ => return_word(shape_letter(result), &call),
    }
}

/// The function's prototype converts it the rest of the way.
fn argument(kind: &Type, index: usize) -> String {
    let word = format!("moat_words[{index}]");
    match kind {
        Type::Record(key) => format!("*({key} *)(moat_address){word}"),
        Type::Pointer { .. } => format!("(void *)(moat_address){word}"),
        _ => from_word(shape_letter(kind), &word),
    }
}

fn call_pointer(prefix: &str, shapes: &[String]) -> String {
    let mut cases = String::new();
    for (number, shape) in shapes.iter().enumerate() {
        let (result, parameters) = letters(shape);
        let types = parameter_list(parameters.iter().map(|&letter| c_type(letter).to_owned()));
        let words = parameters.iter().enumerate();
        let words =
            list(words.map(|(at, &letter)| from_word(letter, &format!("moat_words[{at}]"))));
        let call = format!("(({} (*)({types}))moat_pointer)({words})", c_type(result));
        emit!(cases, "    case {number}: {}", return_word(result, &call));
    }
    let parameters =
        "moat_u32 moat_number, moat_function moat_pointer, const moat_word *moat_words";
    switch(&format!("{prefix}_call_pointer({parameters})"), &cases)
}

/// They share one relay, so that each is only a jump.
fn trampolines(prefix: &str, number: usize, shape: &str) -> String {
    let (result, parameters) = letters(shape);
    let names = Vec::from_iter((0..parameters.len()).map(|index| format!("moat_{index}")));
    let pairs = || parameters.iter().zip(&names);
    let declared = || pairs().map(|(&letter, name)| format!("{} {name}", c_type(letter)));
    let words = pairs().map(|(&letter, name)| to_word(letter, name));
    let give = if result == 'v' { "" } else { "return " };
    let answer = format!(
        "{prefix}_call_host(moat_callback, moat_words, {})",
        names.len()
    );
    let (head, relay) = (
        format!("static {}", c_type(result)),
        format!("moat_relay_{shape}"),
    );

    let mut text = String::new();
    let all = list(declared().chain(["moat_u32 moat_callback".to_owned()]));
    emit!(text, "__attribute__((noinline)) {head} {relay}({all}) {{");
    emit!(
        text,
        "    const moat_word moat_words[] = {{{}}};",
        list(words.chain(["0".to_owned()]))
    );
    emit!(text, "    {give}{};\n}}", from_word(result, &answer));
    let declared = parameter_list(declared());
    for callback in number * CALLBACKS_OF_A_SHAPE..(number + 1) * CALLBACKS_OF_A_SHAPE {
        let passed = list(names.iter().cloned().chain([callback.to_string()]));
        emit!(
            text,
            "{head} moat_trampoline_{callback}({declared}) {{ {give}{relay}({passed}); }}"
        );
    }
    text + "\n"
}

fn letters(shape: &str) -> (char, Vec<char>) {
    let mut letters = shape.chars();
    (letters.next().unwrap_or('v'), letters.collect())
}

fn parameter_list(parameters: impl Iterator<Item = String>) -> String {
    Some(list(parameters))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| "void".to_owned())
}

fn c_type(letter: char) -> &'static str {
    match letter {
        'v' => "void",
        'f' => "float",
        'd' => "double",
        'i' => "moat_u32",
        'l' => "moat_word",
        _ => "moat_address",
    }
}

fn from_word(letter: char, word: &str) -> String {
    match letter {
        'f' | 'd' => format!("moat_to_{}({word})", c_type(letter)),
        _ => format!("({}){word}", c_type(letter)),
    }
}

fn to_word(letter: char, value: &str) -> String {
    match letter {
        'f' | 'd' => format!("moat_from_{}({value})", c_type(letter)),
        _ => format!("({}){value}", c_type(letter)),
    }
}

fn return_word(letter: char, call: &str) -> String {
    match letter {
        'v' => format!("{call}; return 0;"),
        _ => format!("return {};", to_word(letter, call)),
    }
}
