//! `poddiag ui` on a laptop, in Chromium.

mod in_the_cluster;

use std::process::Command;

use serde_json::json;

use crate::common::assert_lacks;
use crate::lab::browser::{Browser, ENTER, TAB};
use crate::lab::{
    Background, Cluster, Fault, Namespace, Proxy, Puppets, Run, SERVE, Workload, assert_holds, curl, eventually,
    file_with, poddiag,
};

const MARKUP: &str = "<img src=x onerror=alert(1)><script>alert(2)</script>";
const PASSWORD: &str = "hunter2-is-my-secret";
const VALUE: &str = "a-value-to-keep-quiet";

struct Ui {
    /// With its token.
    entry: String,
    process: Background,
}

impl Ui {
    fn start(command: &mut Command) -> Self {
        let process = Background::start(command.arg("--listen=127.0.0.1:0"));
        Self { entry: format!("http://{}", process.await_output("http://")), process }
    }

    fn at(&self, path: &str) -> String {
        format!("{}{path}", self.entry.split_once("/?").unwrap().0)
    }

    fn in_a_browser(&self) -> Browser {
        let browser = Browser::start();
        browser.open(&self.entry);
        browser
    }
}

/// The status and the body.
fn answer_to(request: &mut Command) -> (u16, String) {
    let output = request.args(["--write-out", "%{http_code}"]).run();
    let (body, status) = output.split_at(output.len() - 3);
    (status.parse().unwrap(), body.into())
}

fn needs_its_queue(variable: &str) -> Workload {
    let script = format!(
        "echo 'starting {MARKUP} with password={PASSWORD}'
         [ -n \"$QUEUE_NAME\" ] || {{ echo 'FATAL: environment variable QUEUE_NAME is not set'; exit 1; }}; {SERVE}"
    );
    Workload::deployment("api", &script).env(&[("LOG_LEVEL", VALUE), (variable, VALUE)])
}

fn add_service(ns: &Namespace, name: &str, target_port: u16) {
    let spec = json!({"selector": {"app": name}, "ports": [{"port": 80, "targetPort": target_port}]});
    ns.apply(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}));
}

#[test]
fn a_failure_appears_without_a_reload_its_fix_is_one_click_away_and_its_repair_shows() {
    let ns = Cluster::shared().namespace("page");
    ns.apply(&needs_its_queue("QUEUE_NAME"));
    ns.await_rollout("deployment/api");
    let ui = Ui::start(&mut ns.poddiag(&["ui"]));
    let browser = ui.in_a_browser();
    browser.await_text("main", "No failures found");
    assert!(!browser.run("window.isTheSamePage = true; return location.href").to_string().contains("token"));
    browser.assert_is_sound("empty");

    ns.apply(&needs_its_queue("QUEUE_NAEM"));
    browser.await_text(".rows", "has a fix");
    assert_eq!(browser.run("return window.isTheSamePage"), true);
    for width in [360, 1280] {
        browser.look_like(width, "light");
        browser.open(&ui.at("/"));
        browser.click(".row");
        browser.await_text(".fix .added", "QUEUE_NAME");
    }
    browser.await_text(".log mark", "FATAL: environment variable QUEUE_NAME is not set");
    browser.await_text(".lines mark", "QUEUE_NAEM");
    browser.await_text(".log", MARKUP);
    assert_holds(
        &browser.await_text(".snippet", "--apply"),
        &["poddiag --kubeconfig ", " --context ", &format!(" fix deployment/api -n {} --apply", ns.name)],
    );
    assert_holds(&browser.await_text(".timeline", "revision 2"), &["exited 1"]);
    assert_lacks(&browser.run("return document.documentElement.outerHTML").to_string(), &[VALUE, PASSWORD]);
    browser.assert_is_sound("problem");

    browser.run("window.isTheSamePage = true");
    ns.apply(&needs_its_queue("QUEUE_NAME"));
    browser.await_text("main", "This is over");
    assert_eq!(browser.run("return window.isTheSamePage"), true);
    browser.assert_is_sound("repaired");
}

