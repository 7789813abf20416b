//! Builds queries. A name gets into one only as a quoted string.

use std::{fmt, str::FromStr, sync::LazyLock};

use regex::Regex;

use crate::model::{Seconds, Time};

/// One matcher at the start of a list: its label, its operator, and its value with or without quotes.
static MATCHER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*([a-zA-Z_][a-zA-Z0-9_]*)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^,"'=]*)\s*(?:,|$)"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Debug)]
pub struct PromQuery {
    pub expression: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Span {
    At(Time),
    Range { start: Time, end: Time, step: Seconds },
}

impl PromQuery {
    pub fn at(time: Time, expression: String) -> Self {
        Self { expression, span: Span::At(time) }
    }
}

/// The steps that cover this time, with at most this many points. Each stands for the step before it.
pub fn window(from: Time, to: Time, points: i64) -> (Span, Seconds) {
    let step = ((to - from).max(1) + points - 1) / points;
    let steps = ((to - from) / step).max(1);
    (Span::Range { start: to - (steps - 1) * step, end: to, step }, step)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matchers(Vec<String>);

impl Matchers {
    pub fn is(&self, label: &str, value: &str) -> Self {
        self.with(label, "=", value)
    }

    pub fn is_not(&self, label: &str, value: &str) -> Self {
        self.with(label, "!=", value)
    }

    pub fn matches(&self, label: &str, pattern: &str) -> Self {
        self.with(label, "=~", pattern)
    }

    /// Without values, any will do.
    pub fn is_any_of<'a>(&self, label: &str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let choices: Vec<_> = values.into_iter().map(regex::escape).collect();
        if choices.is_empty() { self.clone() } else { self.matches(label, &choices.join("|")) }
    }

    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    /// PromQL reads every escape that JSON writes.
    fn with(&self, label: &str, operator: &str, value: &str) -> Self {
        self.clone().and(Self(vec![format!("{label}{operator}{}", serde_json::json!(value))]))
    }

    /// The metric's samples of the last so many seconds. Prometheus 2 includes both ends of a range, so without the
    /// millisecond a sample could count for two steps.
    pub fn over(&self, metric: &str, seconds: Seconds) -> String {
        format!("{metric}{{{self}}}[{}ms]", seconds * 1000 - 1)
    }
}

impl fmt::Display for Matchers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.join(","))
    }
}

impl FromStr for Matchers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let advice = || r#"expected a label matcher such as cluster=prod or region=~"eu-.*""#.to_owned();
        let text = text.trim();
        let mut rest = text.strip_prefix('{').and_then(|inside| inside.strip_suffix('}')).unwrap_or(text);
        let mut matchers = Self::default();
        while matchers.0.is_empty() || !rest.is_empty() {
            let (whole, [label, operator, value]) = MATCHER.captures(rest).ok_or_else(advice)?.extract();
            let value: String = match value.starts_with('"') {
                true => serde_json::from_str(value).map_err(|_| advice())?,
                false => value.trim().trim_matches('\'').into(),
            };
            matchers = matchers.with(label, operator, &value);
            rest = &rest[whole.len()..];
        }
        Ok(matchers)
    }
}
