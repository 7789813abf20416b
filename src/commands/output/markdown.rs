//! An answer as Markdown, for a pull request or a job summary.
//!
//! A backslash does not keep GitHub or GitLab from acting on a mention, a link or a reference. So every word that is not
//! plainly a word is set as code, where nothing is markup.

use std::sync::LazyLock;

use regex::Regex;

use super::{Layout, Table, Unready, cluster_flags::led_to_the_cluster, layout};
use crate::{
    api::PodFailureDiagnosis,
    model::Time,
    sections::{self, Form, Section, Sections},
};

/// A word, with the punctuation of a sentence around it.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^([("]*)(.*?)([)".,;:]*)$"#).expect("the pattern is valid"));
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^([A-Za-z0-9]+([-'/][A-Za-z0-9]+)*|[-+]?[0-9.]+[a-z%]*|[0-9]{2}(:[0-9]{2})+|[-+][0-9]+h[0-9]+m|[→└…]|)$",
    )
    .expect("the pattern is valid")
});

#[derive(Default)]
pub struct Markdown {
    /// The flags that lead a command to the cluster, each after a space.
    pub cluster_flags: String,
}

impl Layout for Markdown {
    /// GitHub refuses a comment of more than 65,536 characters.
    const MOST_IN_FULL: usize = 8;

    fn headline(&self, text: &str) -> String {
        format!("## {}\n", inline(text))
    }

    fn heading(&self, text: &str) -> String {
        format!("### {}\n\n", inline(text))
    }

    fn paragraph(&self, text: &str) -> String {
        format!("{}\n", inline(text))
    }

    fn cluster_flags(&self) -> &str {
        &self.cluster_flags
    }

    fn footnote(&self, text: &str) -> String {
        self.paragraph(text)
    }

    fn notes(&self, notes: &[String]) -> String {
        list(notes.iter().map(|note| super::sentence(note)))
    }

    fn table(&self, Table(rows): &Table) -> String {
        let Some((heading, body)) = rows.split_first() else { return String::new() };
        // A bar ends a cell even inside code.
        let line = |row: &Vec<String>| {
            row.iter().map(|cell| format!("| {} ", inline(&cell.replace('|', "¦")))).collect::<String>() + "|\n"
        };
        format!("{}{}|\n{}", line(heading), "|---".repeat(heading.len()), body.iter().map(line).collect::<String>())
    }

    fn diagnosis(&self, diagnosis: &PodFailureDiagnosis, sections: &Sections, now: Time) -> String {
        let (cause, subject) = (&diagnosis.spec.cause, sections::subject(diagnosis));
        let title = if subject.is_empty() { cause.clone() } else { format!("{cause} in {subject}") };
        let opening = [format!("### {}\n", inline(&title)), self.paragraph(&sections::standing(diagnosis, now))];
        layout::join(opening.into_iter().chain(self.sections(sections)))
    }

    fn block(&self, title: &str, subject: &str, sections: &Sections) -> String {
        layout::join([format!("### {title}: {}\n", inline(subject))].into_iter().chain(self.sections(sections)))
    }

    fn unready(&self, unready: &Unready) -> String {
        unready.heading().map(|heading| format!("{heading}\n{}", list(unready.lines()))).unwrap_or_default()
    }
}

impl Markdown {
    fn sections(&self, sections: &Sections) -> impl Iterator<Item = String> {
        sections.0.iter().map(|it| section(&led_to_the_cluster(it, &self.cluster_flags)))
    }
}

fn section(Section { label, lines, form }: &Section) -> String {
    let label = if label.is_empty() { String::new() } else { format!("**{label}:** ") };
    let label_line = if label.is_empty() { String::new() } else { format!("{}\n", label.trim_end()) };
    if *form != Form::Prose {
        let text = lines.join("\n");
        let fence = backticks_for(&text, 3);
        return format!("{label_line}{fence}\n{text}\n{fence}\n");
    }
    // Lines that are not marked as the items of the first one are its equals.
    let (first, rest) = lines.split_first().expect("a section has a line");
    match rest.iter().map(|line| line.strip_prefix("- ")).collect::<Option<Vec<_>>>() {
        Some(items) => format!("{label}{}\n{}", inline(first), list(items)),
        None => format!("{label_line}{}", list(lines)),
    }
}

fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| format!("- {}\n", inline(item.as_ref()))).collect()
}

fn inline(text: &str) -> String {
    text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

fn word(word: &str) -> String {
    let (_, [before, core, after]) = WORD.captures(word).expect("any word matches").extract();
    let (closing, after) = after.split_at(closing_length(core, after));
    let core = &format!("{core}{closing}");
    // The parser drops one space at each end, which keeps a backtick of the word's own from joining the fence.
    let (fence, space) = (backticks_for(core, 1), if core.contains('`') { " " } else { "" });
    if PLAIN.is_match(core) { word.to_owned() } else { format!("{before}{fence}{space}{core}{space}{fence}{after}") }
}

/// How much of the punctuation after a word closes the word's own brackets and quotes, as in `$(HOST)`.
fn closing_length(core: &str, after: &str) -> usize {
    let closes_all = |length: &usize| {
        let count = |mark| core.matches(mark).count() + after[..*length].matches(mark).count();
        count('(') <= count(')') && count('"').is_multiple_of(2)
    };
    (0..=after.len()).find(closes_all).unwrap_or(0)
}

/// More backticks in a row than the text has.
fn backticks_for(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_keeps_its_own_brackets_and_quotes_inside_the_code() {
        for (text, expected) in [
            ("$(H)", "`$(H)`"),
            ("(uses $(H)).", "(uses `$(H)`)."),
            (r#"f(g("x")), a="b":"#, r#"`f(g("x"))`, `a="b"`:"#),
            (r#"(a_b) ("word") f(x."#, r#"(`a_b`) ("word") `f(x`."#),
        ] {
            assert_eq!(super::inline(text), expected);
        }
    }
}
