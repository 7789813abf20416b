//! The pages of causes and checks, as text for a terminal.

use super::{Layout, Terminal};
use crate::cause::catalogue::PageText;

pub fn page(title: &'static str, text: &PageText) -> String {
    let sections = [(title, text.meaning)].into_iter().chain(text.sections());
    super::join(sections.map(|(heading, markdown)| section(heading, markdown.lines().map(paragraph).collect())))
}

pub fn section(heading: &str, body: String) -> String {
    Terminal::default().heading(heading) + &body
}

pub fn row(name: &str, width: usize, meaning: &str) -> String {
    let name = format!("  {name:width$}");
    wrap(meaning, &name, &" ".repeat(name.len()))
}

fn paragraph(line: &str) -> String {
    match line.strip_prefix("- ") {
        Some(item) => wrap(item, "  - ", "    "),
        // A command stays on one line, so that it can be copied.
        None if line.is_empty() || line.starts_with("    ") => format!("{line}\n"),
        None => wrap(line, "  ", "  "),
    }
}

pub fn wrap(text: &str, first_indent: &str, indent: &str) -> String {
    let options = textwrap::Options::new(textwrap::termwidth().clamp(50, 120))
        .initial_indent(first_indent)
        .subsequent_indent(indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options) + "\n"
}
