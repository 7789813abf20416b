//! Rights and passwords that are refused. A file cannot confirm a refusal, so no case here gets a grant.

use serde_json::{Value, json};

use crate::{objects::*, table::*, workload::*};

fn forbidden(account: &str, scope: &str) -> String {
    format!(
        "FATAL pods is forbidden: User \"system:serviceaccount:{account}\" cannot list resource \"pods\" in API group \
         \"\" {scope}"
    )
}

fn bound_to(account: &str, namespace: &str) -> [Value; 2] {
    let rules = json!({"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]});
    let subject = json!({"kind": "ServiceAccount", "name": account, "namespace": namespace});
    let binding = json!({"roleRef": {"kind": "Role", "name": "reader"}, "subjects": [subject]});
    let group = "rbac.authorization.k8s.io/v1";
    [object(group, "Role", "reader", rules), object(group, "RoleBinding", "reader", binding)]
}

#[test]
fn a_refused_right_is_checked_against_the_account_and_its_bindings() {
    let here = "in the namespace \"shop\"";
    let (web, refusal) = (app(json!({})), forbidden("shop:default", here));
    let of_python = format!(
        "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n\
         kubernetes.client.exceptions.ApiException: (403)\nReason: Forbidden\nHTTP response body: {}",
        json!({"kind": "Status", "message": refusal.trim_start_matches("FATAL ")}),
    );
    let of_klog = format!("E0615 12:00:00.000000 1 main.go:9] \"Failed\" err={}", json!(refusal[6..]));
    check_apart([
        web.logs(&refusal).says("That is the pod's own account."),
        web.clone().beside(server("db", 5432)).logs(&refusal).says("also used by Deployment/db").says("of its own"),
        web.logs(&of_python).says("That is the pod's own account."),
        web.logs(&of_klog).says("That is the pod's own account."),
        web.logs(&forbidden("kube-system:default", here)).says("not the pod's own account"),
        web.logs(&forbidden("shop:default", "at the cluster scope")).says("in the whole cluster"),
        web.clone().beside(bound_to("web", "shop")).logs(&refusal).says("set serviceAccountName: web"),
        web.clone().beside(bound_to("web", "other")).logs(&refusal).never_says("serviceAccountName: web"),
        web.beside(bound_to("default", "other")).logs(&refusal).says("to ServiceAccount default of namespace other"),
    ]);
}

#[test]
fn a_secret_is_blamed_only_for_the_one_password() {
    let secret = |name: &str| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": "login", "key": "k"}}});
    let given =
        |variables: Value| app(json!({"env": variables})).logs("FATAL: password authentication failed for user \"a\"");
    check([
        given(json!([secret("PGPASSWORD"), secret("API_KEY")])).says("Make key k of Secret login match"),
        given(json!([secret("API_KEY"), {"name": "DB_PASSWORD", "value": "hidden"}]))
            .says("DB_PASSWORD from its spec")
            .never_says("hidden")
            .never_says("Secret login"),
        given(json!([secret("DATABASE_URL")])).says("It gets DATABASE_URL from key k of Secret login."),
    ]);
}
