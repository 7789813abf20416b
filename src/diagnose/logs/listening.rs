//! The addresses on which a program says that it listens.

use super::{Endpoint, pattern::LazyRegex};

static LISTENS: LazyRegex = LazyRegex::new(
    r"\b(?:listening|serving|running|started|bound)\b[^\n]{0,40}?\b(?:on|at|to):? +(?:\w+://)?(?:(\[[\da-f:]*\]|::|[\w.*-]*):|([\d.:]+ |)port(?:\(s\))?:? )(\d{2,5})\b",
);

/// A structured log has the address in a field, as in `listen=:8080` or `"msg":"starting server","addr":":8080"`.
static IN_A_FIELD: LazyRegex = LazyRegex::new(
    r#"(?:\b(?:start\w*|listening|serving)\b[^\n]{0,60}?\b(?:server|listener|http)\b[^\n]{0,40}?\b(?:addr|address|port)|\blisten(?:_?addr\w*)?)"?[=:] ?"?(?:(\[::\]|0\.0\.0\.0|127\.0\.0\.1|localhost|):|())(\d{2,5})\b"#,
);

/// A port for one of these is often up long before the main one, and serves no health path.
const SIDE_SERVERS: [&str; 10] =
    ["metrics", "prometheus", "debug", "pprof", "jmx", "inspector", "udp", "ntp server", "dns server", "ssh server"];

/// The port by which the members of a cluster talk to each other is up early too.
const FOR_PEERS: [&str; 6] = ["gossip", "hazelcast", "jgroups", "memberlist", " raft", "remoting"];

/// Takes a line of a log, or a port's name.
pub fn is_of_a_side_server(text: &str) -> bool {
    let text = text.to_lowercase();
    SIDE_SERVERS.iter().any(|word| text.contains(word))
}

/// Those on which it serves more than metrics and the like.
pub fn main_addresses(log: &str) -> Vec<Endpoint> {
    // DEBUG in capitals is a line's level, and no debugger.
    let lines = log.lines().map(|line| line.replace("DEBUG", ""));
    let is_for_peers = |line: &str| FOR_PEERS.iter().any(|word| line.contains(word));
    let lines = lines.filter(|line| !is_of_a_side_server(line) && !is_for_peers(&line.to_lowercase()));
    lines.flat_map(|line| listening_on(&line)).collect()
}

/// Each once. The host is empty where the log gives only a port.
pub fn listening_on(log: &str) -> Vec<Endpoint> {
    let mut addresses: Vec<Endpoint> = Vec::new();
    for groups in LISTENS.matches(log).chain(IN_A_FIELD.matches(log)) {
        let [host, port] = &groups[..] else { continue };
        let address = Endpoint { host: host.trim().into(), port: port.parse().ok() };
        // "started at 10:15" is a time.
        let is_a_time = !host.is_empty() && host.chars().all(|c| c.is_ascii_digit());
        if !is_a_time && !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    addresses
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_usual_banners_are_understood() {
        let lines = [
            ("Listening on :8080", ":8080"),
            ("INFO Uvicorn running on http://127.0.0.1:8000 (Press CTRL+C to quit)", "127.0.0.1:8000"),
            ("Listening at: http://0.0.0.0:5000 (7)", "0.0.0.0:5000"),
            ("Listening at: http://:::8080", ":::8080"),
            ("Serving HTTP on 0.0.0.0 port 9000 (http://0.0.0.0:9000/) ...", "0.0.0.0:9000"),
            ("Tomcat started on port(s): 8081 (http)", ":8081"),
            ("server listening on port 3000", ":3000"),
            ("connecting to db:5432", ""),
            ("job started at 10:15", ""),
        ];
        for (line, expected) in lines {
            assert_eq!(
                super::listening_on(line).iter().map(ToString::to_string).collect::<String>(),
                expected,
                "{line}"
            );
        }
    }
}