#[test]
fn roots_have_their_victims_a_request_has_its_way_and_all_of_it_works_by_keyboard() {
    let ns = Cluster::shared().namespace("page-shop");
    ns.apply(
        &Workload::deployment("db", "echo 'FATAL: environment variable DATA_DIR is not set'; exit 1")
            .label("team", "storage"),
    );
    add_service(&ns, "db", 5432);
    ns.apply(&Workload::deployment("orders", "echo 'FATAL dial tcp db:80: connect: connection refused'; exit 1"));
    let search = Workload::deployment("search", &format!("echo listening on port 8080; {SERVE}"));
    ns.apply(&search.container("ports", json!([{"containerPort": 8080}])));
    add_service(&ns, "search", 8000);
    ns.kubectl(&["create", "ingress", "shop", "--rule=shop.example.com/=search:80"]).run();
    let _operator = ns.operator(&[]);
    ns.await_diagnosis_where("orders", "DependencyUnavailable", "to be a victim", |it| {
        it["status"]["causedBy"].is_object()
    });
    ns.await_rollout("deployment/search");
    let ui = Ui::start(&mut ns.poddiag(&["ui"]));
    let browser = ui.in_a_browser();
    browser.await_text(".victims", "Deployment/orders");
    browser.await_text(".rows", "search");
    browser.assert_is_sound("list");

    browser.press("/search");
    eventually("the search to narrow the list", || !browser.text(".rows").contains("Deployment/db"));
    browser.press(&[TAB; 4].concat());
    browser.press(ENTER);
    assert_holds(&browser.await_text(".steps", "breaks here"), &["Ingress/shop", "Service/search"]);
    browser.await_text(".lines mark", "targetPort: 8000");
    browser.assert_is_sound("way");

    browser.open(&ui.at("/?team=storage"));
    assert_lacks(&browser.text(".rows"), &["orders", "search"]);
    assert_holds(&browser.text(".main"), &["Deployment/db"]);
    browser.open(&ui.at("/?cause=OOMKilled"));
    browser.await_text("main", "Nothing that fails now matches");
    browser.open(&ui.at(&format!("/problems/{}?workload=orders&cause=DependencyUnavailable&container=app", ns.name)));
    assert_holds(&browser.await_text(".steps", "the root"), &["Deployment/db", "Deployment/orders"]);
    browser.assert_is_sound("chain");
    for (path, words) in
        [("report", "failure streak"), ("runbooks/oomkilled", "How to fix it"), ("problems/a/b", "not found now")]
    {
        browser.open(&ui.at(&format!("/{path}")));
        browser.await_text("main", words);
        browser.assert_is_sound(path.split('/').next().unwrap());
    }
}

#[test]
fn it_says_when_it_is_loading_has_lost_the_cluster_or_has_lost_poddiag() {
    let ns = Cluster::shared().namespace("page-lost");
    let proxy = Proxy::to(&ns.cluster.kubeconfig());
    proxy.fail(Fault::Hang, "/pods");
    let ui = Ui::start(ns.poddiag(&["ui"]).env("KUBECONFIG", proxy.kubeconfig()));
    let browser = ui.in_a_browser();
    browser.await_text("main", "Reading the cluster");
    browser.assert_is_sound("loading");
    proxy.heal();
    proxy.hang_up();
    browser.await_text("main", "no pod to explain");

    proxy.fail(Fault::Hang, "/version");
    assert_lacks(&browser.await_text("main", "Lost the cluster"), &["no pod to explain"]);
    browser.assert_is_sound("lost");
    proxy.heal();
    browser.await_text("main", "no pod to explain");
    assert_eq!(proxy.writes(), Vec::<String>::new());

    drop(ui.process);
    browser.await_text("#offline", "no longer updates");
    browser.assert_is_sound("offline");
}

