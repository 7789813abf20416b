//! Reads an answer of the query API.

use std::collections::BTreeMap;

use http::StatusCode;
use serde::Deserialize;

use crate::{
    model::{Sample, Series, Time},
    text,
};

/// Thanos says this of a time that none of its stores holds. That is an empty answer, and no part of it is missing.
const NO_STORE: &str = "No StoreAPIs matched for this query";
/// Prometheus's remarks on the query itself begin like this.
const ABOUT_THE_QUERY: [&str; 2] = ["PromQL info:", "PromQL warning:"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct QueryResponse {
    data: Option<Data>,
    error: Option<String>,
    /// The API server's, when it cannot reach the Service.
    message: Option<String>,
    /// Thanos names each store that has failed here, and Prometheus each remote read.
    warnings: Option<Vec<String>>,
    /// VictoriaMetrics sets this when a storage node has not answered.
    #[serde(default)]
    is_partial: bool,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<AnsweredSeries>,
}

#[derive(Deserialize)]
struct AnsweredSeries {
    metric: BTreeMap<String, String>,
    value: Option<(f64, String)>,
    #[serde(default)]
    values: Vec<(f64, String)>,
}

/// A partial answer is an error, since what it lacks would be taken for a time in which nothing failed.
pub fn read(status: StatusCode, body: &[u8]) -> Result<Vec<Series>, String> {
    match serde_json::from_slice(body) {
        Ok(QueryResponse { is_partial: true, .. }) => {
            Err("its answer is partial: a storage node did not answer".into())
        }
        Ok(QueryResponse { data: Some(data), error: None, warnings, .. }) if status.is_success() => {
            match warnings.iter().flatten().find(|warning| tells_of_missing_data(warning)) {
                Some(warning) => Err(format!("its answer is partial: {}", quoted(warning))),
                None => Ok(data.result.into_iter().map(AnsweredSeries::into_series).collect()),
            }
        }
        Ok(QueryResponse { error: Some(why), .. } | QueryResponse { message: Some(why), .. }) => {
            Err(format!("it answered {status}: {}", quoted(&why)))
        }
        _ => Err(format!("it answered {status}{}", advice(status))),
    }
}

fn tells_of_missing_data(warning: &str) -> bool {
    !warning.contains(NO_STORE) && !ABOUT_THE_QUERY.iter().any(|start| warning.starts_with(start))
}

fn quoted(words: &str) -> String {
    text::one_line(&text::sanitize(words), 300)
}

fn advice(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => ". Check the token, the password or the tenant",
        200..=404 => ", but not as the query API does. Check the path: Mimir's ends in /prometheus",
        _ => "",
    }
}

impl AnsweredSeries {
    fn into_series(self) -> Series {
        let sample = |(at, value): (f64, String)| {
            // Arithmetic on times must not overflow, whatever a server says.
            let at = (at.round() as Time).clamp(0, 1 << 36);
            Some(Sample { at, value: value.parse().ok().filter(|value: &f64| value.is_finite())? })
        };
        let mut samples: Vec<_> = self.values.into_iter().chain(self.value).filter_map(sample).collect();
        samples.sort_by_key(|sample| sample.at);
        let labels = self.metric.into_iter().map(|(name, value)| (name, quoted(&value)));
        Series { labels: labels.collect(), samples }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_answer_is_refused_only_if_it_says_that_data_is_missing() {
        let store_is_down = "fetch series for {replica=\"a\"} Addr: 10.0.0.7:10901: rpc error: code = Unavailable";
        for (field, value, is_whole) in [
            ("isPartial", json!(true), false),
            ("isPartial", json!(false), true),
            ("warnings", json!([NO_STORE, store_is_down]), false),
            ("warnings", json!([NO_STORE, "PromQL info: metric might not be a counter"]), true),
            ("warnings", json!(null), true),
        ] {
            let body = json!({"status": "success", "data": {"resultType": "matrix", "result": []}, field: value});
            assert_eq!(read(StatusCode::OK, body.to_string().as_bytes()).is_ok(), is_whole, "{body}");
        }
    }
}
