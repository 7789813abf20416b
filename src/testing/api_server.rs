//! An API server in memory, behind a real `kube::Client`. It uses no socket, so a test can pause the clock.
//!
//! It stores any object under its URL and checks `resourceVersion`. It serves no lists or watches.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Duration,
};

use http::{Method, Request, Response, StatusCode, Uri};
use kube::{Client, client::Body};
use serde_json::{Value, json};

/// Each request takes this long, so that those of two clients overlap.
const LATENCY: Duration = Duration::from_millis(10);

#[derive(Clone, Default)]
pub struct ApiServer {
    store: Arc<Mutex<MockStore>>,
    behaviour: Arc<Mutex<Behaviour>>,
}

#[derive(Clone, Copy, Default)]
pub enum Behaviour {
    #[default]
    Serve,
    /// Never answers, as behind a cut network.
    Hang,
    /// Answers everything with this HTTP status.
    Refuse(u16),
}

#[derive(Default)]
struct MockStore {
    objects: HashMap<String, Value>,
    last_version: u64,
    writes: Vec<String>,
}

impl ApiServer {
    pub fn client(&self) -> Client {
        let server = self.clone();
        let service = tower::service_fn(move |request| server.clone().answer(request));
        Client::new(service, "default")
    }

    /// The same objects by another route, which can fail by itself.
    pub fn another_route(&self) -> Self {
        Self { store: self.store.clone(), behaviour: Arc::default() }
    }

    pub fn set(&self, behaviour: Behaviour) {
        *self.behaviour.lock().unwrap() = behaviour;
    }

    /// The stored objects of one resource, such as `leases`.
    pub fn objects(&self, resource: &str) -> Vec<Value> {
        let store = self.store.lock().unwrap();
        let of_resource = store.objects.iter().filter(|(path, _)| path.rsplit('/').nth(1) == Some(resource));
        of_resource.map(|(_, object)| object.clone()).collect()
    }

    /// Each write that it has served, in order and without dry runs, as in `POST leases 409`.
    pub fn writes(&self) -> Vec<String> {
        self.store.lock().unwrap().writes.clone()
    }

    async fn answer(self, request: Request<Body>) -> Result<Response<Body>, Infallible> {
        let (head, body) = request.into_parts();
        let body = serde_json::from_slice(&body.collect_bytes().await.unwrap()).unwrap_or_default();
        tokio::time::sleep(LATENCY).await;
        let behaviour = *self.behaviour.lock().unwrap();
        let answer = match behaviour {
            Behaviour::Serve => self.store.lock().unwrap().serve(&head.method, &head.uri, body),
            Behaviour::Hang => std::future::pending().await,
            Behaviour::Refuse(code) => Err(code),
        };
        let (code, body) = match answer {
            Ok(object) => (200, object),
            Err(code) => (code, failure(code)),
        };
        Ok(Response::builder().status(code).body(body.to_string().into_bytes().into()).unwrap())
    }
}

impl MockStore {
    /// The object, or the HTTP status of the refusal.
    fn serve(&mut self, method: &Method, uri: &Uri, body: Value) -> Result<Value, u16> {
        let path = match *method {
            Method::GET => return self.objects.get(uri.path()).cloned().ok_or(404),
            Method::POST => format!("{}/{}", uri.path(), body["metadata"]["name"].as_str().unwrap()),
            _ => uri.path().to_owned(),
        };
        let result = self.object_after(method, &path, body);
        if uri.query().is_some_and(|query| query.contains("dryRun")) {
            return result;
        }
        let resource = path.rsplit('/').nth(1).unwrap();
        let code = result.as_ref().err().unwrap_or(&200);
        self.writes.push(format!("{method} {resource} {code}"));

        let mut object = result?;
        if method == Method::DELETE {
            self.objects.remove(&path);
        } else {
            self.last_version += 1;
            object["metadata"]["resourceVersion"] = json!(self.last_version.to_string());
            self.objects.insert(path, object.clone());
        }
        Ok(object)
    }

    /// What a write would make of the object, without storing it.
    fn object_after(&self, method: &Method, path: &str, mut body: Value) -> Result<Value, u16> {
        if method == Method::POST {
            body["metadata"]["uid"] = json!(format!("uid-{}", self.last_version));
            return if self.objects.contains_key(path) { Err(409) } else { Ok(body) };
        }
        let mut object = self.objects.get(path).cloned().ok_or(404_u16)?;
        let holder_of_the_version = if method == Method::DELETE { "preconditions" } else { "metadata" };
        let expected = &body[holder_of_the_version]["resourceVersion"];
        if !expected.is_null() && *expected != object["metadata"]["resourceVersion"] {
            return Err(409);
        }
        match *method {
            Method::PUT => object = body,
            Method::PATCH => json_patch::merge(&mut object, &body),
            _ => {}
        }
        Ok(object)
    }
}

fn failure(code: u16) -> Value {
    let words = StatusCode::from_u16(code).unwrap().canonical_reason().unwrap();
    json!({"kind": "Status", "status": "Failure", "code": code, "reason": words.replace(' ', ""), "message": words})
}