#[test]
fn it_says_what_an_account_may_not_see() {
    let ns = Cluster::shared().namespace("page-rights");
    let only_pods = ns.kubeconfig_with(json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}]));
    Command::new("kubectl")
        .args(["config", "set-context", "--current", "--namespace", &ns.name])
        .env("KUBECONFIG", only_pods.path())
        .run();
    let ui = Ui::start(poddiag().arg("ui").env("KUBECONFIG", only_pods.path()));
    let browser = ui.in_a_browser();
    assert_holds(&browser.await_text(".unknown", "May not list"), &["events", &format!("this is only {}", ns.name)]);
    browser.assert_is_sound("partial");

    let elsewhere = Ui::start(poddiag().args(["ui", "-n", "default"]).env("KUBECONFIG", only_pods.path()));
    browser.open(&elsewhere.entry);
    assert_holds(&browser.await_text("main", "Cannot tell what is broken"), &["list pods in default"]);
    browser.assert_is_sound("failure");
}

#[test]
fn a_namespace_that_is_misspelt_or_was_not_collected_is_no_all_clear() {
    let ns = Cluster::shared().namespace("page-typo");
    let misspelt = format!("{}x", ns.name);
    let ui = Ui::start(poddiag().args(["ui", "-n", &misspelt]).env("KUBECONFIG", ns.cluster.kubeconfig()));
    let page = || answer_to(curl(&ui.entry).args(["--location", "--cookie", ""])).1;
    eventually("the refusal", || page().contains(&format!("Found no namespace {misspelt}")));

    Puppets::new(&ns, "basket", 1).die_at(0);
    let folder = tempfile::tempdir().unwrap();
    let collection = folder.path().join("shop.tar.gz");
    ns.poddiag(&["collect"]).arg("-o").arg(&collection).run();
    let elsewhere = poddiag().args(["ui", "--listen=127.0.0.1:0", "-n", &misspelt, "-f"]).arg(&collection).outcome();
    elsewhere.assert_fails(&format!("no pod in namespace {misspelt} in the input"));
}

#[test]
fn an_account_that_may_only_list_gets_an_answer_and_is_told_that_it_may_be_old() {
    let ns = Cluster::shared().namespace("page-list-only");
    Puppets::new(&ns, "basket", 1).die_at(0);
    let only_list = ns.kubeconfig_with(json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]));
    let ui = Ui::start(ns.poddiag(&["ui"]).env("KUBECONFIG", only_list.path()));
    let page = || curl(&ui.entry).args(["--location", "--cookie", ""]).run();
    eventually("the failure and the warning", || {
        ["OOMKilled", "may be out of date: pods"].iter().all(|it| page().contains(it))
    });
}

#[test]
fn files_and_pasted_text_need_no_cluster_and_a_memory_curve_is_drawn() {
    let curve = Vec::from_iter((0..40).map(|step| 20 + 2 * step));
    let memory = json!({"pattern": "Leak", "limitBytes": 100 << 20, "from": "2027-01-01T10:00:00Z", "to": "2027-01-01T10:30:00Z", "curve": curve});
    let stored = json!({
        "apiVersion": "poddiag.dev/v1alpha1", "kind": "PodFailureDiagnosis", "metadata": {"name": "leak", "namespace": "shop", "uid": "1"},
        "spec": {"workload": {"apiVersion": "apps/v1", "kind": "Deployment", "name": format!("web; {MARKUP}")}, "cause": "OOMKilled"},
        "status": {"workload": MARKUP, "summary": MARKUP, "remedy": "Find the leak.", "memory": memory, "runbookURL": "javascript:alert(3)"},
    });
    let file = file_with(stored.to_string());
    let ui = Ui::start(poddiag().args(["ui", "-f"]).arg(file.path()));
    let browser = ui.in_a_browser();
    browser.click(".row");
    browser.await_text("figure", "100Mi, the limit");
    assert_eq!(browser.run("return document.querySelectorAll('[href^=javascript]').length"), 0);
    assert_holds(&browser.text(".snippet"), &["poddiag explain 'deployment/web; <img"]);
    browser.await_text("main", "your terminal's current context");
    browser.assert_is_sound("memory");

    for (name, text, words) in [
        ("paste-refused", "good morning".to_owned(), "it shows no error and no pod"),
        ("paste", format!("{MARKUP} password={PASSWORD}\nModuleNotFoundError: No module named 'redis'"), "The fix"),
    ] {
        browser.open(&ui.at("/paste"));
        browser.run(&format!("document.querySelector('textarea').value = {}", json!(text)));
        browser.click("button.primary");
        assert_lacks(&browser.await_text("main", words), &[PASSWORD]);
        browser.assert_is_sound(name);
    }
}

