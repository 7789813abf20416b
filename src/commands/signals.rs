//! The signals that ask a command to stop.

use futures::future::select_all;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::error::Error;

/// Made once at start and handed on, so that no signal falls between two stages.
pub struct StopSignals(Vec<Signal>);

impl StopSignals {
    pub fn catch() -> Result<Self, Error> {
        Self(Vec::new()).and([SignalKind::terminate(), SignalKind::interrupt()])
    }

    /// Also those of a terminal that is closed, or in which Ctrl-\ is pressed.
    pub fn with_the_terminals(self) -> Result<Self, Error> {
        self.and([SignalKind::hangup(), SignalKind::quit()])
    }

    fn and(mut self, kinds: [SignalKind; 2]) -> Result<Self, Error> {
        for kind in kinds {
            self.0.push(signal(kind).map_err(Error::Signal)?);
        }
        Ok(self)
    }

    pub async fn next(&mut self) {
        select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
