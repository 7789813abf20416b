//! All that belongs to one receiver: what it has been told, what waits for it, and the request under way.

use std::{
    borrow::Cow,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures::{FutureExt, future::BoxFuture};
use tokio::sync::watch;

use super::{
    archive::ArchivedIncident,
    diagnoses::EachDiagnosis,
    incidents::Incidents,
    mark::{Mark, MarkState, episode_of},
    news::Audience,
    outbox::Outbox,
    post::Clients,
    receiver::{Grouping, Receiver},
    subject::IncidentSummary,
};
use crate::{
    announce::View,
    model::{self, DiagnosisKey, Name, Time},
    record::Written,
};

/// Decides what is news to a receiver, and queues it.
pub trait Notifier {
    fn on_written(&mut self, written: &Written, audience: &mut Audience);

    /// Compares all diagnoses with what they store as told. `after_a_gap` is false for a receiver that is new.
    fn catch_up(&mut self, audience: &mut Audience, after_a_gap: bool);

    /// Called once a second.
    fn tick(&mut self, audience: &mut Audience);
}

pub struct Channel {
    /// A request that is being retried follows a change of its address.
    receiver: watch::Sender<Arc<Receiver>>,
    cluster_name: Option<Name>,
    notifier: Box<dyn Notifier>,
    pub outbox: Outbox,
    /// It yields whether the notice has arrived.
    request: Option<BoxFuture<'static, bool>>,
}

impl Channel {
    pub fn new(receiver: Receiver, cluster_name: Option<Name>) -> Self {
        let notifier = notifier_for(&receiver);
        Self {
            receiver: watch::Sender::new(receiver.into()),
            cluster_name,
            notifier,
            outbox: Outbox::default(),
            request: None,
        }
    }

    pub fn can_serve(&self, receiver: &Receiver) -> bool {
        let own = self.receiver.borrow();
        (&own.name, own.format, own.grouping) == (&receiver.name, receiver.format, receiver.grouping)
    }

    pub fn with_receiver(self, receiver: Receiver) -> Self {
        self.receiver.send_replace(receiver.into());
        self
    }

    /// Forgets all that is not stored.
    pub fn reset(&mut self) {
        self.notifier = notifier_for(&self.receiver.borrow());
        (self.outbox, self.request) = (Outbox::default(), None);
    }

    /// Learns what former leaders have left open, from their archive and then from the marks, which may be newer.
    pub fn recall(&mut self, archived: &[ArchivedIncident], view: &View) {
        let (receiver, unended) = (self.receiver.borrow(), &mut self.outbox.unended);
        for record in archived.iter().filter(|record| record.receiver == receiver.id) {
            if let Ok(incident) = record.incident.parse() {
                unended.add(incident, record.subject.clone().into_owned());
            }
        }
        let mut marked: Vec<_> =
            view.recorder.diagnoses().filter_map(|it| Some((it, Mark::stored(it, &receiver)?))).collect();
        // An incident is open while any mark says so, and a root names it better than a victim.
        marked.sort_by_key(|(_, mark)| (mark.standing != MarkState::Ended, mark.standing == MarkState::Folded));
        for (diagnosis, mark) in marked {
            let is_outdated = receiver.grouping == Grouping::Diagnosis && mark.incident != episode_of(diagnosis);
            if mark.standing == MarkState::Ended {
                unended.remove(mark.incident);
            } else if !is_outdated && !unended.has(mark.incident) {
                unended.add(mark.incident, IncidentSummary::of(diagnosis, mark.severity));
            }
        }
    }

    pub fn records(&self) -> impl Iterator<Item = ArchivedIncident<'_>> {
        self.outbox.unended.all().map(|(incident, subject)| ArchivedIncident {
            incident: incident.to_string(),
            receiver: self.receiver.borrow().id.clone(),
            subject: Cow::Borrowed(subject),
        })
    }

    pub fn on_written(&mut self, written: &Written, view: &View, now: Time) {
        self.tell(view, now, |notifier, audience| notifier.on_written(written, audience));
    }

    pub fn catch_up(&mut self, view: &View, now: Time, after_a_gap: bool) {
        self.tell(view, now, |notifier, audience| notifier.catch_up(audience, after_a_gap));
    }

    pub fn tick(&mut self, view: &View, now: Time) {
        self.tell(view, now, |notifier, audience| notifier.tick(audience));
    }

    fn tell(&mut self, view: &View, now: Time, work: impl FnOnce(&mut dyn Notifier, &mut Audience)) {
        let receiver = self.receiver.borrow().clone();
        let cluster_name = self.cluster_name.as_deref();
        work(
            &mut *self.notifier,
            &mut Audience { receiver: &receiver, cluster_name, outbox: &mut self.outbox, view, now },
        );
    }

    /// Returns the lines to store for the notices that have arrived.
    pub fn start_request(&mut self, clients: &Arc<Clients>) -> Vec<(DiagnosisKey, String)> {
        if let Some((body, expires)) = self.outbox.start_next() {
            let (clients, receiver) = (clients.clone(), self.receiver.subscribe());
            self.request = Some(async move { clients.deliver(receiver, &body, expires).await }.boxed());
        }
        self.take_arrived()
    }

    pub fn take_arrived(&mut self) -> Vec<(DiagnosisKey, String)> {
        let marks = self.outbox.take_arrived().into_iter();
        marks.map(|(key, mark)| (key, mark.line(&self.receiver.borrow()))).collect()
    }

    pub fn poll_request(&mut self, context: &mut Context) -> Poll<()> {
        let Some(request) = &mut self.request else { return Poll::Pending };
        let has_arrived = ready!(request.poll_unpin(context));
        self.request = None;
        if has_arrived {
            self.outbox.on_arrived();
        } else {
            self.outbox.on_failed(model::now());
        }
        Poll::Ready(())
    }
}

fn notifier_for(receiver: &Receiver) -> Box<dyn Notifier> {
    match receiver.grouping {
        Grouping::Diagnosis => Box::new(EachDiagnosis::default()),
        Grouping::Incident => Box::new(Incidents::default()),
    }
}
