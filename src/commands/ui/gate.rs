//! Who gets in: on a laptop whoever has the token, and in a cluster whoever the login proxy vouches for.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use axum::http::{HeaderMap, HeaderName, header::HOST, uri::Authority};
use axum_extra::headers::{Authorization, Cookie, HeaderMapExt, authorization::Basic};
use ring::rand::{SystemRandom, generate};
use subtle::ConstantTimeEq;

use super::rights::Person;
use crate::{error::Error, outbound::read_credential};

const SHORTEST_PASSWORD: usize = 16;
/// Kubernetes keeps these names for itself, and the group system:masters may do anything.
const RESERVED: &str = "system:";

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "In a cluster")]
pub struct LoginFlags {
    /// Show the stored diagnoses to the people whom a login proxy names. It must send this file's password by basic authentication
    #[arg(long, value_name = "FILE")]
    pub behind_proxy: Option<PathBuf>,
    /// The header in which the proxy names the user
    #[arg(long, default_value = "X-Forwarded-Email", value_name = "NAME", requires = "behind_proxy")]
    user_header: HeaderName,
    /// The header in which it names the user's groups, with commas between them
    #[arg(long, default_value = "X-Forwarded-Groups", value_name = "NAME", requires = "behind_proxy")]
    groups_header: HeaderName,
    /// What the cluster's role bindings have before a user's name, such as oidc:
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT", requires = "behind_proxy")]
    user_prefix: String,
    /// What they have before a group's name
    #[arg(long, default_value = "", hide_default_value = true, value_name = "TEXT", requires = "behind_proxy")]
    groups_prefix: String,
    /// What the page calls this cluster
    #[arg(long, default_value = "", hide_default_value = true, value_name = "NAME", requires = "behind_proxy")]
    pub cluster_name: String,
}

pub enum PageGate {
    /// The browser is started with the one for a single use, since others can read its command line.
    Token {
        lasting: String,
        once: String,
        is_used_up: AtomicBool,
    },
    Proxy {
        password: String,
        flags: LoginFlags,
    },
}

pub enum Admission {
    Owner,
    /// They have shown a token, and get this cookie in its place.
    WithToken {
        cookie: String,
    },
    Person(Person),
}

impl PageGate {
    pub fn new(flags: &LoginFlags) -> Result<Self, Error> {
        let Some(file) = &flags.behind_proxy else {
            let token =
                || hex::encode(generate::<[u8; 24]>(&SystemRandom::new()).expect("the system has randomness").expose());
            return Ok(Self::Token { lasting: token(), once: token(), is_used_up: false.into() });
        };
        let password = read_credential("--behind-proxy", file).map_err(Error::Usage)?;
        if password.len() < SHORTEST_PASSWORD {
            return Err(Error::Usage(format!(
                "the password in {} needs {SHORTEST_PASSWORD} characters or more",
                file.display()
            )));
        }
        Ok(Self::Proxy { password, flags: flags.clone() })
    }

    /// The one that lasts, and the one for a single use.
    pub fn tokens(&self) -> Option<(&str, &str)> {
        if let Self::Token { lasting, once, .. } = self { Some((lasting, once)) } else { None }
    }

    /// `token` is from the address. A refusal says what to do.
    pub fn admit(&self, headers: &HeaderMap, token: Option<&str>) -> Result<Admission, &'static str> {
        match self {
            Self::Token { lasting, once, is_used_up } => {
                // Another site can point its own name at loopback, and so become the page's origin.
                let host =
                    loopback_host(headers).ok_or("This page answers only at localhost and loopback addresses.")?;
                // A browser sends a host's cookies to all of its ports.
                let name = format!("poddiag-{}", host.port_u16().unwrap_or(80));
                if token.is_some_and(|it| is_same(it, lasting) || is_same(it, once) && !is_used_up.swap(true, Relaxed))
                {
                    return Ok(Admission::WithToken {
                        cookie: format!("{name}={lasting}; Path=/; HttpOnly; SameSite=Lax"),
                    });
                }
                let has_it = headers
                    .typed_get::<Cookie>()
                    .is_some_and(|all| all.get(&name).is_some_and(|it| is_same(it, lasting)));
                has_it
                    .then_some(Admission::Owner)
                    .ok_or("Open the address that poddiag ui printed. It has a new token at each start.")
            }
            Self::Proxy { password, flags } => {
                if !headers.typed_get::<Authorization<Basic>>().is_some_and(|sent| has_the_password(&sent, password)) {
                    return Err(
                        "This page is served only through its login proxy, which must send the shared password.",
                    );
                }
                flags
                    .person(headers)
                    .map(Admission::Person)
                    .ok_or("The login proxy named no user who can be looked up in the cluster.")
            }
        }
    }
}

