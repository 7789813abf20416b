//! Where programs take a secret on their command line. Flags that name it, such as `--password`, need no entry.

use SecretPosition::{After, Attached, Login, Operand, UserAnd};

#[derive(Clone, Copy)]
pub enum SecretPosition {
    /// `-a secret`, or for a one-letter flag also `-asecret`.
    After(&'static str),
    /// Only `-psecret` or `pass:secret`: after a space comes something else.
    Attached(&'static str),
    /// `-u user:secret`, with the flag and the separator.
    UserAnd(&'static str, char),
    /// `user/secret@database`
    Login,
    /// The argument with this number, from 1, after the subcommand. Flags are not counted.
    Operand(usize),
}

pub struct Program {
    /// Separated by spaces.
    pub names: &'static str,
    /// An argument that must stand before the secret, if any.
    pub subcommand: Option<&'static str>,
    pub places: &'static [SecretPosition],
}

const fn program(names: &'static str, places: &'static [SecretPosition]) -> Program {
    Program { names, subcommand: None, places }
}

const fn subcommand(names: &'static str, subcommand: &'static str, places: &'static [SecretPosition]) -> Program {
    Program { names, subcommand: Some(subcommand), places }
}

pub const PROGRAMS: &[Program] = &[
    program("mysql mysqldump mysqladmin mysqlcheck mysqlimport mysqlsh", &[Attached("-p")]),
    program("mariadb mariadb-dump mariadb-admin", &[Attached("-p")]),
    program("mysqladmin mariadb-admin", &[After("password")]),
    program("redis-cli valkey-cli keydb-cli redis-benchmark", &[After("-a"), After("AUTH"), After("auth")]),
    program("mongo mongosh mongodump mongorestore mongoimport mongoexport", &[After("-p")]),
    program("cqlsh sshpass cypher-shell rabbitmqadmin influx", &[After("-p")]),
    program("sqlcmd bcp mosquitto_pub mosquitto_sub zip unzip ipmitool", &[After("-P")]),
    program("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", &[After("-w")]),
    program(
        "curl etcdctl",
        &[UserAnd("-u", ':'), UserAnd("-U", ':'), UserAnd("--user", ':'), UserAnd("--proxy-user", ':')],
    ),
    program("smbclient", &[UserAnd("-U", '%')]),
    program("lftp", &[UserAnd("-u", ',')]),
    program("7z", &[Attached("-p")]),
    program("openssl", &[Attached("pass:"), After("-k")]),
    program("sqlplus expdp impdp sqlldr rman", &[Login]),
    program("htpasswd", &[Operand(3)]),
    subcommand("docker podman buildah skopeo helm oras az oc cf", "login", &[After("-p")]),
    subcommand("kubectl oc", "secret", &[UserAnd("--from-literal", '=')]),
    subcommand("mc mcli", "alias", &[Operand(5)]),
    subcommand("mc mcli", "host", &[Operand(5)]),
    subcommand("mc mcli", "user", &[Operand(4)]),
    subcommand("rabbitmqctl", "add_user", &[Operand(2)]),
    subcommand("rabbitmqctl", "change_password", &[Operand(2)]),
    subcommand("rabbitmqctl", "authenticate_user", &[Operand(2)]),
    subcommand("vault", "login", &[Operand(1)]),
    subcommand("vault", "unseal", &[Operand(1)]),
];
