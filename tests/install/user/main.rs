#[global_allocator]
static ALLOCATOR: moat::Moat = moat::Moat;

#[derive(Clone)]
#[repr(align(4096))]
struct Page(u8);

extern "C" {
    fn strdup(text: *const u8) -> *mut u8;
    fn free(block: *mut u8);
}

fn main() {
    moat::set("preset=strict").unwrap();
    assert!(moat::set("zero=\0").is_err());
    let workers = (1..4).map(|number| {
        std::thread::spawn(move || {
            let mut pages = vec![Page(number); 1];
            pages.resize(40, Page(0));
            assert!(pages[0].0 == number && pages.as_ptr().cast::<u8>().align_offset(4096) == 0);
            (0..50_000).map(|each| each.to_string()).collect::<Vec<_>>()
        })
    });
    for worker in workers.collect::<Vec<_>>() {
        assert_eq!(worker.join().unwrap()[12_345], "12345");
    }
    assert_eq!(moat::room(vec![0_u8; 13].as_ptr()), Some(13));
    assert_eq!(moat::room(&ALLOCATOR), None);
    // SAFETY: none, on purpose. libc's block is Moat's too, and the second free is blocked.
    unsafe {
        let copy = strdup([b'C', 0].as_ptr());
        assert_eq!(moat::room(copy), Some(2));
        free(std::hint::black_box(copy));
        free(copy);
    }
    assert_eq!(moat::verify(), 0);
    println!("went on");
}
