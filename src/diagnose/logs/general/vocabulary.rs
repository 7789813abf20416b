//! The kinds of words in errors, and the stems by which each is known.

#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    Config,
    /// Configuration in a server's mouth, but also found in code and in business.
    SettingTerm,
    /// What a setting holds.
    Value,
    /// A name such as `QUEUE_URL` or `--queue-url`.
    SettingName,
    /// A name such as `storage.path`, which code and data use too.
    Key,
    Wrong,
    Absent,
    Demanded,
    Failed,
    Store,
    /// A part of a store that only the store itself writes.
    StoreFile,
    Damaged,
    /// Damage when said of a store, a mistake when said of anything else.
    Garbled,
    Migration,
    Sql,
    Peer,
    Connecting,
    Silent,
    /// The network or a server failed, whoever says so.
    Outage,
    Available,
    Credential,
    Rejected,
    Forbidden,
    Library,
    Unloadable,
    Disk,
    Memory,
    Exhausted,
    Listening,
    Taken,
    Version,
    Mismatched,
    Lock,
    Held,
    CustomResource,
    Certificate,
    Untrusted,
    Unspawned,
    NoFile,
    Bug,
    /// The program was already stopping.
    Stopping,
    Business,
    /// It has begun something.
    Underway,
    Finished,
    /// A path from the root.
    Absolute,
    /// Words for a library and for its absence stand close together.
    LibraryLacking,
    // These come from the error's surroundings, not from its text.
    Traced,
    WhileConfiguring,
    WhileMigrating,
    InStore,
}

use Word::*;

