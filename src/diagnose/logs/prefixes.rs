//! Takes off what a supervisor or launcher puts before each line of its children, which would hide their traces.

use super::{
    level::{self, Level},
    line,
    pattern::LazyRegex,
};

const LONGEST_PREFIX: usize = 100;
const MOST_PREFIXES: usize = 8;

/// Tags that name the process which wrote a line, and that no program's own message opens with.
static TAG: LazyRegex = LazyRegex::new(concat!(
    r"^(?:",
    // vLLM and Ray: `(Worker pid=7) `
    r"\([\w.: -]+ pid=\d+(?:, ip=[\d.]+)?\) ?",
    // PyTorch and MPI: `[rank0]: `, `[1,0]<stderr>:`
    r"|\[rank\d+\]: ?|\[\d+,\d+\]<std(?:out|err)>:",
    // concurrently and its like: `[0] `, `[worker-1] `
    r"|\[(?:\d|[a-z][\w.-]*-\d+)\](?: |$)",
    // Foreman, Compose, PM2 and supervisor-stdout: `web.1 | `, `0|shop | `, `shop stderr | `
    r"|(?:\d\d:\d\d:\d\d )?(?:[a-z][\w-]*[._-]\d+|\d+\|[\w.-]+|PM2|[\w.-]+ std(?:out|err)) *\|(?: |$)",
    r")(?<text>)"
));

/// The lines that are not blank, without their prefixes, and with each process's trace in one piece.
pub fn plain_lines(log: &str) -> Vec<&str> {
    let mut lines: Vec<_> = log.lines().map(str::trim_end).map(PrefixedLine::of).collect();
    for prefix in prefixes_of_frames(&lines) {
        prefix.take_off(&mut lines);
    }
    lines.retain(|line| !line.text.is_empty());
    untangled(lines)
}

struct PrefixedLine<'a> {
    /// Tells one process from another. Empty for a line without a tag.
    writer: &'a str,
    text: &'a str,
}

impl<'a> PrefixedLine<'a> {
    fn of(line: &'a str) -> Self {
        let may_have_a_tag = line.starts_with(['(', '[']) || line.contains('|');
        let end = may_have_a_tag.then(|| TAG.start_of("text", line)).flatten().unwrap_or(0);
        let (tag, text) = line.split_at(end);
        // Foreman's tag opens with the time.
        let writer = if level::clock(tag).is_some() { tag.split_once(' ').map_or(tag, |(_, name)| name) } else { tag };
        Self { writer, text }
    }
}

/// Any other prefix gives itself away by standing before a stack frame.
fn prefixes_of_frames<'a>(lines: &[PrefixedLine<'a>]) -> Vec<Prefix<'a>> {
    let mut prefixes: Vec<Prefix> = Vec::new();
    for line in lines {
        if prefixes.len() < MOST_PREFIXES && prefixes.iter().all(|known| known.rest_of(line.text).is_none()) {
            prefixes.extend(Prefix::before_the_frame_in(line.text));
        }
    }
    // An error that is flattened into one line has text before its frames too, but no other line shares that.
    let opens_a_message = |prefix: &Prefix| {
        let mut rests = lines.iter().filter_map(|line| prefix.rest_of(line.text));
        rests.any(|rest| rest.starts_with(|c: char| !c.is_whitespace()))
    };
    prefixes.retain(opens_a_message);
    prefixes
}

struct Prefix<'a> {
    /// As one line has it. Its numbers, such as the time, differ in the others.
    sample: &'a str,
    ends_in_a_space: bool,
}

impl<'a> Prefix<'a> {
    fn before_the_frame_in(line: &'a str) -> Option<Self> {
        const FRAMES: [&str; 6] = ["  File \"", "\tat ", "   at ", "\tfrom ", " goroutine 1 [", " #0 /"];
        let (at, frame) = FRAMES.iter().filter_map(|&frame| Some((line.find(frame)?, frame))).min()?;
        // Unlike "at most", a frame names a place.
        if !line[at..].contains(['(', ':', '"', '[']) {
            return None;
        }
        let sample = line[..at].trim_end();
        let ends_in_a_space = sample.len() < at || !frame.starts_with('\t') && frame != FRAMES[0];
        let is_a_prefix = (1..=LONGEST_PREFIX).contains(&sample.len()) && !sample.starts_with('{');
        is_a_prefix.then_some(Self { sample, ends_in_a_space })
    }

    fn rest_of<'b>(&self, line: &'b str) -> Option<&'b str> {
        let is_digit = |c: char| c.is_ascii_digit();
        let (mut sample, mut rest) = (self.sample, line);
        while let Some(next) = sample.chars().next() {
            if is_digit(next) && rest.starts_with(is_digit) {
                (sample, rest) = (sample.trim_start_matches(is_digit), rest.trim_start_matches(is_digit));
            } else {
                (sample, rest) = (&sample[next.len_utf8()..], rest.strip_prefix(next)?);
            }
        }
        Some(rest.strip_prefix(' ').filter(|_| self.ends_in_a_space).unwrap_or(rest))
    }

    /// A logger's header stays on ordinary lines for its level, and on a trace that is only a warning.
    fn take_off(&self, lines: &mut [PrefixedLine]) {
        let level = level::split(&format!("{} ", self.sample)).map(|(level, _)| level);
        if level.is_some_and(|level| level < Level::Error) {
            return;
        }
        for line in lines {
            let Some(rest) = self.rest_of(line.text) else { continue };
            if level.is_some() && !line::is_of_a_trace(rest) {
                continue;
            }
            let prefix = &line.text[..line.text.len() - rest.len()];
            if line.writer.is_empty() && level::clock(prefix).is_none() {
                line.writer = prefix;
            }
            line.text = rest;
        }
    }
}

/// Workers that crash together take turns to write, so a line that continues a trace goes back to its writer's last.
fn untangled(lines: Vec<PrefixedLine<'_>>) -> Vec<&str> {
    let mut blocks: Vec<(&str, Vec<&str>)> = Vec::new();
    for PrefixedLine { writer, text } in lines {
        let own = blocks.iter().rposition(|(known, _)| *known == writer);
        let continues = |at: &usize| blocks[*at].1.last().is_some_and(|last| line::continues_a_trace(last, text));
        let continued = own.filter(continues);
        let mut block = continued.map_or((writer, Vec::new()), |at| blocks.remove(at));
        block.1.push(text);
        blocks.push(block);
    }
    blocks.into_iter().flat_map(|(_, texts)| texts).collect()
}
