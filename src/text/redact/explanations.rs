//! Tells an error's explanation from a secret, where either can follow "password:" or "token:".

use super::{
    MASK,
    names::SecretKind,
    words::{self, listed},
};

/// Words that say what is wrong. Even alone, one is no value.
const COMPLAINTS: &str = "must is are was were has have not no yes missing required requires invalid empty unset \
    undefined unbound cannot can't could couldn't does doesn't did unable failed fails failure error exception \
    unexpected expected unknown should needs need please denied expired incorrect wrong bad unauthorized \
    unauthenticated forbidden timeout timed refused rejected revoked unreachable unavailable unsupported malformed \
    mismatch exceeded exceeds too illegal corrupt corrupted canceled cancelled closed eof enoent eacces \
    econnrefused econnreset etimedout enotfound";

/// Words that often open an explanation, but could be a password when nothing is said to be wrong.
const OPENERS: &str = "the a an this that it and or to for with in at of from on field value variable parameter \
    environment flag option argument string input length set permission access open read stat dial get post context \
    connection secret secrets password token key authentication user command file request response server ensure \
    may only least size path minimum rpc x509";

/// Words with which a line says that something could not be done.
const FAILURES: &str = "failed failure unable cannot can't could couldn't error unexpected missing";

/// After one of these, a line quotes the secret that it tried: "failed with password: ...".
const QUOTING: &str = "with using and invalid wrong bad incorrect";

/// The first words of a sentence say enough.
const WORDS_READ: usize = 8;

pub fn is_complaint(word: &str) -> bool {
    listed(COMPLAINTS, word)
}

pub fn is_common(word: &str) -> bool {
    is_complaint(word) || listed(OPENERS, word)
}

/// Whether `rest`, which follows the name and its colon, explains an error. `lead` is the line before the name.
pub fn is_explanation(lead: &str, name: &str, kind: SecretKind, rest: &str) -> bool {
    let sentence: Vec<&str> = rest.split_ascii_whitespace().take(WORDS_READ).map(bare).collect();
    let Some((&first, later)) = sentence.split_first() else { return true };
    let goes_on = !later.is_empty();
    let complains_later = later.iter().any(|word| is_complaint(word));
    let is_language = words::is_language(first);
    let is_failure = tells_of_a_failure(lead, name);

    if is_complaint(first) || (words::is_class(first) && !words::is_generated(first)) {
        return true;
    }
    // What is followed by another colon is a link in a chain of errors.
    let is_link = rest.strip_prefix(first).is_some_and(|after| after.starts_with(": "));
    if is_link && words::is_error_code(first) {
        return true;
    }
    let is_opener = listed(OPENERS, first) || (first.len() <= 2 && words::is_number(first));
    if is_opener && (complains_later || (is_failure && goes_on)) {
        return true;
    }
    if kind == SecretKind::Password {
        return is_failure && ((is_language && later.len() >= 2) || is_status(first));
    }
    // A mask counts as the word that it replaced, so that masking again gives the same answer.
    let follows_a_word = lead.trim_end().ends_with(char::is_alphabetic) || lead.trim_end().ends_with(MASK);
    let is_in_sentence = lead.ends_with(' ') && follows_a_word;
    let is_error_name = is_language && words::parts(first).any(is_complaint);
    // `asn1` in "asn1: structure error".
    let is_package = is_link && first.len() <= 8;
    let is_object_name =
        first.contains(['-', '/']) && !first.contains(char::is_uppercase) && rest.contains("not found");
    let is_url = first.starts_with("http://") || first.starts_with("https://");
    is_status(first)
        || is_error_name
        || is_object_name
        || is_package
        || (is_failure && is_url)
        || (is_language && (complains_later || is_failure || kind == SecretKind::Topic || (is_in_sentence && goes_on)))
}

/// The word without the punctuation of the sentence or record around it.
pub fn bare(word: &str) -> &str {
    let word = word.trim_start_matches(['(', '"', '\'']);
    word.split('"').next().unwrap_or(word).trim_end_matches([',', ';', ':', '.', ')', '}', '\'', '\\'])
}

fn is_status(word: &str) -> bool {
    word.len() == 3 && words::is_number(word) && word.starts_with(['4', '5'])
}

/// "failed to read password", or the name of an error such as `errors.InvalidPassword`.
fn tells_of_a_failure(lead: &str, name: &str) -> bool {
    let class = name.rsplit('.').next().unwrap_or(name);
    let is_error_name = class.starts_with(char::is_uppercase) && words::parts(class).any(is_complaint);
    // A log level or an earlier clause says nothing about this name.
    let clause = lead.rsplit([':', ',', ']', '"']).next().unwrap_or(lead);
    let is_failure = |word: &str| word != "ERROR" && listed(FAILURES, word);
    let quotes_the_secret = words::parts(clause).last().is_some_and(|word| listed(QUOTING, word));
    is_error_name || (clause.split(' ').any(is_failure) && !quotes_the_secret)
}
