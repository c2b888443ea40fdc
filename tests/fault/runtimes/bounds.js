// V8 checks WebAssembly's bounds with guard pages and a SIGSEGV handler.
const bytes = [
  [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  [1, 6, 1, 0x60, 1, 0x7f, 1, 0x7f], // a type: i32 to i32
  [3, 2, 1, 0], // a function of that type
  [5, 3, 1, 0, 1], // one page of memory
  [7, 8, 1, 4, ...Buffer.from("load"), 0, 0], // its export
  [10, 9, 1, 7, 0, 0x20, 0, 0x28, 2, 0, 0x0b], // its body: i32.load of the argument
].flat();
const { load } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports;

let traps = 0;
for (let page = 0; page <= 1000; page++) {
  try {
    load(page * 65536);
  } catch (error) {
    traps += error instanceof WebAssembly.RuntimeError;
  }
}
console.log(`${traps} traps`);
