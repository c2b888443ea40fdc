//! `moat sandbox bind`. A module uses only those listed above it:
//!
//! - `request`: the options, checked
//! - `work`: the folder for work files, and moving the results out of it
//! - `step`: running tools, several at a time
//! - `tools`: finding the compilers
//! - `recipes`: every flag that they get
//! - `headers`: what the headers declare, for each ABI
//! - `interface`: what can be bound, in types that hold for both ABIs
//! - `generate`: the C++ header and the guest's bindings.c
//! - `build`: compiling and linking the back ends

mod build;
mod generate;
mod headers;
mod interface;
mod recipes;
mod request;
mod step;
mod tools;
mod work;

pub use request::Options;

use crate::message::{self, Failure, Status};
use build::Builder;
use interface::Interface;
use recipes::Recipes;
use request::Request;
use tools::Tools;
use work::Work;

pub fn bind(options: Options) -> Result<(), Failure> {
    let request = Request::new(options)?;
    let in_libraries = build::shared_exports(&request)?;
    let tools = Tools::find(&request)?;
    let work = Work::open(&request)?;
    let recipes = Recipes {
        request: &request,
        tools: &tools,
        work: &work,
    };
    let headers = headers::read(&recipes)?;
    interface::check_selection(&request, &headers)?;

    let builder = Builder::new(&recipes);
    let mut exports = Vec::from_iter(in_libraries);
    exports.extend(builder.compile_sources()?);
    let interface = Interface::new(&request, &headers, &exports);
    report_unbound(&interface)?;

    work.write(
        "bindings.c",
        generate::guest(&request, &headers, &interface),
    )?;
    builder.link_back_ends()?;
    work.publish(&request, &generate::host(&request, &headers, &interface))
}

fn report_unbound(interface: &Interface) -> Result<(), Failure> {
    for function in interface.unbound.iter().filter(|each| each.is_reported) {
        let (name, reason) = (&function.name, &function.reason);
        message::say(&format!("warning: cannot bind {name}: {reason}"));
    }
    if interface.functions.is_empty() {
        return Err(failed(
            "no function can be bound. Check that the headers belong to this library",
        ));
    }
    Ok(())
}

fn failed(message: impl Into<String>) -> Failure {
    Failure::new(Status::Failed, message)
}

fn misused(message: impl Into<String>) -> Failure {
    Failure::new(Status::Usage, message)
}
