//! Which kinds of words, found together, point to which cause.

use super::vocabulary::Word::{self, *};
use super::words::WordSet;
use crate::{
    cause::{Cause::*, Confidence::Medium},
    diagnose::logs::{
        facts::Fact,
        rule::{Depth, Rule, Wording},
    },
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

/// Vocabulary is never proof, and the reader should see the words that were judged.
macro_rules! guess {
    ($id:literal, $cause:expr, $facts:expr, $summary:literal, $remedy:literal $(,)?) => {
        Rule {
            id: $id,
            cause: $cause,
            confidence: Medium,
            depth: Depth::Outcome,
            facts: &$facts,
            wording: &Wording { summary: $summary, quotes_error: true, remedy: $remedy, remedy_while_running: None },
        }
    };
}

static DISK: Rule = guess!(
    "general.disk",
    DiskFull,
    [Fact::Path],
    "it ran short of disk space",
    "Enlarge the volume that holds {path|its data}, or delete files from it.",
);
static MEMORY: Rule = guess!(
    "general.memory",
    HeapExhausted,
    [],
    "it could not get the memory that it needs",
    "Look at the program's own memory settings, and at how much it asked for.",
);
static PORT: Rule = guess!(
    "general.port",
    PortInUse,
    [Fact::Port],
    "{port $port|the port that it listens on} is already taken",
    "Give one of the two listeners on {port $port|that port} another port.",
);
static DAMAGE: Rule = guess!(
    "general.damage",
    DataCorrupted,
    [Fact::Path],
    "its stored data looks damaged",
    "Copy the volume first, then restore {path|the data} from a backup, or delete it if it can be rebuilt.",
);
static ACCESS: Rule = guess!(
    "general.access",
    PermissionDenied,
    [Fact::Path],
    "it lacks a permission",
    "{Give the container's user access to $path}.",
);
static LOGIN: Rule = guess!(
    "general.login",
    AuthenticationFailed,
    [Fact::Endpoint],
    "{endpoint|a server} did not accept its credentials",
    "Check that the Secret holds current credentials for {host|the server}, then restart the pod.",
);
static SERVER: Rule = guess!(
    "general.server",
    DependencyUnavailable,
    [Fact::Endpoint],
    "it could not talk to {endpoint|a server that it depends on}",
    "Check that {host|the server} is ready and reachable from this pod, and that the address is right.",
);
static MIGRATION: Rule = guess!(
    "general.migration",
    MigrationFailed,
    [Fact::Migration],
    "{migration $migration|a database migration} failed",
    "Fix {migration $migration|the migration} or the data that it trips over, and check what it left half-applied.",
);
static LIBRARY: Rule = guess!(
    "general.library",
    MissingLibrary,
    [],
    "a library or module that it needs is missing",
    "Add that library or module to the image.",
);
static SETTINGS: Rule = guess!(
    "general.settings",
    ConfigError,
    [],
    "its settings look wrong or incomplete",
    "{The code that objects to them is at $place}.",
);
static OTHER_VERSION: Rule = guess!(
    "general.other-version",
    DataIncompatible,
    [],
    "its stored data does not seem to be of its version",
    "Copy the volume. Then go back to the image that wrote it, or follow the program's steps to upgrade its data. If \
     the volume is new, keep the data in a subdirectory, away from lost+found.",
);
static LOCK: Rule = guess!(
    "general.lock",
    DataLocked,
    [Fact::Path],
    "a lock that it needs seems to be taken",
    "Stop whatever else uses {path|that lock}, such as an older pod on the same volume. If nothing does, a killed run \
     left the lock behind: remove it.",
);
static CERTIFICATE: Rule = guess!(
    "general.certificate",
    CertificateInvalid,
    [],
    "a certificate was not accepted",
    "Renew it if it has expired. Otherwise give the program the CA that signed it, and connect by a name that it lists.",
);
static CUSTOM_RESOURCE: Rule = guess!(
    "general.custom-resource",
    MissingCRD,
    [],
    "a CRD that it needs seems to be missing",
    "Apply the CRDs of the same release as this image. helm upgrade does not install those in a chart's crds/ folder.",
);
static THREADS: Rule = guess!(
    "general.threads",
    ResourceExhausted,
    [],
    "it could not start another thread",
    "Give it fewer threads or workers, or raise the kubelet's podPidsLimit.",
);
static FILE: Rule = guess!(
    "general.missing-file",
    ApplicationError,
    [Fact::Path],
    "it did not find a file",
    "Mount the volume, ConfigMap or Secret that should provide {path|it}, add it to the image, or correct the path.",
);
