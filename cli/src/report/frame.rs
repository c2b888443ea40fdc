//! One frame of a stack, in JSON and in text.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::symbols::Place;

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Frame {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// An address in the module's file, inside the instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_id: Option<String>,
    /// The next frame has the same address.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inlined: bool,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

impl Frame {
    /// With the names of `places`. One frame becomes several where calls were inlined.
    pub fn at(self, places: Option<&Vec<Place>>) -> Vec<Self> {
        let Some(places) = places else {
            return vec![self];
        };
        let frames = places.iter().enumerate().map(|(index, place)| Self {
            function: place.function.clone().or_else(|| self.function.clone()),
            file: place.file.clone(),
            line: place.line.map(u64::from),
            inlined: index + 1 < places.len(),
            ..self.clone()
        });
        frames.collect()
    }
}

/// Control characters are not escaped.
impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let location = match (&self.file, self.line, &self.module, self.offset) {
            (Some(file), Some(line), ..) => format!("{file}:{line}"),
            (Some(file), ..) => file.clone(),
            (_, _, Some(module), Some(offset)) => format!("{module}+{offset:#x}"),
            (_, _, Some(module), None) => module.clone(),
            (.., Some(offset)) => format!("{offset:#x}"),
            _ => "unknown place".to_owned(),
        };
        let inlined = if self.inlined { ", inlined" } else { "" };
        match &self.function {
            Some(function) => write!(formatter, "{function} ({location}{inlined})"),
            None => formatter.write_str(&location),
        }
    }
}
