//! Finds secrets by their own shape, or by the syntax around them.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

/// Plain, and as JSON escapes it.
const URL_STARTS: &[&str] = &["://", r"\/", r":\u002f"];

/// Literals of which one must occur, and the pattern whose groups (or whole match) are secret.
const SHAPES: &[(&[&str], &str)] = &[
    // A password may hold an unescaped "@" or "/", but a port followed by a path is none.
    (URL_STARTS, r#":(?:\\*/|\\u002[fF]){2}[^\s:/@"']*:([0-9]*[^\s0-9/\\",][^\s"]*|[^\s/"]+)@[\w\[.%/-]"#),
    // The paths of databases and brokers hold no "@", so there even digits and a slash are a password.
    (
        URL_STARTS,
        r#"(?:postgres|mysql|mariadb|mssql|mongodb|redis|amqp|nats|smtp)[\w+]*:(?:\\*/){2}[^\s:/@"']*:([0-9]+\\*/[^\s"?@]*)@[\w\[]"#,
    ),
    // A password of a few words.
    (URL_STARTS, r#":(?:\\*/){2}[\w.-]*:([A-Za-z][^\s"/@]*(?: [^\s"/@:]+){1,3})@[\w\[]"#),
    (URL_STARTS, r":(?:\\*/){2}([\w-]{20,}|[A-Za-z0-9]{16,})(?::\w*)?@"),
    (&["%2F%2F", "%252F%252F"], r#"(?i)%(?:25)?2F%(?:25)?2F[\w.-]*(?:%(?:25)?3A|:)([^\s&"']+)(?:%(?:25)?40|@)\w"#),
    (&["@tcp(", "@tcp6(", "@unix("], r#"[\w.-]+:([^\s/]\S*)@(?:tcp6?|unix)\("#),
    // Without a scheme, a port or a database after the host tells a connection string from a mail address.
    (
        &["@"],
        r#"(?:^|[\s"'`=(\[])[\w.-]+:([^\s"'`/\\@:][^\s"'`]*)@(?:(?:[A-Za-z][\w.-]*|[0-9]+(?:\.[0-9]+){3})(?::[0-9]{2,5}\b|/\w)|/\w|\()"#,
    ),
    (&["dsn"], r#"(?i)dsn\\*["']?[=:] ?\\*["']?[\w.-]+:([^\s"'/\\][^\s"']*)@\w"#),
    // Go takes a password up to its first "/", "?" or "#" for a port, and quotes that however short it is.
    (&["\" after host"], r#"://[^\s:/@"]*:[^\s"/?#]*[/?#][^\s"]*@[^\s"]*": invalid port \\*":([^\s"\\]+)"#),
    // HTTP clients quote a header that ends in a line break, as a token does that was read from a file.
    (
        &["header value", "header field value"],
        r#"(?i)(?:(?:invalid|illegal) header (?:field )?value:?|in header value:) b?\\*["'](?:\\+[nr]| )*(?:(?:bearer|basic|token|bot|api-?key) +)?([^\s"'\\]{8,}|[a-z]*[0-9][^\s"'\\]*)"#,
    ),
    (
        &["header value"],
        r#"(?i)["'](?:(?:bearer|basic|token|bot|api-?key) +)?([^\s"'\\]{8,})(?:\s|\\+[nr])*\\*["'] is (?:an invalid|not a legal http) header value"#,
    ),
    // pydantic cuts the middle out of a long input, and with it the name of the value that it ends in.
    (&["input_value={"], r#"input_value=\{[^\n]{0,40}?\.\.\.([^\s"'\\]+)\\*["'][,}]"#),
    (&["oracle:"], r"oracle:\w+:\w+/([^\s@]+)@"),
    (
        &["authorization"],
        r#"(?im)authorization(?:\\*["']\]?,|\\*["']?\]? ?(?:=>|[:=])) *\[?b?\\*["']?(?:(?:bearer|basic|token|negotiate|ntlm|api-?key) ([^\s"'\\,]+)|(?:digest|aws4-\S+|oauth) ([^\n]+)|([\w.+/=~-]{16,}|[a-z]*[0-9][\w.+/=~-]{5,}))"#,
    ),
    (&["bearer ", "bearer%20"], r"(?i)bearer(?: |%20)([\w.+/=~-]{20,}|[a-z._-]*[0-9][\w.+/=~-]{5,})"),
    (&["cookie"], r#"(?i)(?:\b|_)cookie(?:\\*["'],|\\*["']?(?:=>|[:=])) ?\[?b?\\*["']?([\w.-]+=[^\n"'\\]+)"#),
    (&["eyJ"], r"\beyJ[\w-]{8,}\.[\w-]{4,}(?:\.[\w-]*)*"),
    (&["AKIA", "ASIA", "AIza", "ya29."], r"\b(?:A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w.-]{20,})"),
    (
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glsa_", "dckr_pat_", "dop_v1_", "shpat_"],
        r"\b(?:gh[pousr]_|github_pat_|glpat-|glsa_|dckr_pat_|dop_v1_|shpat_)[\w-]{16,}",
    ),
    (&["npm_", "hf_", "pypi-AgE"], r"\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,})"),
    (&["xox", "xapp-"], r"\b(?:xox[a-z]|xapp)-[0-9][\w-]{8,}"),
    (&["k_live_", "k_test_", "whsec_"], r"\b(?:[sr]k_(?:live|test)|whsec)_\w{10,}"),
    (&["sk-"], r"(?:^|[^\w-])(sk-(?:(?:proj|ant|svcacct)-[\w-]{20,}|[A-Za-z0-9]{20,}))"),
    (&["SG.", "hvs.", "hvb."], r"\b(?:SG\.[\w-]{16,}\.|hv[sb]\.)[\w-]{16,}"),
    (
        &["hooks.slack.com", "/api/webhooks/", "webhook.office.com"],
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/([\w/@-]+)",
    ),
    (
        &["sig=", "signature=", "key=", "code="],
        r#"(?i)(?:[?&]|&amp;|\\u0026)(?:sig|[\w-]*signature|key|code)=([^\s&"'\\]+)"#,
    ),
    (&["sig%3D", "signature%3D"], r#"(?i)(?:%3F|%26)(?:sig|[\w-]*signature)%3D([^\s&"'\\]+)"#),
    // A value that comes before its name.
    (&["\"value\""], r#"(?i)"value": ?"([^"\n]+)",\s*"(?:name|key)": ?"[\w.-]*(?:password|passwd|secret|token|_key)""#),
    // A YAML block inside a JSON string.
    (
        &[r": |\n", r": |-\n", r": >\n", r": >-\n"],
        r#"(?i)(?:password|secret|token|key): [|>]-?\\n((?: [^"\\\n]*(?:\\n)?)+)"#,
    ),
    // PHP's var_dump.
    (&["\"]=>"], r#"(?i)(?:password|passwd|secret|token|_key)"\]=>\s*string\([0-9]+\) "([^\n]*)""#),
    (&["/bot"], r"/bot[0-9]{6,}:([\w-]{30,})"),
    // "-----BEGIN" in base64, as a Secret or a kubeconfig holds it.
    (&["LS0tLS1CRUdJTi"], r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]+"),
    // What a shell pipes into a program that reads a password.
    (
        &["-stdin", "--with-token"],
        r#"\b(?:echo|printf) (?:-[ne]+ |["']?%s(?:\\n)?["']? )?["']?([^\s$|"'][^\n|"']*?)["']? *\| [^\n|]{0,200}(?:-stdin|--with-token)"#,
    ),
    (&["chpasswd"], r#"\becho ["']?[\w.-]+:([^\s$|"'][^\n|"']*?)["']? *\| *(?:sudo )?chpasswd"#),
    (&["auth=(", "Auth("], r#"(?:auth=|Auth)\(["'][^"'\n]*["'], ?["']([^"'\n]+)["']\)"#),
    (&["login "], r"\bmachine \S+\s+login \S+\s+password (\S+)"),
    (
        &["identified by '", "password '", "password by '"],
        r"(?:(?i:(?:' |user \S+ )identified by|with password|_password by|encrypted password)|\bPASSWORD|IDENTIFIED BY) '([^'\n]+)'",
    ),
    (&["requirepass ", "masterauth "], r#"(?m)(?:^|>>> ')(?:requirepass|masterauth) +"?([^\s"']+)"#),
    (
        &["password>", "secret>", "token>", "key>", "password\">", "secret\">", "token\">"],
        r#"(?i)<(?:[\w:.-]*|\w+ \w+="[\w.-]*)(?:password|secret|token|apikey|accesskey)"?>(?:<!\[CDATA\[([^\n<]+?)\]\]>|([^<\n]+))</"#,
    ),
];

static LITERALS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let (literals, shapes): (Vec<&str>, Vec<usize>) = SHAPES
        .iter()
        .enumerate()
        .flat_map(|(shape, (literals, _))| literals.iter().map(move |&literal| (literal, shape)))
        .unzip();
    (AhoCorasick::builder().ascii_case_insensitive(true).build(literals).expect("the literals are few"), shapes)
});

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

pub fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let (literals, shape_of) = &*LITERALS;
    let mut tried = [false; SHAPES.len()];
    for hit in literals.find_overlapping_iter(text) {
        let shape = shape_of[hit.pattern()];
        if std::mem::replace(&mut tried[shape], true) {
            continue;
        }
        let regex = COMPILED[shape].get_or_init(|| compile(SHAPES[shape].1));
        for groups in regex.captures_iter(text.as_bytes()) {
            let secret = groups.iter().flatten().last().map_or(0..0, |group| group.range());
            // An image's tag stands where a URL's password would.
            if text.as_bytes()[secret.end..].starts_with(b"@sha256:") {
                continue;
            }
            secrets.push(super::whole_characters(text, secret));
        }
    }
}

pub fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).dfa_size_limit(128 << 10).build().expect("the tests compile each pattern")
}

#[test]
fn every_shape_compiles() {
    for (_, pattern) in SHAPES {
        assert!(RegexBuilder::new(pattern).unicode(false).build().is_ok(), "{pattern}");
    }
}