/// A stem matches the start of a word; with a full stop it must be the whole word. `_` stands for a word break.
pub const STEMS: &[(Word, &str)] = &[
    (
        Config,
        "config misconfig conf. cfg. cnf. setting directive env. envs. environ dotenv envconfig yaml yml toml ini. \
         hcl. properties. placeholder caddyfile corefile system_propert jvm_option vm_option getopt argparse \
         command_line_arg command_line_opt command_line_flag command_line_param etc. cf. vcl. feature_gate \
         kubeconfig",
    ),
    (
        SettingTerm,
        "option. options. flag. flags. switch. argument arg. args. param property variable keyword section stanza \
         subcommand profile plugin provider driver dialect listener receiver exporter pipeline rule. rules. boolean \
         field_not_found definition specify specified attribute t_run_as_root not_run_as_root cannot_run_as_root \
         value. given. target max. min. positive_integer an_integer a_number",
    ),
    (
        Value,
        "url. uri. dsn. port. scheme address hostname endpoint connection_string log_level loglevel logging_level \
         duration interval time_zone timezone locale encoding region bucket certificate cert. pem. keystore \
         truststore private_key secret api_key tls. ssl. cipher cron regex regular_expression cidr mode. backend director data_dir \
         license encryption_key signing_key client_id issuer workers retention log_format hostkey host_key level. \
         protocol pem_lib option. options. flag. flags. maximum minimum threads pool_size concurrency schedule \
         algorithm namespace topic domain listen worker_count thread_count replica_count",
    ),
    (
        Wrong,
        "invalid unknown unrecogni unsupported unexpected illegal bad. wrong incorrect malformed undefined \
         duplicate conflict incompatible ambiguous unparsable unparseable pars unmarshal deseriali decod syntax \
         validat not_valid not_a_valid not_recogni not_supported no_longer not_allowed not_understood not_a_ expect \
         exclusive out_of_range too_small too_low too_short too_large too_high too_long too_many too_few improper \
         unresolv obsolete not_match mismatch cannot_be can_t_be not_be_ unusable nonexistent extraneous \
         inconsisten unrecognis without_the less_than greater_than newer_than older_than together_with cannot_use \
         be_a_valid t_match was_not_used not_strong too_weak",
    ),
    (
        Absent,
        "missing not_found no_such not_exist t_exist not_find t_find cannot_find to_find not_locate t_locate \
         to_locate not_installed not_present absent lacks no. to_determine not_determine t_determine \
         not_be_determined please_install necessary_dependencies",
    ),
    (
        Demanded,
        "requir must. mandatory need. needs. unset. not_set t_set not_been_set not_defined not_specified \
         not_provided not_configured empty blank. please_set please_provide please_specify should_be has_to_be \
         at_least takes. please_install",
    ),
    (Failed, "fail error cannot can_t could_not couldn unable exception fatal panic problem abort refus"),
    (
        Store,
        "database db. wal. snapshot segment rdb. aof. journal sst. sstable ibdata tablespace inno redo_log binlog \
         commit_log commitlog translog raft tsdb bolt bbolt leveldb level_db rocksdb rocks_db badger pebble sqlite \
         lmdb mdb. wired_tiger lucene storage store. datastore data_file datafile index_file log_file control_file \
         state_file cache_file object_file checkpoint page. pages. block. chunk manifest archive shard packfile \
         append_only dump. mnesia superblock btree b_tree tar. gzip zip. parquet queue_file xz. zlib bz2. lzma zstd \
         compress decompress marshal_file pickle table. digest sha256. txn_log persistence blocks. zipfile unzip \
         aria. tables.",
    ),
    (
        Damaged,
        "corrupt damaged checksum crc magic torn. truncated salvage bad_header bad_block marked_as_crashed \
         digest_mismatch hash_mismatch recovery_fail",
    ),
    (
        Garbled,
        "invalid_database invalid_header invalid_page invalid_record invalid_file invalid_block invalid_segment \
         malformed inconsisten unreadable unexpected_eof unexpected_end premature short_read incomplete integrity \
         garbage out_of_sequence not_sequential header. footer signature repair fsck bad_file not_look_like \
         not_in_gzip broken. not_a_valid not_an_lmdb size_too_small file_too_short format_not_recogni ended_before \
         file_format not_a_gzip eof_exception eof_error smaller_than_expected shorter_than_expected valid_data \
         read_error partial_record partial_write partial_page overlap read_only_0",
    ),
    (
        StoreFile,
        "wal. journal segment sst. sstable rdb. aof. redo_log binlog commitlog commit_log translog txn_log raft_log \
         index_file data_file datafile control_file state_file packfile superblock btree b_tree freelist read_block \
         read_page meta_page checkpoint_record tablespace snapshot_file database_file db_file pg_version",
    ),
    (
        Outage,
        "getaddrinfo gaierror name_resolution bad_gateway gateway_time service_unavailable http_502. http_503. \
         http_504. status_502. status_503. status_504. code_502. code_503. code_504. econn ehost enetunreach \
         etimedout service_is_unavailable server_did_not_respond server_is_unavailable server_is_unreachable \
         server_is_down not_resolve_host to_resolve_host not_resolve_the_address not_resolve_address \
         request_timeout_after request_timed_out",
    ),
    (Available, "availab alive. healthy reachable"),
    (
        Unloadable,
        "not_load t_load cannot_load to_load not_available not_import t_import cannot_import to_import be_loaded \
         be_imported",
    ),
    (Stopping, "during_shutdown while_shutting on_shutdown"),
    (
        Migration,
        "migrat flyway liquibase alembic goose dbmate sqitch changeset schema_upgrade upgrade_schema schema_change \
         ddl. schema_version upgrading_schema upgrading_database updating_schema",
    ),
    (
        Sql,
        "sql psql mysql sqlite sqlstate pq. pg. psycopg ora. column relation table. constraint foreign_key \
         duplicate_key duplicate_entry syntax_error violat deadlock lock_timeout unique_constraint unique_index \
         create_index already_exists alter.",
    ),
    (
        Peer,
        "database db. postgres mysql maria redis mongo kafka broker rabbit amqp nats. etcd zookeeper elastic \
         opensearch cassandra memcache vault consul ldap smtp s3. server upstream backend host. hosts. peer cluster \
         endpoint service gateway registry remote leader primary master node. nodes. api. grpc rpc. dns. proxy \
         quorum keycloak minio clickhouse influx memcached oracle sentinel coordinator controller collector issuer \
         port.",
    ),
    (
        Connecting,
        "connect reconnect dial handshak ping. socket resolv lookup reach. contact communicat network establish \
         look_up",
    ),
    (
        Silent,
        "unreachable unavailable not_available not_reachable timed_out timeout time_out deadline no_route \
         not_respond no_respon unresponsive not_answer no_answer not_ready never_became not_become not_come_up \
         is_down are_down offline gone_away hang_up hung_up lost. no_healthy no_available no_reachable no_live \
         no_servers unhealthy bad_gateway 502. 503. 504. reset_by closed_by connection_closed connection_was_closed \
         t_contact not_contact no_peers not_responding connection_refused refused_the_connection refused_connection \
         actively_refused closed_unexpectedly unexpectedly_closed no_leader no_quorum",
    ),
    (
        Credential,
        "auth. authenticat credential password passwd passphrase token. api_key apikey access_key secret_id login \
         log_in logon sasl scram jwt. oauth kerberos username client_secret publickey 401. sign_in signin preauth",
    ),
    (
        Rejected,
        "reject denied refus expired revoked incorrect wrong invalid bad. not_accept not_valid not_match mismatch \
         unauth not_be_verified not_verif not_authoris been_disabled is_locked locked_out",
    ),
    (
        Forbidden,
        "forbidden not_permitted eacces eperm access_denied access_is_denied permission privilege not_writable \
         not_writeable unwritable not_readable readonly be_owned not_owned ownership not_authorized write_access \
         read_access world_readable world_access superuser owned_by not_allowed_to not_authoris erofs \
         read_only_file read_only_dir read_only_vol read_only_mode read_only_trans read_only_database is_read_only \
         mounted_read_only be_root be_run_as_root requires_root need_root needs_root capabilit",
    ),
    (
        Library,
        "module librar package gem. gems. extension shared_object so. dll. dylib jar. assembly native_binding \
         bindings symbol. dlopen dependency. class. import_error load_error find_driver addon add_on \
         rubygem dependencies.",
    ),
    (
        Disk,
        "disk volume filesystem file_system storage inode quota. device partition enough_room no_room no_space \
         enough_space free_space of_space space_left insufficient_space",
    ),
    (Memory, "memory heap oom. alloc malloc mmap"),
    (
        Exhausted,
        "full. exhaust exceed insufficient not_enough out_of_space out_of_disk out_of_memory ran_out run_out \
         no_space no_free no_more too_low low_on watermark limit_reached to_allocate not_allocate cannot_allocate \
         t_allocate allocation_fail quota_reached 0_bytes_free 0_bytes_left disk_is_free",
    ),
    (Listening, "port. ports. bind listen address socket tcp. udp."),
    (
        Taken,
        "in_use already_bound already_taken is_taken occupied already_listening already_allocated busy. being_used \
         one_usage using_the_port using_port using_that_port",
    ),
    (Version, "version format. release"),
    (
        Mismatched,
        "incompatib not_compatib newer older too_old too_new downgrad mismatch not_match t_match unsupported_version \
         to_infer created_by written_by",
    ),
    (Lock, "lock. locked. lockfile flock pid_file pidfile"),
    (Held, "held another already in_use being_used to_acquire not_acquire cannot_acquire to_obtain not_obtain"),
    (CustomResource, "crd. crds. custom_resource_definition customresourcedefinition"),
    (Certificate, "certificate cert. x509"),
    (Untrusted, "expired untrusted not_trusted self_signed unknown_issuer unknown_ca verif not_valid_for"),
    (Unspawned, "spawn_thread spawn_worker_thread spawn_a_thread create_thread create_new_thread start_new_thread"),
    (NoFile, "no_such_file file_not_found directory_not_found"),
    (
        Bug,
        "null_pointer null_reference nil_pointer nil_map nil_class none_type key_error index_error attribute_error \
         name_error reference_error unbound_local zero_division by_zero class_cast out_of_bounds index_out_of \
         bounds_out_of undefined_method undefined_local undefined_function read_propert set_propert destructure \
         not_a_function not_iterable not_callable not_subscriptable unsupported_operand positional_argument \
         keyword_argument number_of_arguments few_arguments must_be_of_type assertion concurrent_m recursion \
         stack_overflow interface_conversion closed_channel none_value no_such_element not_implemented invariant \
         entered_unreachable unreachable_code all_goroutines argument_count values_to_unpack",
    ),
    (
        Business,
        "order. orders. invoice customer payment ledger cart. coupon sku. price balance shipment product. products. \
         booking refund row. rows. item. items. employee ticket stock. amount currency card. discount seat. seats. \
         warehouse subscriber tenant transition debit credit. delivery depot payroll patient student \
         vendor supplier basket purchase",
    ),
    (Underway, "loading reading parsing validating checking applying running migrating executing upgrading starting"),
    (
        Finished,
        "loaded applied migrated done. complete finished success succeeded up_to_date ok. no_migration no_pending \
         skip serving using. disabled default. defaults.",
    ),
];
