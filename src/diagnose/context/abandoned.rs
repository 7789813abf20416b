//! The revision that a workload has gone back from.

use super::{Revision, difference};
use crate::model::{Owner, Time};

pub struct Abandoned {
    pub name: String,
    pub number: i64,
    pub created: Time,
    /// What it had changed.
    pub differences: Vec<String>,
}

impl Abandoned {
    /// A rollback gives the highest number to an old revision, and makes no new one.
    pub fn by(workload: &Owner, revisions: &[Revision]) -> Option<Self> {
        let uid = workload.this.uid.as_deref();
        let mut own: Vec<_> = revisions.iter().filter(|revision| Some(&*revision.owner_uid) == uid).collect();
        own.sort_by_key(|revision| revision.number);
        let [.., left, current] = own[..] else { return None };
        (current.created < left.created).then(|| Self {
            name: left.name.clone(),
            number: left.number,
            created: left.created,
            differences: difference::between(&current.template, &left.template),
        })
    }
}
