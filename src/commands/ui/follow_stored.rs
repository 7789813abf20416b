//! Keeps a picture of the diagnoses that the operator has stored. It reads nothing else.

use std::{collections::HashMap, sync::Arc, time::Duration};

use kube::Client;
use tokio::{
    sync::{mpsc, watch},
    time,
};

use super::{
    follow_cluster::{ping, set_lost},
    picture::{Picture, PictureState},
};
use crate::{
    api::PodFailureDiagnosis,
    cluster::{Kind, Source},
    commands::output::sanitized,
    k8s::{self, Heard, ListChange, Raw, WatchedList},
    text,
};

const PUBLISHES_EVERY: Duration = Duration::from_millis(300);

type Followed = WatchedList<Arc<PodFailureDiagnosis>>;

/// No namespaces stand for all.
pub async fn run(client: &Client, namespaces: &[String], publish: watch::Sender<Arc<Picture>>) {
    let mut sources: Vec<_> =
        namespaces.iter().map(|name| Source::new(Kind::Diagnosis, Some(name.as_str().into()))).collect();
    sources.extend(namespaces.is_empty().then(|| Source::new(Kind::Diagnosis, None)));
    let (sender, mut heard) = mpsc::channel(64);
    for source in &sources {
        tokio::spawn(k8s::follow_undecoded(client.clone(), source.clone(), sender.clone()));
    }
    let mut all: HashMap<_, _> = sources.into_iter().map(|source| (source, Followed::default())).collect();
    let (mut ticks, silence, mut has_changed) = (time::interval(PUBLISHES_EVERY), ping(client.clone()), false);
    loop {
        tokio::select! {
            Some((source, news)) = heard.recv() => has_changed |= hear(all.entry(source).or_default(), news),
            _ = ticks.tick() => {
                if std::mem::take(&mut has_changed) {
                    publish.send_modify(|shown| *shown = picture_of(&all, shown).into());
                }
                let of_a_watch = all.values().filter(|it| is_readable(it)).find_map(Followed::why_it_is_stale);
                set_lost(&publish, silence.borrow().as_ref().or(of_a_watch));
            }
        }
    }
}

fn picture_of(all: &HashMap<Source, Followed>, shown: &Picture) -> Picture {
    let mut picture = Picture::default();
    let mut unread = all.values().filter(|it| !is_readable(it));
    picture.state = match unread.clone().find_map(|it| it.fault.as_ref()) {
        _ if unread.clone().any(|it| it.fault.is_none()) => PictureState::Loading,
        Some(error) if !all.values().any(is_readable) => {
            PictureState::Failed(text::sanitize(&format!("cannot list the diagnoses: {error}")))
        }
        _ => PictureState::Ready,
    };
    // Their names are not for everyone.
    picture.unknown.extend(unread.next().map(|_| "The diagnoses of some namespaces could not be read.".to_owned()));
    let lists = all.values().filter(|it| is_readable(it)).flat_map(|it| &it.items);
    picture.diagnoses = lists.flat_map(|items| items.values()).cloned().collect();
    picture.lost = shown.lost.clone();
    picture.put_in_order();
    picture
}

/// Says whether the picture may have changed.
fn hear(list: &mut Followed, heard: Heard) -> bool {
    let is_of_a_fault = !matches!(heard, Heard::Event(_));
    list.hear(heard, decoded) != ListChange::Nothing || is_of_a_fault
}

/// A namespace takes our Role with it when it is deleted. Its diagnoses must not linger, and the cluster is not lost for that.
fn is_readable(list: &Followed) -> bool {
    list.items.is_some() && list.fault.as_ref().is_none_or(|fault| fault.code != Some(403))
}

fn decoded(raw: &Raw) -> Option<Arc<PodFailureDiagnosis>> {
    let Ok(Some(crate::cluster::Object::Diagnosis(mut diagnosis))) =
        crate::cluster::decode(Kind::Diagnosis, raw.json.get())
    else {
        return None;
    };
    (diagnosis.metadata.managed_fields, diagnosis.metadata.owner_references) = (None, None);
    // Whether it may be shown depends on its namespace, so masking must not change that.
    let namespace = diagnosis.metadata.namespace.clone();
    let mut diagnosis = sanitized([*diagnosis]).pop()?;
    diagnosis.metadata.namespace = namespace;
    Some(diagnosis.into())
}

#[cfg(test)]
mod tests {
    use kube::runtime::watcher::Event;

    use super::*;
    use crate::error::ApiError;

    #[test]
    fn a_watch_that_is_refused_for_a_while_comes_back_without_a_new_list() {
        let source = Source::new(Kind::Diagnosis, None);
        let mut all = HashMap::from([(source.clone(), Followed::default())]);
        let mut after = |heard| {
            hear(all.get_mut(&source).unwrap(), heard);
            picture_of(&all, &Picture::default()).state
        };
        assert!(after(Heard::Event(Event::Init)) == PictureState::Loading);
        assert!(after(Heard::Event(Event::InitDone)) == PictureState::Ready);
        let refusal = ApiError { code: Some(403), ..ApiError::timeout() };
        assert!(matches!(after(Heard::Failed(refusal)), PictureState::Failed(_)));
        assert!(after(Heard::Recovered) == PictureState::Ready);
    }
}
