use crate::{
    cause::{
        Cause::{self, *},
        Confidence,
    },
    diagnose::logs::fatal_error,
};

const HITS: &[(&str, Cause)] = &[
    ("STRIPE_KEY needs to start with sk_", ConfigError),
    ("error: --replicas must be greater than zero", ConfigError),
    (r#"FATAL "pool_floor" must stay below the ceiling"#, ConfigError),
    (r#"{"level":"fatal","msg":"ratio has to be between 0 and 1","logger":"config"}"#, ConfigError),
    ("java.lang.IllegalArgumentException: size must be even\n\tat a.AppConfig.load(AppConfig.java:4)", ConfigError),
    ("INFO loading configuration\nERROR tier gold is unknown", ConfigError),
    ("FATAL storage.path is required", ConfigError),
    ("FATAL start: invalid argument: gold", ConfigError),
    ("FATAL ConfigController: the config file is malformed", ConfigError),
    ("Usage : app\nfirst\nsecond\nthird\nfourth\nfifth", ConfigError),
    ("FATAL journal replay stopped: record 88 has a bad length", DataCorrupted),
    ("FATAL db has a torn page\npanic: cannot go on\n\ngoroutine 1 [running]:", DataCorrupted),
    ("10:00:00 ERROR snapshot has a bad CRC, aborting\nchecking\nkey a\nkey b\nkey c\n3 keys read", DataCorrupted),
    ("Running migration 42\nCREATE TABLE\nERROR: column a contains null values", MigrationFailed),
    ("FATAL vault did not become ready within 60s", DependencyUnavailable),
    ("FATAL keycloak returned HTTP 502", DependencyUnavailable),
    ("FATAL broker rejected the login for svc", AuthenticationFailed),
    ("Error: could not connect to smtp: incorrect authentication data", AuthenticationFailed),
    ("FATAL data directory is owned by uid 0", PermissionDenied),
    ("error: libvips could not be loaded", MissingLibrary),
    ("Error: volume /data ran out of inodes", DiskFull),
    ("Error: port 8080 is occupied", PortInUse),
    ("FATAL memory budget of 512MB exceeded", HeapExhausted),
    ("Error: the store's version (3.1) is incompatible with engine version 4.0", DataIncompatible),
    ("FATAL the lock on /data is held by another process", DataLocked),
    ("FATAL the peer's certificate is not trusted", CertificateInvalid),
    ("Error: missing CRD widgets.example.com", MissingCRD),
    ("FATAL cannot create thread for the worker pool", ResourceExhausted),
    ("Error: no such file /models/latest", ApplicationError),
    ("FATAL init module web: start: open listener: tcp [[::]]:80: missing port in address", ConfigError),
    ("I0304 10:12:01.204113 1 main.go:5] Failed to start: unable to parse the plugin's options", ConfigError),
    ("ERROR bad configuration\n=====\nErrors:\n1) Configuration property 'a.b' was not used\n=====", ConfigError),
];

const NEAR_MISSES: &[&str] = &[
    "FATAL order 77 is missing a shipping address",
    "FATAL ledger checksum differs from the bank statement",
    "ERROR bob has no permission to approve invoice 3",
    "ERROR invoice 7 is locked by another clerk",
    "ERROR the gift certificate of customer 3 has expired",
    "ERROR the parking space is full",
    "FATAL unexpected transition from PENDING_REVIEW to DONE",
    "ERROR column 'unit_cost' is missing from input.csv",
    "FATAL mmap /data/7: invalid argument",
    "Error: Invalid argument (os error 22)",
    "OSError: [Errno 22] Invalid argument: '/data/7'",
    "Error: EINVAL: invalid argument, read",
    "FATAL fallocate() failed (22: Invalid argument)",
    "FATAL unable to start ProxyConfigController",
    "FATAL unable to start ProxyConfigReconciler",
    "FATAL settings-watcher failed",
    "Error: connection closed during shutdown",
    "java.lang.NullPointerException: cannot invoke Config.get()\n\tat a.B.c(B.java:1)",
    "java.lang.IllegalArgumentException: quantity must be positive\n\tat a.B.c(B.java:1)",
    "Traceback (most recent call last):\n  File \"/app/config.py\", line 2, in <module>\nKeyError: 'missing'",
    "Loaded config from app.yml\nERROR invalid record at line 7",
    "applying migration 12\nmigration 12 done\nERROR: column a contains null values",
    "no TLS certificate given, serving plain HTTP",
    "ERROR snapshot has a bad CRC\nINFO recovered",
    "WARN snapshot has a bad CRC\nERROR totals are off",
    "10:00:00 ERROR snapshot has a bad CRC\nhandled 1\nhandled 2\nhandled 3\nhandled 4",
];

#[test]
fn vocabulary_names_a_cause_at_medium_confidence() {
    for (log, cause) in HITS {
        let found = fatal_error(log).map(|finding| (finding.cause, finding.confidence));
        assert_eq!(found, Some((cause.clone(), Confidence::Medium)), "{log}");
    }
}

#[test]
fn bugs_business_errors_and_survived_errors_get_no_technical_cause() {
    for log in NEAR_MISSES {
        let cause = fatal_error(log).map(|finding| finding.cause);
        assert!(matches!(cause, None | Some(ApplicationPanic)), "{log}: {cause:?}");
    }
}
