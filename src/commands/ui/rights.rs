//! Asks the API server in which namespaces a person may list diagnoses.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
};

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::{Api, Client, api::PostParams};

use crate::{
    cluster::Kind,
    error::Error,
    k8s,
    model::{self, Seconds, Time},
};

/// A right that is taken away still holds for this long.
const TRUSTED_FOR: Seconds = 30;
const REVIEWS_AT_ONCE: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Person {
    pub user: String,
    pub groups: Vec<String>,
}

impl std::fmt::Display for Person {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let groups = if self.groups.is_empty() { "none".into() } else { self.groups.join(", ") };
        write!(formatter, "{} (groups: {groups})", self.user)
    }
}

/// Whether a person may read each namespace, and since when that is known. The empty one stands for all.
type KnownRights = HashMap<Person, (Time, HashMap<String, bool>)>;

pub struct Rights {
    client: Client,
    answers: Mutex<KnownRights>,
}

impl Rights {
    pub fn new(client: Client) -> Self {
        Self { client, answers: Mutex::default() }
    }

    /// Those of these namespaces that the person may read.
    pub async fn readable(&self, person: &Person, namespaces: HashSet<String>) -> Result<HashSet<String>, Error> {
        self.answers().retain(|_, (since, _)| model::now() - *since < TRUSTED_FOR);
        if self.may_read(person, String::new()).await?.is_some() {
            return Ok(namespaces);
        }
        let reviews = stream::iter(namespaces).map(|namespace| self.may_read(person, namespace));
        let answers: Vec<_> = reviews.buffer_unordered(REVIEWS_AT_ONCE).try_collect().await?;
        Ok(answers.into_iter().flatten().collect())
    }

    /// Gives the namespace back if so.
    async fn may_read(&self, person: &Person, namespace: String) -> Result<Option<String>, Error> {
        let known = self.answers().get(person).and_then(|(_, answers)| answers.get(&namespace).copied());
        let is_allowed = match known {
            Some(is_allowed) => is_allowed,
            None => self.review(person, &namespace).await?,
        };
        if known.is_none() {
            let mut all = self.answers();
            all.entry(person.clone()).or_insert((model::now(), HashMap::new())).1.insert(namespace.clone(), is_allowed);
        }
        Ok(is_allowed.then_some(namespace))
    }

    async fn review(&self, person: &Person, namespace: &str) -> Result<bool, Error> {
        let resource = Kind::Diagnosis.resource();
        let attributes = ResourceAttributes {
            verb: Some("list".into()),
            group: Some(resource.group),
            resource: Some(resource.plural),
            namespace: Some(namespace.into()),
            ..Default::default()
        };
        let spec = SubjectAccessReviewSpec {
            user: Some(person.user.clone()),
            groups: Some(person.groups.clone()),
            resource_attributes: Some(attributes),
            ..Default::default()
        };
        let (api, review) = (Api::all(self.client.clone()), SubjectAccessReview { spec, ..Default::default() });
        let answer = k8s::within(k8s::TIMEOUT, api.create(&PostParams::default(), &review)).await;
        Ok(answer
            .map_err(|error| Error::api("ask the cluster what you may read", error))?
            .status
            .is_some_and(|it| it.allowed))
    }

    fn answers(&self) -> MutexGuard<'_, KnownRights> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
