//! Finds the values given to secret-like names: `name=x`, `"name": "x"`, `--name x`, `('name', 'x')` and the like.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{
    MASK, arguments,
    explanations::{self, bare},
    names::{self, SecretKind},
    values,
    words::{self, listed},
};

static FRAGMENTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(names::FRAGMENTS).expect("the literals are few")
});

/// Values that switch something on or off.
const SWITCHES: &str = "true false null none nil undefined enabled disabled required optional basic bearer";
/// Words that stand before the secret in a value, as in an Authorization header.
const SCHEMES: &str = "bearer token basic apikey bot";
/// What stands between a name and its value in a URL's query, in escaped JSON and in HTML.
const ENCODED_LINKS: [&str; 7] = ["%3D", "%3d", "%253D", "%22%3A%22", "\\u003d", "&quot;:&quot;", "&#34;:&#34;"];

/// What joins a name to the text after it.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Equals,
    Colon,
    Encoded,
    /// `--password x`
    Flag,
    /// `('password', 'x')`, and Erlang's `{password,<<"x">>}`
    Comma,
    /// `password x`, `password is x` and `| password | x |`
    Space,
}

/// A secret-like name, and the text around it.
struct NameInText<'a> {
    /// The end of the line before the name.
    lead: &'a str,
    name: &'a str,
    kind: SecretKind,
    is_quoted: bool,
    link: Link,
    /// Whether blanks follow the link.
    is_spaced: bool,
    /// All the text from where a value would start.
    value: &'a str,
}

pub fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let bytes = text.as_bytes();
    let mut done = 0;
    for fragment in FRAGMENTS.find_iter(text) {
        if fragment.start() < done {
            continue;
        }
        let start = fragment.start() - bytes[done..fragment.start()].iter().rev().take_while(is_name_byte).count();
        done = fragment.end() + bytes[fragment.end()..].iter().take_while(is_name_byte).count();
        let Some(mention) = NameInText::at(text, start..done) else { continue };
        if let Some(secret) = mention.secret() {
            let offset = text.len() - mention.value.len();
            done = offset + secret.end;
            secrets.push(offset + secret.start..done);
        }
    }
}

impl<'a> NameInText<'a> {
    fn at(text: &'a str, place: Range<usize>) -> Option<Self> {
        let (name, after_name) = (&text[place.clone()], &text[place.end..]);
        let (link, after_link) = value_field(after_name).or_else(|| link_after(name, after_name))?;
        let value = after_link.trim_start_matches([' ', '\t']);
        Some(Self {
            kind: names::kind_of(name)?,
            lead: values::glance_back(&text[..place.start]),
            name,
            is_quoted: after_name.starts_with(['\\', '"', '\'']),
            link,
            is_spaced: value.len() < after_link.len(),
            value,
        })
    }

    /// Where in `value` the secret is, if there is one.
    fn secret(&self) -> Option<Range<usize>> {
        if words::opens_with_placeholder(self.value) {
            return None;
        }
        let secret = match self.link {
            Link::Equals | Link::Colon | Link::Encoded if self.kind == SecretKind::Vague => self.next_word(),
            Link::Equals | Link::Colon => self.assigned(),
            Link::Encoded => Some(0..self.encoded_length()),
            Link::Flag => self.argument(),
            Link::Comma => self.second_of_pair(),
            Link::Space => self.next_word().or_else(|| self.after_remark()),
        }?;
        (!words::is_placeholder(&self.value[secret.clone()])).then_some(secret)
    }