#[test]
fn a_muted_failure_is_not_shown_as_repaired() {
    let muted = json!({"type": "Resolved", "status": "True", "reason": "Muted", "message": "It is muted.", "lastTransitionTime": "2027-01-01T10:00:00Z"});
    let stored = json!({
        "apiVersion": "poddiag.dev/v1alpha1", "kind": "PodFailureDiagnosis", "metadata": {"name": "web", "namespace": "shop", "uid": "1"},
        "spec": {"workload": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "cause": "OOMKilled"},
        "status": {"workload": "Deployment/web", "state": "Resolved", "conditions": [muted]},
    });
    let file = file_with(stored.to_string());
    let ui = Ui::start(poddiag().args(["ui", "-f"]).arg(file.path()));
    let browser = ui.in_a_browser();
    browser.await_text(".rows", "It is muted.");
    assert_eq!(browser.text(".rows .badge:not(.resolved)"), "Muted");
    browser.click(".row");
    assert_lacks(&browser.await_text(".banner", "not known to be repaired"), &["This is over"]);
    browser.assert_is_sound("muted");
}

#[test]
fn an_alerts_link_that_is_opened_early_shows_the_problem_once_it_is_found() {
    let ns = Cluster::shared().namespace("page-early");
    let ui = Ui::start(&mut ns.poddiag(&["ui"]));
    let browser = ui.in_a_browser();
    browser.open(&ui.at(&format!("/problems/{}?workload=basket&cause=OOMKilled", ns.name)));
    browser.await_text("main", "not found now");
    Puppets::new(&ns, "basket", 1).die_at(0);
    browser.await_text("main", "What happened");
}

#[test]
fn only_the_token_at_a_loopback_name_gets_in_and_a_paste_has_a_limit() {
    let log = file_with("FATAL: environment variable QUEUE_NAME is not set\n");
    let ui = Ui::start(poddiag().args(["ui", "-f"]).arg(log.path()));
    let let_in = || {
        let mut request = curl(&ui.entry);
        request.args(["--location", "--cookie", ""]);
        request
    };
    assert_holds(&answer_to(&mut let_in()).1, &["QUEUE_NAME"]);
    for path in ["/", "/?token=", "/?token=0123", "/report", "/paste", "/problems/-/configerror"] {
        let (status, body) = answer_to(&mut curl(&ui.at(path)));
        assert!(status == 403 && !body.contains("QUEUE_NAME"), "{path}: {body}");
    }
    for host in ["shop.example", "localhost.shop.example", "127.0.0.1.shop.example:80"] {
        assert_eq!(answer_to(let_in().args(["--header", &format!("Host: {host}")])).0, 403);
    }
    assert_holds(&poddiag().args(["ui", "--listen=0.0.0.0:0"]).outcome().stderr, &["expected a loopback address"]);

    let jar = file_with("");
    curl(&ui.entry).arg("--cookie-jar").arg(jar.path()).run();
    for mebibytes in [3, 7] {
        let mut paste = curl(&ui.at("/paste"));
        paste.arg("--cookie").arg(jar.path()).args(["--data-urlencode", "text@-"]).input(&"x".repeat(mebibytes << 20));
        assert_holds(&answer_to(&mut paste).1, &["larger than 2 MiB"]);
    }
}

#[test]
fn a_search_keeps_the_unready_pods_that_it_names() {
    let pending = |name| {
        let spec = json!({"containers": [{"name": "app", "image": "web:1"}]});
        let metadata = json!({"name": name, "namespace": "shop", "uid": name});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": {"phase": "Pending"}})
    };
    let file = file_with(
        json!({"apiVersion": "v1", "kind": "List", "items": [pending("web-0"), pending("cart-0")]}).to_string(),
    );
    let ui = Ui::start(poddiag().args(["ui", "-f"]).arg(file.path()));
    let browser = ui.in_a_browser();
    browser.await_text("#unready", "2 pods are not ready");
    browser.click("#q");
    browser.press("web");
    assert_holds(&browser.await_text("#unready", "1 pod is not ready"), &["web-0"]);
}
