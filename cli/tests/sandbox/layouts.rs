//! The layouts of random structs, against what the compilers say of them.

use fastrand::Rng;

use super::{Finish, Site};

const SEED: u64 = 20;
const STRUCTS: usize = 80;

const SCALARS: [&str; 14] = [
    "char",
    "short",
    "int",
    "long",
    "long long",
    "size_t",
    "int64_t",
    "uintptr_t",
    "float",
    "double",
    "void *",
    "enum choice",
    "callback",
    "bool",
];

const PREAMBLE: &str = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>
enum choice { YES, NO };\ntypedef long (*callback)(int);\nint one(void);\n";

/// Writes structs `s0`, `s1` and so on. The fields that the host must see are named `f...`.
struct Writer {
    random: Rng,
    structs: usize,
    fields: usize,
}

impl Writer {
    fn header(&mut self) -> String {
        let mut text = PREAMBLE.to_owned();
        while self.structs < STRUCTS {
            let attribute = [
                "",
                "",
                "",
                "__attribute__((packed))",
                "__attribute__((aligned(32)))",
            ];
            let attribute = attribute[self.random.usize(..attribute.len())];
            let (keyword, body) = (self.keyword(), self.body(2));
            text += &format!("typedef {keyword} {attribute} {body} s{};\n", self.structs);
            self.structs += 1;
        }
        text
    }

    fn keyword(&mut self) -> &'static str {
        ["union", "struct", "struct", "struct"][self.random.usize(..4)]
    }

    fn body(&mut self, depth: usize) -> String {
        let count = self.random.usize(1..6);
        let members = Vec::from_iter((0..count).map(|_| self.member(depth)));
        format!("{{ {} }}", members.join(" "))
    }

    fn member(&mut self, depth: usize) -> String {
        let kind = match self.random.usize(..10) {
            0 if depth > 0 => return format!("{} {};", self.keyword(), self.body(depth - 1)),
            1 if self.structs > 0 => format!("s{}", self.random.usize(..self.structs)),
            2 => {
                let (width, rest) = (self.random.usize(1..30), self.member(0));
                return format!("unsigned long : {width}; {rest}");
            }
            _ => SCALARS[self.random.usize(..SCALARS.len())].to_owned(),
        };
        self.fields += 1;
        let lengths = ["", "", "", "[3]", "[2][2]"][self.random.usize(..5)];
        format!("{kind} f{}{lengths};", self.fields)
    }
}

/// The last `count` arguments of the line's template.
fn numbers(line: &str, count: usize) -> Vec<&str> {
    let list = line.rsplit_once('>').unwrap().0;
    let all = Vec::from_iter(list.split([',', '<']).map(str::trim));
    all[all.len() - count..].to_vec()
}

/// C that asserts each number in the generated header, and how many fields that covers.
fn assertions(generated: &str) -> (String, usize) {
    let mut text = "#include \"tiny/tiny.h\"\n#ifdef __wasm__\n#define ON(native, wasm) wasm\n\
                    #else\n#define ON(native, wasm) native\n#endif\n"
        .to_owned();
    let (mut name, mut fields) = ("", 0);
    for line in generated.lines() {
        let claim = if let Some(rest) = line.strip_prefix("template <> struct moat::layout<::") {
            name = rest.trim_end_matches('>');
            continue;
        } else if line.contains("detail::extent<") {
            let [native, alignment, wasm] = numbers(line, 3)[..] else {
                unreachable!()
            };
            format!("sizeof({name}) == ON({native}, {wasm}) && {alignment} % _Alignof({name}) == 0")
        } else if line.contains("detail::member<") {
            let field = line.rsplit(' ').next().unwrap().trim_end_matches(';');
            fields += 1;
            format!(
                "offsetof({name}, {field}) == ON({})",
                numbers(line, 2).join(", ")
            )
        } else {
            continue;
        };
        text += &format!("_Static_assert({claim}, \"\");\n");
    }
    (text, fields)
}

#[test]
fn random_structs_have_the_compilers_offsets_on_both_abis() {
    let site = Site::with_tiny();
    let mut writer = Writer {
        random: Rng::with_seed(SEED),
        structs: 0,
        fields: 0,
    };
    site.put("tiny/tiny.h", &writer.header());
    site.bind("--header tiny.h --sources tiny --back-ends wasm")
        .outcome()
        .quiet();

    let (checks, fields) = assertions(&site.text("out/tiny_sandbox.hpp"));
    assert_eq!(fields, writer.fields);
    assert_eq!(checks.matches("sizeof").count(), STRUCTS);
    site.put("checks.c", &checks);
    site.tool("cc", &["-fsyntax-only", "checks.c"]);
    site.tool(
        "clang-19",
        &["--target=wasm32-wasi", "-fsyntax-only", "checks.c"],
    );
}

#[test]
fn bindings_that_disagree_on_a_layout_cannot_be_included_together() {
    let site = Site::with_tiny();
    site.put(
        "tiny/tiny.h",
        "struct shared { char name[LENGTH]; };\nint one(void);\n",
    );
    for options in [
        "--name first -DLENGTH=1 --back-ends none",
        "--name second -DLENGTH=2 --back-ends wasm",
    ] {
        site.bind(&format!("--header tiny.h --sources tiny {options}"))
            .outcome()
            .quiet();
    }
    site.put(
        "both.cpp",
        "#include \"first_sandbox.hpp\"\n#include \"second_sandbox.hpp\"\n",
    );
    site.compile("c++", &["-fsyntax-only", "both.cpp"])
        .failed_with(&[
            "another layout of struct shared under wasm",
            "struct shared had another size when it was bound",
        ]);
}
