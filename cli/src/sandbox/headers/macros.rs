//! Finds the macros that only forward to a function, such as zlib's `inflateInit`.

use std::collections::BTreeMap;

use super::declarations::{Declarations, Type};
use crate::sandbox::request::is_identifier;

/// Bounds a chain of macros, which may also be a circle.
const MOST_LINKS: usize = 16;

pub struct Forward {
    pub function: String,
    /// For each of the macro's parameters, the function's parameter that it is passed as.
    pub positions: Vec<usize>,
}

pub fn forwards(declarations: &Declarations) -> BTreeMap<String, Forward> {
    let names = declarations.macros.keys();
    names
        .filter(|name| !declarations.functions.contains_key(*name))
        .filter_map(|name| Some((name.clone(), follow(declarations, name, MOST_LINKS)?)))
        .collect()
}

/// One line of C that compiles if the macro can be used as a function.
pub fn trial(declarations: &Declarations, name: &str, forward: &Forward) -> String {
    let signature = declarations.functions[&forward.function].signature.as_ref();
    let parameters = signature.map_or(&[][..], |signature| &signature.parameters);
    let arguments = forward
        .positions
        .iter()
        .map(|&at| match parameters.get(at) {
            Some(Type::Record(key)) => format!("*({key} *)moat_any"),
            Some(Type::Pointer { .. }) => "moat_any".to_owned(),
            _ => "0".to_owned(),
        });
    let arguments = Vec::from_iter(arguments).join(", ");
    format!("void moat_try_{name}(void *moat_any) {{ {name}({arguments}); }}\n")
}

fn follow(declarations: &Declarations, name: &str, links: usize) -> Option<Forward> {
    let definition = declarations
        .macros
        .get(name)
        .filter(|found| found.is_function_like)?;
    let call = Call::parse(&definition.tokens)?;
    let callee = declarations.renamed(call.callee);
    if let Some(function) = declarations.functions.get(callee) {
        let count = function.signature.as_ref().ok()?.parameters.len();
        return (count == call.argument_count).then(|| Forward {
            function: callee.to_owned(),
            positions: call.positions,
        });
    }
    let inner = follow(declarations, callee, links.checked_sub(1)?)?;
    let positions = call
        .positions
        .iter()
        .map(|&at| inner.positions.get(at).copied());
    Some(Forward {
        positions: positions.collect::<Option<_>>()?,
        function: inner.function,
    })
}

#[derive(Debug, PartialEq)]
struct Call<'a> {
    callee: &'a str,
    argument_count: usize,
    positions: Vec<usize>,
}

impl<'a> Call<'a> {
    /// From a macro's parameter list and body. Each parameter must be one whole argument.
    fn parse(tokens: &'a [String]) -> Option<Self> {
        let (parameters, body) = tokens.split_at(group_length(tokens)?);
        let (callee, list) = without_parentheses(body).split_first()?;
        if !is_identifier(callee) || parameters.contains(callee) {
            return None;
        }
        let arguments = items(list)?;
        let position = |parameter: &&[String]| {
            let uses = body
                .iter()
                .filter(|token| parameter.contains(token))
                .count();
            let is_it = |argument: &&[String]| without_parentheses(argument) == *parameter;
            arguments.iter().position(is_it).filter(|_| uses == 1)
        };
        Some(Self {
            callee,
            argument_count: arguments.len(),
            positions: items(parameters)?
                .iter()
                .map(position)
                .collect::<Option<_>>()?,
        })
    }
}

fn nesting(token: &str) -> isize {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// Of the parentheses at the start, with all in them.
fn group_length(tokens: &[String]) -> Option<usize> {
    tokens.first().filter(|first| *first == "(")?;
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += nesting(token);
        depth == 0
    })?;
    Some(last + 1)
}

fn inside_parentheses(tokens: &[String]) -> Option<&[String]> {
    (group_length(tokens)? == tokens.len()).then(|| &tokens[1..tokens.len() - 1])
}

fn without_parentheses(mut tokens: &[String]) -> &[String] {
    while let Some(inner) = inside_parentheses(tokens) {
        tokens = inner;
    }
    tokens
}

/// Of a list in parentheses.
fn items(list: &[String]) -> Option<Vec<&[String]>> {
    let mut depth = 0;
    let items = inside_parentheses(list)?.split(|token| {
        depth += nesting(token);
        depth == 0 && token == ","
    });
    Some(items.filter(|item| !item.is_empty()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(definition: &str) -> Option<Vec<usize>> {
        let tokens = Vec::from_iter(definition.split(' ').map(str::to_owned));
        Call::parse(&tokens).map(|call| call.positions)
    }

    #[test]
    fn parameters_are_found_among_the_arguments() {
        assert_eq!(positions("( ) f ( )"), Some(vec![]));
        assert_eq!(
            positions("( a , b ) ( f ( ( b ) , g ( 0 , 0 ) , a ) )"),
            Some(vec![2, 0])
        );
    }

    #[test]
    fn a_macro_that_does_more_than_forward_is_no_call() {
        for definition in [
            "( a )",
            "( a ) f ( a ) + 0",
            "( a ) f ( a + 0 )",
            "( a ) f ( a , sizeof * a )",
            "( a ) f ( 0 )",
            "( a ) a ( 0 )",
            "( a ) f ( a",
            "( ... ) f ( __VA_ARGS__ )",
        ] {
            assert_eq!(positions(definition), None, "{definition}");
        }
    }
}
