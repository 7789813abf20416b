//! News as the body of a request, in each receiver's format.

mod cloudevent;
mod message;
mod pagerduty;
mod slack;
mod teams;

use self::message::Message;
pub use self::pagerduty::{EVENTS_API, with_routing_key};
use super::{
    news::News,
    receiver::{Format, Receiver},
};
use crate::model::Time;

pub struct Setting<'a> {
    pub receiver: &'a Receiver,
    pub cluster_name: Option<&'a str>,
    pub now: Time,
}

pub fn body(news: &News, setting: &Setting) -> String {
    let message = || Message::of(news, setting.cluster_name);
    let body = match setting.receiver.format {
        Format::CloudEvents => cloudevent::event(news, setting),
        Format::Slack => slack::body(&message()),
        Format::Teams => teams::body(&message()),
        Format::PagerDuty => pagerduty::event(news, &message(), setting),
    };
    body.to_string()
}

/// Only a chat has a rate, and so a digest.
pub fn digest(all: &[News], setting: &Setting) -> String {
    let message = Message::digest(all, setting.cluster_name);
    let body = if setting.receiver.format == Format::Teams { teams::body(&message) } else { slack::body(&message) };
    body.to_string()
}