    fn assigned(&self) -> Option<Range<usize>> {
        // A path or an image, as in `open /run/token: ...`, or else syntax such as `auth::Error` and `token == x`.
        let is_in_path = self.link == Link::Colon && self.lead.ends_with('/');
        if is_in_path || self.value.starts_with([':', '?', '=', ',', ';']) {
            return None;
        }

        if let Some(block) = values::block(self.value) {
            return Some(block);
        }
        if self.value.starts_with('\n') {
            return self.on_next_line();
        }
        if let Some(inside) = values::quoted(self.value) {
            return (!self.quotes_a_fact(inside.clone())).then_some(inside);
        }
        let glance = values::glance_ahead(self.value);
        let word = &glance[..values::bare_length(glance)];
        if listed(SCHEMES, word)
            && let Some(rest) = self.value[word.len()..].strip_prefix(' ')
            && !words::is_language(bare(rest.split_ascii_whitespace().next().unwrap_or_default()))
        {
            return Some(word.len() + 1..word.len() + 1 + values::bare_length(rest));
        }
        if self.is_a_fact(word) {
            return None;
        }
        if self.is_spaced && self.is_explained(glance) {
            return generated_word(self.value);
        }
        Some(0..self.unquoted_length())
    }

    /// `Unexpected token: '}'`, `secret: "db" not found` and `"password": "must not be blank"`.
    fn quotes_a_fact(&self, inside: Range<usize>) -> bool {
        let (content, after) = (&self.value[inside.clone()], &self.value[inside.end..]);
        let is_syntax = self.name == "token" && self.lead.to_lowercase().ends_with("unexpected ") && content.len() < 12;
        let is_not_found = after.trim_start_matches(['\\', '"', '\'']).starts_with(" not found");
        let is_message = self.link == Link::Colon
            && content.split(' ').nth(2).is_some()
            && explanations::is_explanation("", "", SecretKind::Password, values::glance_ahead(content))
            && !content.split(' ').any(words::is_generated);
        is_syntax || is_message || words::is_path(content) || (is_not_found && !words::is_generated(content))
    }

    fn is_a_fact(&self, word: &str) -> bool {
        let is_structure = self.is_quoted && word.starts_with(['{', '[']);
        is_structure
            || words::is_placeholder(word)
            || words::is_path(word)
            || listed(SWITCHES, bare(word))
            || (self.kind == SecretKind::Topic && (explanations::is_complaint(word) || word.parse::<u16>().is_ok()))
            || (self.name.ends_with("PWD") && word.starts_with('/'))
            || (self.link == Link::Colon && !self.is_spaced && !self.is_quoted && self.completes_an_address(word))
    }

    /// `auth:8080`, `shop-auth:1.4.2`, `ERROR:shop.auth:Cannot` and an ARN's `:secret:name`.
    fn completes_an_address(&self, word: &str) -> bool {
        let is_host = !self.name.contains(char::is_uppercase) && !self.name.contains('_');
        let could_be_pin = self.kind == SecretKind::Password && !self.name.contains('-');
        let first = word.split([':', '/', '@']).next().map_or(word, bare);
        let is_port = first.parse::<u16>().is_ok();
        let previous = self.lead.trim_end_matches(['\\', '"', '\'', ' ']);
        let is_short_commit = first.len() == 7 && first.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_image = previous.ends_with("image") || is_short_commit;
        let is_in_arn = self.lead.rsplit(' ').next().is_some_and(|start| start.contains("arn:"));
        let is_in_chain = self.lead.ends_with(':') && self.kind != SecretKind::Password && words::is_language(first);
        is_in_arn || is_in_chain || (is_host && !could_be_pin && (is_port || is_image || words::is_version(first)))
    }

    fn is_explained(&self, glance: &str) -> bool {
        let first = glance.split(' ').next().unwrap_or(glance);
        if self.link == Link::Equals {
            return explanations::is_complaint(bare(first)) || words::is_code(glance);
        }
        // `secret "db-password": object not registered` names a thing.
        let before_quote = self.lead.trim_end_matches(['\\', '"', '\'']);
        let names_a_thing =
            self.is_quoted && before_quote.strip_suffix(' ').is_some_and(|it| it.ends_with(char::is_alphabetic));
        // "first pass: 3 errors" counts something.
        let is_count = self.name == "pass" && bare(first).len() <= 3 && words::is_number(bare(first));
        is_count
            || (names_a_thing && words::is_language(bare(first)))
            || explanations::is_explanation(self.lead, self.name, self.kind, glance)
    }

