//! A queue that takes turns between namespaces, so that one in trouble cannot starve the rest.

use std::collections::{HashMap, VecDeque};

use crate::model::Name;

const LOOK_AHEAD: usize = 256;

pub struct FairQueue<T> {
    by_namespace: HashMap<Name, Lane<T>>,
    /// The keys of `by_namespace`, the next to be served first.
    turns: VecDeque<Turn>,
    /// Whether the last item was taken out of turn. At most every second one is, so the others cannot starve.
    has_just_skipped: bool,
    len: usize,
}

struct Turn {
    namespace: Name,
    /// It had nothing urgent queued, and now has. It need not wait for a whole round of the busy ones.
    may_skip: bool,
}

struct Lane<T> {
    items: VecDeque<T>,
    /// How many of the first items are urgent.
    urgent: usize,
}

impl<T> Default for FairQueue<T> {
    fn default() -> Self {
        Self { by_namespace: HashMap::new(), turns: VecDeque::new(), has_just_skipped: false, len: 0 }
    }
}

impl<T> FairQueue<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn push(&mut self, namespace: &Name, item: T) {
        self.lane_for_one_more(namespace).items.push_back(item);
    }

    /// It goes before the ordinary items of its own namespace. If it is the only urgent one there, it skips the line.
    pub fn push_urgent(&mut self, namespace: &Name, item: T) {
        let lane = self.lane_for_one_more(namespace);
        lane.items.insert(lane.urgent, item);
        lane.urgent += 1;
        if lane.urgent == 1
            && let Some(turn) = self.turns.iter_mut().rfind(|turn| turn.namespace == *namespace)
        {
            turn.may_skip = true;
        }
    }

    fn lane_for_one_more(&mut self, namespace: &Name) -> &mut Lane<T> {
        self.len += 1;
        self.by_namespace.entry(namespace.clone()).or_insert_with(|| {
            self.turns.push_back(Turn { namespace: namespace.clone(), may_skip: false });
            Lane { items: VecDeque::new(), urgent: 0 }
        })
    }

    /// The next item of a namespace that may have a turn.
    pub fn pop_among(&mut self, has_a_turn: impl Fn(&Name) -> bool) -> Option<T> {
        let (turn, _) = self.in_order().find(|(_, namespace)| has_a_turn(namespace))?;
        self.remove(turn, 0)
    }

    /// The next item that is acceptable, looking only a little way into each namespace's queue.
    pub fn pop_if(&mut self, accept: impl Fn(&T) -> bool) -> Option<T> {
        let place_in = |namespace| self.by_namespace[namespace].items.iter().take(LOOK_AHEAD).position(&accept);
        let (turn, place) = self.in_order().find_map(|(turn, namespace)| Some((turn, place_in(namespace)?)))?;
        self.remove(turn, place)
    }

    /// Each namespace and its place in `turns`, the next to be served first.
    fn in_order(&self) -> impl Iterator<Item = (usize, &Name)> {
        let all = self.turns.iter().enumerate();
        let skipping = all.clone().filter(|(_, turn)| turn.may_skip && !self.has_just_skipped);
        skipping.chain(all).map(|(place, turn)| (place, &turn.namespace))
    }

    /// Makes room at the cost of the namespace that has queued the most, which loses its last item.
    pub fn shed(&mut self) -> Option<T> {
        let lengths = self.turns.iter().map(|turn| self.by_namespace[&turn.namespace].items.len());
        let (turn, longest) = lengths.enumerate().max_by_key(|(_, length)| *length)?;
        self.remove(turn, longest - 1)
    }

    /// The namespace has had its turn, and goes to the back if it has more.
    fn remove(&mut self, turn: usize, place: usize) -> Option<T> {
        let Turn { namespace, may_skip } = self.turns.remove(turn)?;
        self.has_just_skipped = may_skip && turn > 0;
        let lane = self.by_namespace.get_mut(&namespace)?;
        let item = lane.items.remove(place);
        lane.urgent -= usize::from(place < lane.urgent);
        self.len -= 1;
        if lane.items.is_empty() {
            self.by_namespace.remove(&namespace);
        } else {
            self.turns.push_back(Turn { namespace, may_skip: false });
        }
        item
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drained(mut queue: FairQueue<u8>) -> Vec<u8> {
        std::iter::from_fn(|| queue.pop_among(|_| true)).collect()
    }

    #[test]
    fn a_quiet_namespace_neither_waits_for_nor_pays_for_a_noisy_one() {
        let mut queue = FairQueue::default();
        (1..=4).for_each(|item| queue.push(&"noisy".into(), item));
        queue.push(&"quiet".into(), 9);
        assert_eq!(queue.pop_among(|_| true), Some(1));
        assert_eq!(queue.shed(), Some(4));
        assert_eq!(drained(queue), [9, 2, 3]);
    }

    #[test]
    fn urgent_items_keep_their_order_and_overtake_only_their_own_namespace() {
        let mut queue = FairQueue::default();
        queue.push(&"noisy".into(), 3);
        queue.push(&"quiet".into(), 9);
        (1..=2).for_each(|item| queue.push_urgent(&"noisy".into(), item));
        assert_eq!(drained(queue), [1, 9, 2, 3]);
    }

    #[test]
    fn the_urgent_item_of_a_quiet_namespace_skips_the_line_but_only_every_second_time() {
        let mut queue = FairQueue::default();
        (1..=3).for_each(|item| queue.push(&format!("busy-{item}").as_str().into(), item));
        (8..=9).for_each(|item| queue.push_urgent(&format!("quiet-{item}").as_str().into(), item));
        assert_eq!(drained(queue), [8, 1, 9, 2, 3]);
    }

    #[test]
    fn an_urgent_item_skips_the_line_although_its_namespace_has_routine_work_waiting() {
        let mut queue = FairQueue::default();
        (1..=3).for_each(|item| queue.push(&format!("busy-{item}").as_str().into(), item));
        queue.push(&"quiet".into(), 8);
        queue.push_urgent(&"quiet".into(), 9);
        assert_eq!(drained(queue), [9, 1, 2, 3, 8]);
    }
}
