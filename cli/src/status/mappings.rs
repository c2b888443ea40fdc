//! The lines of /proc/PID/maps.

const DELETED: &str = " (deleted)";

pub struct Mapping {
    pub start: u64,
    pub end: u64,
    pub permissions: String,
    pub offset: u64,
    /// Empty unless a file is mapped.
    pub path: String,
    pub is_deleted: bool,
}

pub fn parse(maps: &str) -> Vec<Mapping> {
    maps.lines().filter_map(parse_line).collect()
}

fn parse_line(line: &str) -> Option<Mapping> {
    let number = |text| u64::from_str_radix(text, 16).ok();
    let fields: Vec<&str> = line.splitn(6, ' ').collect();
    let (start, end) = fields[0].split_once('-')?;
    let name = fields.get(5).map_or("", |name| name.trim_start());
    let path = if name.starts_with('/') { name } else { "" };
    Some(Mapping {
        start: number(start)?,
        end: number(end)?,
        permissions: fields.get(1)?.to_string(),
        offset: number(fields.get(2)?)?,
        path: path.strip_suffix(DELETED).unwrap_or(path).to_owned(),
        is_deleted: path.ends_with(DELETED),
    })
}

/// The first mapping of each file whose code is mapped too, and so has been loaded and not just read.
pub fn modules(mappings: &[Mapping]) -> impl Iterator<Item = &Mapping> {
    const MOST_SEGMENTS: usize = 4;
    let starts = mappings.iter().enumerate().filter(|(index, first)| {
        let mut segments = mappings[*index..].iter().take(MOST_SEGMENTS);
        first.offset == 0
            && !first.path.is_empty()
            && segments.any(|next| next.path == first.path && next.permissions.contains('x'))
    });
    starts.map(|(_, first)| first)
}