    fn unquoted_length(&self) -> usize {
        let opens_line = self.lead.trim_start_matches([' ', '\t', '-']).is_empty();
        let opens_field = self.lead.trim_end().ends_with([',', '(', '{', '[', '"', '\'']);
        let is_in_connection_string = self.lead.trim_end().ends_with(';') && self.link == Link::Equals;
        if self.lead.ends_with(['?', '&']) {
            values::bare_length_before(self.value, '&')
        } else if opens_line && self.is_spaced && self.kind == SecretKind::Password {
            // In YAML and property files it runs to the end of its line.
            self.value.find('\n').unwrap_or(self.value.len())
        } else if opens_line || opens_field || is_in_connection_string {
            values::spaced_length(self.value)
        } else {
            // In a sentence the next words are the sentence's, unless one is plainly more of the secret.
            let first = values::bare_length(self.value);
            let more = self.value[first..].starts_with(' ').then(|| generated_word(&self.value[first..])).flatten();
            more.map_or(first, |word| first + word.end)
        }
    }

    /// A value that has the next line to itself.
    fn on_next_line(&self) -> Option<Range<usize>> {
        let line = self.value[1..].trim_start_matches([' ', '\t']).trim_start_matches("- ");
        let start = self.value.len() - line.len();
        let inside = values::quoted(line).unwrap_or_else(|| 0..values::bare_length(line));
        let (word, after) = (&line[inside.clone()], values::glance_ahead(&line[inside.end..]));
        let is_alone = after.trim_matches(['"', '\'', ',', ' ']).is_empty() && !word.ends_with(':');
        let is_indented_password = start > 1 && self.kind == SecretKind::Password && !explanations::is_complaint(word);
        (is_alone && (is_indented_password || self.could_stand_alone(word)))
            .then(|| start + inside.start..start + inside.end)
    }

    fn encoded_length(&self) -> usize {
        let ends_here = |&(at, c): &(usize, char)| {
            c.is_ascii_whitespace()
                || matches!(c, '&' | '"' | '\\' | '<')
                || ["%26", "%22"].iter().any(|end| self.value[at..].starts_with(end))
        };
        self.value.char_indices().find(ends_here).map_or(self.value.len(), |(at, _)| at)
    }

    fn argument(&self) -> Option<Range<usize>> {
        let argument = arguments::next(self.value, 0)?;
        let word = &self.value[argument.clone()];
        if self.kind == SecretKind::Vague {
            return words::is_generated(word).then_some(argument);
        }
        let is_harmless = word.starts_with('-') || explanations::is_common(bare(word)) || self.is_a_fact(word);
        // These are common words, and common passwords too.
        (!is_harmless || listed("secret password", word)).then_some(argument)
    }

    fn second_of_pair(&self) -> Option<Range<usize>> {
        let inside = values::quoted(self.value)?;
        let (content, after) = (&self.value[inside.clone()], &self.value[inside.end..]);
        let is_pair = self.lead.trim_end_matches(['\\', '"', '\'', 'b', '<', ':']).ends_with(['(', '{'])
            && after.trim_start_matches(['\\', '"', '\'', '>']).starts_with([')', '}']);
        // A list of what is missing holds only names.
        let is_name = words::is_language(content) && (content.contains('_') || listed("user username email", content));
        ((is_pair && !is_name && self.kind != SecretKind::Vague) || self.could_stand_alone(content)).then_some(inside)
    }

    fn next_word(&self) -> Option<Range<usize>> {
        let glance = values::glance_ahead(self.value);
        let quoted = values::quoted(glance);
        let word = quoted.clone().unwrap_or_else(|| 0..values::bare_length(glance));
        let content = glance[word].trim_end_matches([':', '.']);
        let is_quoted_password =
            quoted.is_some() && self.name == "password" && content.starts_with(char::is_alphanumeric);
        (self.could_stand_alone(content) || (is_quoted_password && !words::is_language(content)))
            .then(|| values::quoted(self.value).unwrap_or_else(|| 0..values::bare_length(self.value)))
    }

