//! What each kind of report means, and where to look.

pub fn for_kind(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "overflow" => {
            "An access went outside its block. Compare its length with the size that was \
             allocated: look for unchecked input, or no room for a string's final zero."
        }
        "use-after-free" => {
            "A block was used after it was freed. Look for a pointer that outlives the free, or \
             that was kept across a realloc. Run with sample=1 to see where the block was \
             allocated and freed."
        }
        "double-free" => {
            "A block was freed twice. Look for two owners, or an error path that frees what its \
             caller frees too, or a block that outlived its private heap. Run with trace=on to \
             see the first free."
        }
        "invalid-free" => {
            "The pointer is not one that malloc returned. Look for a pointer that was advanced or \
             never set, or that points to the stack or to static data."
        }
        "size-mismatch" => {
            "A block was freed with another size or function than it was made with. Look for \
             delete without [], or a base class without a virtual destructor."
        }
        "null-pointer" => {
            "A null pointer was used. Look for an allocation or a lookup whose result is not \
             checked."
        }
        "corruption" => {
            "A stray store damaged memory earlier: the stack shows only where that was noticed. \
             Run with sample=1 to catch the store itself."
        }
        "fault" => {
            "The processor refused an instruction. After a stack overflow, look for recursion or \
             a huge array; after SIGFPE, for a divisor of zero. Otherwise find the register that \
             holds the bad address, and trace where its value came from."
        }
        "leak" => {
            "Nothing points to a block that was never freed. Look for a return, or an assignment, \
             that drops the last pointer."
        }
        "test" => "Somebody ran moat ctl test-report, to see where reports go. Nothing is wrong.",
        _ => return None,
    })
}
