//! Draws a memory curve with block characters.

use crate::{
    api::{self, Memory},
    text,
};

const ROWS: usize = 5;
/// A cell that is filled to none, one, and up to eight of its eighths.
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn lines(memory: &Memory) -> Vec<String> {
    let curve = &memory.curve_mebibytes[..memory.curve_mebibytes.len().min(api::CURVE_ITEMS)];
    let (Some(from), Some(to), false) = (memory.from, memory.to, curve.is_empty()) else { return Vec::new() };
    let top = memory.top_mebibytes();
    let label = text::quantity((top as u64).saturating_mul(1 << 20));
    let width = label.len();
    let row = |row: usize| {
        let is_the_limit = row == ROWS - 1 && memory.limit_bytes.is_some();
        let cell = |&mebibytes: &i64| {
            let eighths = (mebibytes as f64 / top * (8 * ROWS) as f64).ceil() as usize;
            let block = BLOCKS[eighths.saturating_sub(8 * row).min(8)];
            if block == ' ' && is_the_limit { '┄' } else { block }
        };
        let axis = match row {
            0 => format!("{:>width$} ┤", 0),
            _ if row == ROWS - 1 => format!("{label} ┤"),
            _ => format!("{:width$} │", ""),
        };
        let cells: String = curve.iter().map(cell).collect();
        format!("{axis}{cells}{}", if is_the_limit { " limit" } else { "" }).trim_end().to_owned()
    };
    let format = if to.as_second() - from.as_second() < 86_400 { "%H:%M:%SZ" } else { "%b %-d %H:%MZ" };
    let [from, to] = [from, to].map(|time| time.strftime(format).to_string());
    let times = format!("{:width$}  {from} {to:>rest$}", "", rest = curve.len().saturating_sub(from.len() + 1));
    (0..ROWS).rev().map(row).chain([times]).collect()
}
