//! What is known of particular programs. build.rs makes these tables from the files in programs/.

use super::{
    facts::Fact,
    level::{Level, LevelRule},
    pattern::LazyRegex,
    rule::{Depth, Rule, Wording},
    signatures::{
        Reads, Signature,
        events::{EventSignature, Stage},
    },
};
use crate::{
    cause::{Cause, Confidence},
    model::{Container, program_of},
};

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// A program that has a file in programs/, by that file's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownProgram(&'static str);

impl KnownProgram {
    /// The command comes first, since one image may hold several programs.
    pub fn run_by(container: &Container) -> Option<Self> {
        let command = container.program.as_deref().and_then(|path| path.rsplit('/').next());
        command.and_then(Self::named).or_else(|| Self::named(program_of(&container.image)))
    }

    pub fn named(name: &str) -> Option<Self> {
        PROGRAM_NAMES.iter().find(|(known, _)| *known == name).map(|(_, file)| Self(file))
    }

    pub fn owns(self, signature_id: &str) -> bool {
        signature_id.split('.').next() == Some(self.0)
    }
}

/// A kind of error whose remedy the pod's spec can narrow down, and which its cause alone does not tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorTopic {
    SilentNameServer,
    JvmHeap,
    NodeHeap,
    Allocation,
    FileAccess,
    ReadOnly,
    Settings,
    NoAwsCredentials,
    Loader,
}

impl ErrorTopic {
    pub(super) fn of(wording: &Wording) -> Option<Self> {
        let topics = [
            (&NAME_SERVER_SILENT, Self::SilentNameServer),
            (&JVM_HEAP, Self::JvmHeap),
            (&NODE_HEAP, Self::NodeHeap),
            (&ALLOCATION_FAILED, Self::Allocation),
            (&FILE_ACCESS_DENIED, Self::FileAccess),
            (&READ_ONLY_FILE_SYSTEM, Self::ReadOnly),
            (&NO_ACCESS, Self::FileAccess),
            (&CONFIGURATION_REJECTED, Self::Settings),
            (&VALUE_UNREADABLE, Self::Settings),
            (&SETTINGS_WRONG, Self::Settings),
            (&NO_AWS_CREDENTIALS, Self::NoAwsCredentials),
            (&SHARED_LIBRARY, Self::Loader),
            (&LIBRARY_VERSION, Self::Loader),
        ];
        topics.into_iter().find(|(shared, _)| *shared == wording).map(|(_, topic)| topic)
    }
}
