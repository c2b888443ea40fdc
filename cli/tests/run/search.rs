//! The program is found and started as a shell would do it.

use crate::support::{Finish, Site};

#[test]
fn a_missing_program_exits_127() {
    let site = Site::new();
    let run = |program| site.run(&["--", program]).outcome();
    run("no-such-program").refused(127, "no-such-program: command not found");
    run("").refused(127, "command not found");
    run("./absent").refused(127, "./absent: No such file or directory");
    run("two\nlines").refused(127, r"two\nlines");
}

#[test]
fn a_missing_interpreter_is_named_and_exits_127() {
    let site = Site::new();
    site.write("script", "#!/bin/sh\r\necho ran\r\n", "755");
    site.probe("program", &["-Wl,--dynamic-linker=/absent/ld.so"]);
    let run = |program| site.run(&["--", program]).outcome();
    run("./script").refused(127, r"interpreter /bin/sh\r");
    run("./program").refused(127, "interpreter /absent/ld.so");
}

#[test]
fn a_file_that_cannot_be_executed_exits_126() {
    let site = Site::new();
    site.write("plain", "#!/bin/sh\n", "644");
    site.write("junk", "echo ran\0\n", "755");
    site.write("truncated", "\x7fELF\necho ran\n", "755");
    site.write("endless", "#!./endless\n", "755");
    site.tool("mkfifo", &["-m", "755", "fifo"]);
    site.write("fifo-script", "#!./fifo\n", "755");
    for (program, words) in [
        ("./plain", "Permission denied"),
        ("plain", "Permission denied"),
        ("./bin", "Is a directory"),
        ("./junk", "Exec format error"),
        ("./truncated", "Exec format error"),
        ("./endless", "Too many levels"),
        ("./fifo", "Permission denied"),
        ("./fifo-script", "Permission denied"),
    ] {
        let mut command = site.run(&["--", program]);
        command
            .env("PATH", site.path(""))
            .outcome()
            .refused(126, words);
    }
}

#[test]
fn the_search_passes_over_folders_and_files_that_are_not_executable() {
    let site = Site::new();
    site.write("a/tool/file", "", "644");
    site.write("b/tool", "#!/bin/sh\necho b", "644");
    site.write("c/tool", "#!/bin/sh\necho c", "755");
    site.write("d/tool", "#!/bin/sh\necho d", "755");
    let mut command = site.run(&["--", "tool"]);
    assert_eq!(
        command.env("PATH", "absent:a:b:c:d").outcome().quiet(),
        "c\n"
    );
}

#[test]
fn the_current_folder_is_searched_only_when_path_has_an_empty_entry() {
    let site = Site::new();
    site.write("tool", "#!/bin/sh\necho here", "755");
    let mut command = site.run(&["--", "tool"]);
    for path in ["", ":/bin", "/bin:"] {
        assert_eq!(command.env("PATH", path).outcome().quiet(), "here\n");
    }
    command
        .env("PATH", "/bin")
        .outcome()
        .refused(127, "not found");
    command
        .env_remove("PATH")
        .outcome()
        .refused(127, "not found");
}

#[test]
fn without_path_the_standard_folders_are_searched() {
    let site = Site::new();
    let mut command = site.run(&["--", "echo", "found"]);
    assert_eq!(command.env_remove("PATH").outcome().quiet(), "found\n");
}

#[test]
fn a_script_without_a_shebang_runs_in_sh_on_moat() {
    let site = Site::new();
    site.write("-d/script", "echo \"$0 $1 $LD_PRELOAD\"", "755");
    site.write("empty", "", "755");
    let output = site.run(&["--", "-d/script", "x"]).outcome().quiet();
    assert_eq!(output, format!("-d/script x {}\n", site.library()));
    assert_eq!(site.run(&["--", "./empty"]).outcome().quiet(), "");
}
