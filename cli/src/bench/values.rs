//! Checked values, for suite files and the command line.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::Deserialize;

use super::results::{FLOOR, GLIBC};
use crate::message::is_control;

const LONGEST_NAME: usize = 64;
const MOST_RUNS: u32 = 100_000;
const MOST_SECONDS: f64 = 1e7;

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        // Lists on the command line are split at these two.
        let is_refused = |character| matches!(character, ',' | '=') || is_control(character);
        if name.trim().is_empty()
            || name.chars().count() > LONGEST_NAME
            || name.contains(is_refused)
        {
            return Err(format!(
                "a name has 1 to {LONGEST_NAME} characters, and no comma, = or control character"
            ));
        }
        Ok(Self(name))
    }
}

pub fn check_not_reserved(allocator: &str) -> Result<(), String> {
    match allocator {
        GLIBC | FLOOR => Err(format!("the name '{allocator}' is reserved")),
        _ => Ok(()),
    }
}

/// What a system call can take.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Text(pub String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.contains('\0') {
            true => Err("a string cannot hold a NUL"),
            false => Ok(Self(text)),
        }
    }
}

#[derive(Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(try_from = "String")]
pub struct Variable(pub String);

impl TryFrom<String> for Variable {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name.is_empty() || name.contains(['=', '\0']) {
            Err("the name of a variable cannot be empty, or hold = or a NUL")
        } else if name == "LD_PRELOAD" {
            Err("moat bench sets LD_PRELOAD itself; give an [[allocator]] its library")
        } else {
            Ok(Self(name))
        }
    }
}

pub struct Arguments(pub Vec<Text>);

impl<'de> Deserialize<'de> for Arguments {
    fn deserialize<Source: Deserializer<'de>>(source: Source) -> Result<Self, Source::Error> {
        source.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Arguments {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(r#"a program and its arguments, such as ["sort", "-n"]"#)
    }

    fn visit_seq<List: SeqAccess<'de>>(mut self, mut list: List) -> Result<Self, List::Error> {
        while let Some(text) = list.next_element()? {
            self.0.push(text);
        }
        match self.0.first() {
            Some(program) if !program.0.is_empty() => Ok(self),
            _ => Err(de::Error::custom("the list must begin with a program")),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub struct Runs(pub u32);

impl TryFrom<i64> for Runs {
    type Error = String;

    fn try_from(count: i64) -> Result<Self, String> {
        match u32::try_from(count) {
            Ok(count @ 1..=MOST_RUNS) => Ok(Self(count)),
            _ => Err(format!("runs must be a whole number from 1 to {MOST_RUNS}")),
        }
    }
}

impl FromStr for Runs {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<i64>().unwrap_or(0).try_into()
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        match seconds > 0.0 && seconds <= MOST_SECONDS {
            true => Ok(Self(Duration::from_secs_f64(seconds))),
            false => Err(format!(
                "a time-out is a number of seconds, above 0 and up to {MOST_SECONDS}"
            )),
        }
    }
}

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<f64>().unwrap_or(0.0).try_into()
    }
}