    /// "Password for user app: x" and "API key provided: x".
    fn after_remark(&self) -> Option<Range<usize>> {
        let (remark, rest) = values::glance_ahead(self.value).split_once(": ")?;
        let start = remark.len() + ": ".len();
        let is_secret = remark.split(' ').count() <= 4 && words::is_generated(bare(&rest[..values::bare_length(rest)]));
        is_secret.then(|| start..start + values::bare_length(&self.value[start..]))
    }

    /// Whether the word looks enough like a secret to go though nothing assigns it to the name.
    fn could_stand_alone(&self, word: &str) -> bool {
        let is_long_enough = self.kind == SecretKind::Password || (self.kind != SecretKind::Vague && word.len() >= 12);
        words::is_generated(word) || (is_long_enough && words::is_made_up(word))
    }
}

/// The first word that looks generated among the first few, as in "token: expired 4fJ9...".
fn generated_word(text: &str) -> Option<Range<usize>> {
    let mut at = 0;
    for word in values::glance_ahead(text).split(' ').take(4) {
        if word.contains(MASK) {
            break;
        }
        if words::is_generated(bare(word)) && !word.starts_with(['"', '\'', '(']) {
            return Some(at..at + values::bare_length(&text[at..]));
        }
        if word.contains([',', ';', '"', '=', ':']) {
            break;
        }
        at += word.len() + 1;
    }
    None
}

/// Where the name is itself a value and its secret has a field of its own: `name: DB_PASSWORD`, then `value: x`.
fn value_field(after_name: &str) -> Option<(Link, &str)> {
    let mut rest = after_name.strip_prefix("</name>").unwrap_or(after_name);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', '"', '\'', ',', '<']);
        let Some(escaped) = rest.strip_prefix('\\') else { break };
        rest = escaped.strip_prefix('n').unwrap_or(escaped);
    }
    let after_field = rest.strip_prefix("value").or_else(|| rest.strip_prefix("Value"))?;
    if let Some(content) = after_field.strip_prefix('>') {
        return Some((Link::Encoded, content));
    }
    link_after("value", after_field).filter(|(link, _)| matches!(link, Link::Equals | Link::Colon))
}

/// The link that follows a name, and the text after it.
fn link_after<'a>(name: &str, after_name: &'a str) -> Option<(Link, &'a str)> {
    if let Some(rest) = ENCODED_LINKS.iter().find_map(|link| after_name.strip_prefix(link)) {
        return Some((Link::Encoded, rest));
    }
    let after_binary = after_name.trim_start_matches('\\').strip_prefix("\">>").unwrap_or(after_name);
    let after_quote = after_binary.trim_start_matches(['\\', '"', '\'', ']']);
    let operator = after_quote.trim_start_matches([' ', '\t']);
    let is_apart = operator.len() < after_quote.len();
    if let Some(rest) = ["=>", ":=", "-> "].iter().find_map(|arrow| operator.strip_prefix(arrow)) {
        Some((Link::Equals, rest))
    } else if let Some(rest) = operator.strip_prefix('=') {
        // `password= user=a` has no value.
        (is_apart || !rest.starts_with(' ')).then_some((Link::Equals, rest))
    } else if let Some(rest) = operator.strip_prefix(':').or_else(|| operator.strip_prefix("is:")) {
        Some((Link::Colon, rest))
    } else if name.starts_with('-') {
        (is_apart || operator.starts_with([',', '\n'])).then_some((Link::Flag, after_quote))
    } else if let Some(rest) = operator.strip_prefix(',') {
        Some((Link::Comma, rest))
    } else {
        let fillers = ["| ", "│ ", "is ", "was ", "set to "];
        let rest = fillers.iter().find_map(|filler| operator.strip_prefix(filler)).unwrap_or(operator);
        is_apart.then_some((Link::Space, rest))
    }
}