impl LoginFlags {
    fn person(&self, headers: &HeaderMap) -> Option<Person> {
        let all = |name| headers.get_all(name).iter().filter_map(|it| str::from_utf8(it.as_bytes()).ok());
        let named = |prefix: &str, name: &str| {
            Some(format!("{prefix}{}", name.trim())).filter(|it| it.len() > prefix.len() && !it.starts_with(RESERVED))
        };
        let [user] = Vec::from_iter(all(&self.user_header))[..] else { return None };
        let groups =
            all(&self.groups_header).flat_map(|it| it.split(',')).filter_map(|it| named(&self.groups_prefix, it));
        Some(Person { user: named(&self.user_prefix, user)?, groups: groups.collect() })
    }
}

fn loopback_host(headers: &HeaderMap) -> Option<Authority> {
    let host: Authority = headers.get(HOST)?.to_str().ok()?.parse().ok()?;
    let address = host.host().trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    (host.host().eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback())).then_some(host)
}

/// oauth2-proxy sends the login's subject as the user's name, and that may hold colons.
fn has_the_password(sent: &Authorization<Basic>, password: &str) -> bool {
    let all = format!(":{}", sent.password().trim_end());
    let end = all.len().checked_sub(password.len() + 1).and_then(|start| all.get(start..));
    end.is_some_and(|end| is_same(end, &format!(":{password}")))
}

fn is_same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    fn flags(args: &[&str]) -> LoginFlags {
        let command = LoginFlags::augment_args(clap::Command::new("ui").no_binary_name(true));
        LoginFlags::from_arg_matches(&command.get_matches_from(args)).unwrap()
    }

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap())).collect()
    }

    #[test]
    fn the_token_that_the_browser_is_started_with_works_once() {
        let (gate, local) = (PageGate::new(&flags(&[])).unwrap(), headers(&[("host", "[::1]:7137")]));
        let (lasting, once) = gate.tokens().unwrap();
        assert_eq!(
            [once, once, lasting, lasting].map(|it| gate.admit(&local, Some(it)).is_ok()),
            [true, false, true, true]
        );
    }

    #[test]
    fn the_password_is_found_after_a_name_with_colons() {
        let has_it = |sent| has_the_password(&Authorization::basic("f:7:ann", sent), "secret");
        assert_eq!(["secret", "secret\n", "nosecret", "secre", ""].map(has_it), [true, true, false, false, false]);
    }

    #[test]
    fn a_login_never_yields_one_of_kubernetes_own_names() {
        let (plain, prefixed) = (flags(&[]), flags(&["--behind-proxy=x", "--groups-prefix=oidc:"]));
        let sent = headers(&[("x-forwarded-email", "ann@example.com"), ("x-forwarded-groups", "ops, system:masters,")]);
        assert_eq!(plain.person(&sent).unwrap().groups, ["ops"]);
        assert_eq!(prefixed.person(&sent).unwrap().groups, ["oidc:ops", "oidc:system:masters"]);
        for users in [&["system:admin"][..], &[""], &["ann", "bob"], &[]] {
            assert!(
                plain.person(&headers(&Vec::from_iter(users.iter().map(|it| ("x-forwarded-email", *it))))).is_none()
            );
        }
    }
}
