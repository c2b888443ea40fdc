//! Which allocators race: those installed, those of the suite, and those of `-a`.

use std::env::consts::ARCH;
use std::path::Path;

use super::results::{Allocator, GLIBC};
use super::suite::{self, Base};
use super::values::{self, Name};
use super::{files, folders, MOST_ALLOCATORS};
use crate::launch::Library;
use crate::{message, options};

/// Chooses from `-a`'s arguments. glibc is first.
pub fn choose(
    from_suite: Vec<suite::Allocator>,
    arguments: &[String],
) -> Result<Vec<Allocator>, String> {
    let mut known = installed();
    for suite::Allocator { row, base } in from_suite {
        let allocator = match base {
            Some(base) => derive(row, &base, &known)?,
            None => locate(row)?,
        };
        define(&mut known, allocator);
    }
    let (mut wanted, mut has_list) = (vec![GLIBC], false);
    for argument in arguments {
        let (list, library) = split(argument);
        if let Some(list) = list {
            wanted.extend(list.split(',').map(str::trim));
            has_list = true;
        }
        if let Some((name, path)) = library {
            let hint = match path.contains(',') {
                true => "; a path runs to the end, so repeat -a for what follows it",
                false => "",
            };
            let allocator =
                given(name, path).map_err(|problem| format!("-a {argument}: {problem}{hint}"))?;
            if wanted.contains(&name) {
                return Err(format!("-a {argument}: the name '{name}' is used twice"));
            }
            define(&mut known, allocator);
            wanted.push(name);
        }
    }
    let chosen = if has_list {
        pick(&known, &wanted)?
    } else {
        known
    };
    if chosen.len() > MOST_ALLOCATORS {
        return Err(format!("a race has at most {MOST_ALLOCATORS} allocators"));
    }
    Ok(chosen)
}

/// Into a list of names, and a last `NAME=PATH`, whose path may hold commas.
fn split(argument: &str) -> (Option<&str>, Option<(&str, &str)>) {
    let Some((names, path)) = argument.split_once('=') else {
        return (Some(argument), None);
    };
    match names.rsplit_once(',') {
        Some((list, name)) => (Some(list), Some((name.trim(), path))),
        None => (None, Some((names, path))),
    }
}

fn pick(known: &[Allocator], wanted: &[&str]) -> Result<Vec<Allocator>, String> {
    let mut chosen: Vec<Allocator> = Vec::new();
    for name in wanted {
        let Some(allocator) = known.iter().find(|allocator| allocator.name == *name) else {
            let names = names(known);
            return Err(format!(
                "-a: no allocator is named '{name}'; give NAME=PATH.so, or one of {names}"
            ));
        };
        if chosen.iter().all(|earlier| earlier.name != *name) {
            if let Some(reason) = &allocator.absent {
                message::say(&format!("warning: {name} is left out: {reason}"));
            }
            chosen.push(allocator.clone());
        }
    }
    Ok(chosen)
}

fn names(known: &[Allocator]) -> String {
    let names: Vec<&str> = known.iter().map(|allocator| &*allocator.name).collect();
    names.join(", ")
}

/// The row's own settings win over its base's.
fn derive(row: Allocator, base: &Base, known: &[Allocator]) -> Result<Allocator, String> {
    let Base { name, origin } = base;
    let Some(mut allocator) = known.iter().find(|known| known.name == *name).cloned() else {
        return Err(format!(
            "{origin}: base: no allocator is named '{name}'; give one of {}",
            names(known)
        ));
    };
    allocator.name = row.name;
    allocator.env.extend(row.env);
    let layers = allocator.options.into_iter().chain(row.options);
    allocator.options = layers
        .filter(|text| !text.is_empty())
        .reduce(|first, last| format!("{first},{last}"));
    Ok(allocator)
}

/// A definition replaces an earlier one of its name, unless only that one is there to be raced.
fn define(known: &mut Vec<Allocator>, allocator: Allocator) {
    match known
        .iter_mut()
        .find(|earlier| earlier.name == allocator.name)
    {
        Some(earlier) if allocator.absent.is_some() && earlier.absent.is_none() => {}
        Some(earlier) => *earlier = allocator,
        None => known.push(allocator),
    }
}

fn given(name: &str, path: &str) -> Result<Allocator, String> {
    let Name(name) = name.to_owned().try_into()?;
    values::check_not_reserved(&name)?;
    let library = Some(preloadable(Path::new(path))?);
    Ok(Allocator {
        name,
        library,
        ..Allocator::default()
    })
}

fn locate(mut allocator: Allocator) -> Result<Allocator, String> {
    match allocator.library.as_deref().map(Path::new) {
        None => return Ok(moat(allocator)),
        Some(path) if !path.exists() => {
            allocator.absent = Some(format!("{} is missing", path.display()))
        }
        Some(path) => {
            let library =
                preloadable(path).map_err(|problem| format!("{}: {problem}", allocator.name));
            allocator.library = Some(library?);
        }
    }
    Ok(allocator)
}

/// The path has its links resolved, so it names the version, and one library has one path.
fn preloadable(path: &Path) -> Result<String, String> {
    let path = files::absolute(path)?;
    if !Path::new(&path).is_file() {
        return Err(format!("{path} is not a file"));
    }
    Library::open(path.clone().into()).map_err(|failure| failure.message)?;
    Ok(path)
}

fn moat(allocator: Allocator) -> Allocator {
    let library = Library::find().map_err(|failure| failure.message);
    with_library(
        allocator,
        library.and_then(|library| preloadable(library.path())),
    )
}

fn with_library(mut allocator: Allocator, library: Result<String, String>) -> Allocator {
    match library {
        Ok(path) => allocator.library = Some(path),
        Err(reason) => allocator.absent = Some(reason),
    }
    allocator
}

fn installed() -> Vec<Allocator> {
    let named = |name: &str| Allocator {
        name: name.to_owned(),
        ..Allocator::default()
    };
    let scudo = format!("libclang_rt.scudo_standalone-{ARCH}.so");
    let peers: [(&str, &[&str]); 6] = [
        ("jemalloc", &["libjemalloc.so.2"]),
        (
            "tcmalloc",
            &["libtcmalloc_minimal.so.4", "libtcmalloc.so.4"],
        ),
        ("mimalloc2", &["libmimalloc.so.2"]),
        ("mimalloc3", &["libmimalloc.so.3"]),
        (
            "mimalloc-secure",
            &["libmimalloc-secure.so.3", "libmimalloc-secure.so.2"],
        ),
        ("scudo", &[&scudo, "libclang_rt.scudo_standalone.so"]),
    ];
    let folders = folders::usual();
    let mut allocators = vec![named(GLIBC)];
    for (name, files) in peers {
        let mut paths = files
            .iter()
            .flat_map(|file| folders.iter().map(move |folder| folder.join(file)));
        let library = paths.find_map(|path| preloadable(&path).ok());
        allocators.push(with_library(
            named(name),
            library.ok_or("not installed".to_owned()),
        ));
    }
    allocators.push(moat(named("moat")));
    for preset in options::preset_names().filter(|preset| *preset != "default") {
        let options = Some(format!("preset={preset}"));
        allocators.push(moat(Allocator {
            options,
            ..named(&format!("moat-{preset}"))
        }));
    }
    allocators
}
