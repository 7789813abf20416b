//! Tells from a name whether its value is a secret.

use super::words::{listed, parts};

/// Every name that [`kind_of`] knows holds one of these.
pub const FRAGMENTS: [&str; 12] =
    ["pass", "pw", "secret", "token", "key", "credential", "auth", "salt", "sess", "dockerc", "jwt", "psk"];

const PASSWORD_ENDINGS: &str =
    "password passwd passphrase passcode requirepass storepass keypass dbpass masterauth sshpass";
const TOKEN_ENDINGS: &str =
    "secret token apikey accesskey secretkey privatekey credential credentials dockerconfigjson dockercfg";
const SECRET_KINDS_OF_KEY: &str = "api access secret private account encryption signing master license app client \
    auth shared session hmac jwt subscription functions admin";

/// Last words of names that describe a secret and hold none.
const DESCRIPTIONS: &str = "file files path dir name names namespace ref url uri endpoint id type ttl length size \
    count limit timeout expiry expiration seconds enabled required policy mode method provider header audience \
    issuer error exception failed stdin env encryption version interval store manager volume host port user username \
    arn region helper source go py js rb rs java";

/// Longer runs of name characters are data.
const NAME_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum SecretKind {
    /// People choose these, so ordinary words can be one.
    Password,
    /// Also an ordinary noun, which in "cannot get token: ..." is followed by a reason.
    Token,
    /// As often a service or a logger: `auth`, `TokenService`.
    Topic,
    /// Seldom a secret, so the value must look generated: `key`, `session`.
    Vague,
}

pub fn kind_of(name: &str) -> Option<SecretKind> {
    let lower: Vec<String> = parts(&name[name.len().saturating_sub(NAME_BYTES)..]).map(str::to_lowercase).collect();
    let words: Vec<&str> = lower.iter().map(String::as_str).collect();
    let last = *words.last()?;
    if words.ends_with(&["session", "id"]) || last.ends_with("sessid") || last.ends_with("sessionid") {
        return Some(SecretKind::Vague);
    }
    if listed(DESCRIPTIONS, last) && !words.ends_with(&["secret", "id"]) {
        return None;
    }
    let has_ending = |word: &str, endings: &str| endings.split(' ').any(|ending| word.ends_with(ending));
    let is_short_form = listed("pass pwd pw psk", last) && name != "PASS" && name != "proxy_pass";
    if is_short_form || words.iter().any(|word| has_ending(word, PASSWORD_ENDINGS)) {
        return Some(SecretKind::Password);
    }
    let is_variable = words.len() > 1 && !name.contains(char::is_lowercase);
    let is_key = words.windows(2).any(|pair| pair[1] == "key" && listed(SECRET_KINDS_OF_KEY, pair[0]));
    let mentions_token = words.iter().any(|word| has_ending(word, TOKEN_ENDINGS));
    if is_key || has_ending(last, TOKEN_ENDINGS) || (is_variable && (mentions_token || last == "key")) {
        Some(SecretKind::Token)
    } else if mentions_token || listed("auth salt", last) {
        Some(SecretKind::Topic)
    } else {
        listed("key session jwt secrets tokens", last).then_some(SecretKind::Vague)
    }
}
