//! Limits on how many requests of one sort are under way, and how fast they start.

use std::{collections::HashMap, num::NonZeroU32, time::Duration};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::{
    task::{self, JoinSet},
    time::Instant,
};

use crate::model::Time;

/// A request that has taken this long is stuck behind something, such as a webhook, and keeps no server busy.
const STUCK_AFTER: Duration = Duration::from_millis(500);

pub struct PoolLimits {
    pub per_second: u32,
    /// More would only queue up in a busy API server, and the next urgent request behind them.
    pub at_once: usize,
    pub with_stuck_ones: usize,
}

pub struct RequestPool<T> {
    tasks: JoinSet<T>,
    started: HashMap<task::Id, Instant>,
    limits: PoolLimits,
    rate: DefaultDirectRateLimiter,
    /// A permit that was taken for work that turned out not to be needed.
    has_permit: bool,
    paused_until: Time,
}

impl<T: Send + 'static> RequestPool<T> {
    pub fn new(limits: PoolLimits) -> Self {
        let per_second = NonZeroU32::new(limits.per_second).unwrap_or(NonZeroU32::MIN);
        let rate = RateLimiter::direct(Quota::per_second(per_second));
        Self { tasks: JoinSet::new(), started: HashMap::new(), limits, rate, has_permit: false, paused_until: 0 }
    }

    /// Whether a request may start now. A yes holds until `start`, so asking again uses up none of the rate.
    pub fn has_room(&mut self, now: Time) -> bool {
        if self.is_full() || now < self.paused_until {
            return false;
        }
        if !self.has_permit {
            self.has_permit = self.rate.check().is_ok();
        }
        self.has_permit
    }

    fn is_full(&self) -> bool {
        let now = Instant::now();
        let moving = self.started.values().filter(|started| now - **started < STUCK_AFTER).count();
        moving >= self.limits.at_once || self.tasks.len() >= self.limits.with_stuck_ones
    }

    pub fn start(&mut self, task: impl Future<Output = T> + Send + 'static) {
        self.has_permit = false;
        self.started.insert(self.tasks.spawn(task).id(), Instant::now());
    }

    pub fn pause_until(&mut self, time: Time) {
        self.paused_until = time;
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Waits for ever while nothing is under way.
    pub async fn next(&mut self) -> T {
        match self.tasks.join_next_with_id().await {
            Some(Ok((id, done))) => {
                self.started.remove(&id);
                done
            }
            Some(Err(error)) => std::panic::resume_unwind(error.into_panic()),
            None => std::future::pending().await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill_with_stuck_requests(pool: &mut RequestPool<()>) -> usize {
        while pool.has_room(0) {
            pool.start(std::future::pending());
        }
        pool.tasks.len()
    }

    #[tokio::test(start_paused = true)]
    async fn stuck_requests_make_way_up_to_a_limit() {
        let mut pool = RequestPool::new(PoolLimits { per_second: 100, at_once: 2, with_stuck_ones: 5 });
        for expected in [2, 4, 5, 5] {
            assert_eq!(fill_with_stuck_requests(&mut pool), expected);
            tokio::time::advance(STUCK_AFTER).await;
        }
    }
}
