//! Becoming the program. This calls `execve` itself: std's `exec` would reset SIGPIPE.

use std::ffi::{c_char, CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, ptr};

use super::Environment;
use crate::message::{reason, Failure, Status};
use crate::program::{Format, SHELL};

/// Returns only if the program could not be started. `arguments` begins with `argv[0]`.
pub fn exec(path: &Path, arguments: &[OsString], environment: &Environment) -> Failure {
    let error = execve(path, arguments, environment);
    if error.raw_os_error() == Some(libc::ENOEXEC) && matches!(Format::of(path), Format::Text) {
        let mut for_shell = vec![SHELL.into(), "--".into(), path.into()];
        for_shell.extend_from_slice(&arguments[1..]);
        let shell = Path::new(SHELL);
        return failure(shell, &execve(shell, &for_shell, environment));
    }
    failure(path, &error)
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    let name = path.display();
    if error.kind() != io::ErrorKind::NotFound {
        return Failure::new(Status::CannotExecute, format!("{name}: {}", reason(error)));
    }
    // The file was there a moment ago, so what is missing is its interpreter.
    let message = match Format::of(path).interpreter() {
        Some(interpreter) => format!(
            "{name}: cannot start its interpreter {}: {}",
            interpreter.display(),
            reason(error)
        ),
        None => format!("{name}: {}", reason(error)),
    };
    Failure::new(Status::NotFound, message)
}

fn execve(path: &Path, arguments: &[OsString], environment: &Environment) -> io::Error {
    let path = c_string(path);
    let arguments: Vec<CString> = arguments.iter().map(c_string).collect();
    let entries: Vec<CString> = environment.entries().iter().map(c_string).collect();
    let argv = pointers(&arguments);
    let envp = pointers(&entries);
    // SAFETY: both arrays end in NULL, and their strings outlive the call.
    unsafe { libc::execve(path.as_ptr(), argv.as_ptr(), envp.as_ptr()) };
    io::Error::last_os_error()
}

fn c_string(text: impl AsRef<OsStr>) -> CString {
    CString::new(text.as_ref().as_bytes()).expect("arguments and variables hold no NUL")
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    let pointers = strings.iter().map(|string| string.as_ptr());
    pointers.chain([ptr::null()]).collect()
}
