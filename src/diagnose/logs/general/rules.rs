//! Which kinds of words, found together, point to which cause.

use super::vocabulary::Word::{self, *};
use super::words::WordSet;
use crate::{
    cause::Cause::*,
    diagnose::logs::{facts::Fact, programs::*, rule::Rule},
};

/// A rule fits an error that has a word of each of these groups, and none of those words.
type Clue = (&'static Rule, &'static [&'static [Word]], &'static [Word]);

/// The first that fits wins, so the narrow come before the broad.
const CLUES: &[Clue] = &[
    (&CUSTOM_RESOURCE, &[&[CustomResource], &[Absent, Demanded]], &[Forbidden, Silent]),
    (&THREADS, &[&[Unspawned], &[Failed]], &[Memory]),
    (&DISK, &[&[Disk], &[Exhausted]], &[Memory, Business, SettingTerm]),
    (&MEMORY, &[&[Memory], &[Exhausted]], &[Business, SettingTerm, Disk]),
    (&PORT, &[&[Listening], &[Taken]], &[Business]),
    (
        &OTHER_VERSION,
        &[&[Store], &[Version], &[Mismatched]],
        &[Config, Migration, Library, SettingTerm, Business, Damaged],
    ),
    (&LOCK, &[&[Lock], &[Held]], &[Migration, Sql, Credential, Forbidden, NoFile, Connecting, Business]),
    (&CERTIFICATE, &[&[Certificate], &[Untrusted]], &[Config, SettingTerm, NoFile, Demanded, Business]),
    (&DAMAGE, &[&[Store, InStore], &[Damaged]], &[Config, Migration, Business]),
    (&DAMAGE, &[&[StoreFile], &[Garbled]], &[Config, Business, SettingName]),
    (&ACCESS, &[&[Forbidden]], &[Business, Credential, Config]),
    (&LOGIN, &[&[Credential], &[Rejected]], &[Config, SettingTerm, Business, Demanded, Silent]),
    (&SERVER, &[&[Peer, Connecting], &[Silent]], &[Config, SettingTerm, Business, WhileMigrating]),
    (&SERVER, &[&[Connecting], &[Silent]], &[Wrong, Demanded]),
    (&SERVER, &[&[Outage]], &[]),
    (&SERVER, &[&[Peer], &[Absent], &[Available]], &[Config, Business, Library]),
    (&MIGRATION, &[&[Migration, WhileMigrating], &[Sql]], &[Config]),
    (&MIGRATION, &[&[Migration], &[Failed, Wrong, Absent]], &[Config, Business, SettingName]),
    (&DAMAGE, &[&[Store, InStore], &[Garbled]], &[Config, Value, Business, Connecting, SettingName]),
    (&LIBRARY, &[&[LibraryLacking]], &[Config, Business]),
    (&SETTINGS, &[&[Config], &[Wrong, Absent, Demanded, Failed]], &[]),
    (&SETTINGS, &[&[SettingName], &[Demanded]], &[]),
    (&SETTINGS, &[&[SettingName], &[Wrong, Absent]], &[Business]),
    (&DAMAGE, &[&[StoreFile], &[Wrong, Absent]], &[SettingTerm, Value, Business, Demanded]),
    (&LOGIN, &[&[Credential], &[Failed], &[Peer, Connecting]], &[Business, Absent, Demanded, Wrong]),
    (&SERVER, &[&[Connecting], &[Peer], &[Failed]], &[Wrong, Demanded, Business, Listening]),
    (&SETTINGS, &[&[SettingTerm, Value, Credential], &[Wrong, Absent, Demanded]], &[Business, Traced, Sql]),
    (&SETTINGS, &[&[Key], &[Demanded]], &[Business, Traced, Sql]),
    (&SETTINGS, &[&[Value], &[Wrong, Demanded]], &[Business]),
    (&SETTINGS, &[&[WhileConfiguring], &[Wrong, Absent, Demanded]], &[Business]),
    (&DAMAGE, &[&[Damaged], &[Failed, Wrong]], &[Business, Connecting, Sql]),
    (&FILE, &[&[NoFile], &[Absolute]], &[]),
];

pub fn meaning(words: WordSet) -> Option<&'static Rule> {
    let fits = |(_, needs, unless): &&Clue| needs.iter().all(|group| words.has_any(group)) && !words.has_any(unless);
    let rule = CLUES.iter().find(fits)?.0;
    // A bug in a migration is still a failed migration.
    (rule.cause == MigrationFailed || !words.has_any(&[Bug, Stopping])).then_some(rule)
}

static DISK: Rule = Rule::guess("general.disk", DiskFull, &[Fact::Path], &GENERAL_DISK);
static MEMORY: Rule = Rule::guess("general.memory", HeapExhausted, &[], &GENERAL_MEMORY);
static PORT: Rule = Rule::guess("general.port", PortInUse, &[Fact::Port], &GENERAL_PORT);
static DAMAGE: Rule = Rule::guess("general.damage", DataCorrupted, &[Fact::Path], &GENERAL_DAMAGE);
static ACCESS: Rule = Rule::guess("general.access", PermissionDenied, &[Fact::Path], &GENERAL_ACCESS);
static LOGIN: Rule = Rule::guess("general.login", AuthenticationFailed, &[Fact::Endpoint], &GENERAL_LOGIN);
static SERVER: Rule = Rule::guess("general.server", DependencyUnavailable, &[Fact::Endpoint], &GENERAL_SERVER);
static MIGRATION: Rule = Rule::guess("general.migration", MigrationFailed, &[Fact::Migration], &GENERAL_MIGRATION);
static LIBRARY: Rule = Rule::guess("general.library", MissingLibrary, &[], &GENERAL_LIBRARY);
static SETTINGS: Rule = Rule::guess("general.settings", ConfigError, &[], &GENERAL_SETTINGS);
static OTHER_VERSION: Rule = Rule::guess("general.other-version", DataIncompatible, &[], &GENERAL_OTHER_VERSION);
static LOCK: Rule = Rule::guess("general.lock", DataLocked, &[Fact::Path], &GENERAL_LOCK);
static CERTIFICATE: Rule = Rule::guess("general.certificate", CertificateInvalid, &[], &GENERAL_CERTIFICATE);
static CUSTOM_RESOURCE: Rule = Rule::guess("general.custom-resource", MissingCRD, &[], &GENERAL_CUSTOM_RESOURCE);
static THREADS: Rule = Rule::guess("general.threads", ResourceExhausted, &[], &GENERAL_THREADS);
static FILE: Rule = Rule::guess("general.missing-file", ApplicationError, &[Fact::Path], &GENERAL_MISSING_FILE);
