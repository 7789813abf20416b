//! A policy's regular expression, searched at a bounded cost.
//!
//! Anyone with a namespace can write one, and the `regex` crate cannot stop a search that turns out slow. So this
//! steps through the same lazy automaton itself, and counts the work.

use std::{collections::BTreeSet, ops::Range};

use regex_automata::{
    Anchored, Input, MatchKind,
    hybrid::{
        LazyStateID,
        dfa::{Cache, DFA},
    },
    nfa::thompson::{self, WhichCaptures},
};
use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

/// The most memory that compiling a pattern may take, for each direction of search.
const PATTERN_BYTES: usize = 512 << 10;
/// The most memory that all the patterns of one policy may keep.
const POLICY_BYTES: usize = 4 << 20;
/// The most memory for the states that a search builds. They are freed when it ends.
const SEARCH_BYTES: usize = 1 << 20;

/// The work allowed for one text, in steps over one byte. Fifty plain patterns need 3.3 million for 64 KiB.
const STEPS: usize = 5_000_000;
const STEPS_TO_START: usize = 16;
const STEPS_OUT_OF_MATCH: usize = 12;
/// Working out a new transition takes time in proportion to the size of the states.
const STEPS_PER_STATE_BYTE: usize = 6;

/// The memory that a policy has left for patterns.
pub struct Room(usize);

impl Default for Room {
    fn default() -> Self {
        Self(POLICY_BYTES)
    }
}

/// The steps that are left for one text.
pub struct Budget(usize);

#[derive(Debug)]
pub struct TooCostly;

impl Default for Budget {
    fn default() -> Self {
        Self(STEPS)
    }
}

impl Budget {
    fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.0 = self.0.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct PolicyPattern {
    /// Finds where a match ends.
    forward: DFA,
    /// Finds from there where it starts.
    backward: DFA,
}

impl PolicyPattern {
    pub fn compile(text: &str, room: &mut Room) -> Result<Self, String> {
        let no_room = || format!("the policy's patterns take more than {} MiB together", POLICY_BYTES >> 20);
        if room.0 == 0 {
            return Err(no_room());
        }
        let syntax = with_ascii_boundaries(parse(text)?);
        let pattern = Self { forward: automaton(&syntax, false)?, backward: automaton(&syntax, true)? };
        if matches!(pattern.last_line_among(&[""], &mut Budget::default()), Ok(Some(_))) {
            return Err("the pattern matches every text".into());
        }
        let bytes = pattern.forward.get_nfa().memory_usage() + pattern.backward.get_nfa().memory_usage();
        room.0 = room.0.saturating_sub(bytes);
        if room.0 == 0 { Err(no_room()) } else { Ok(pattern) }
    }

    pub fn last_line_among<'t>(&self, lines: &[&'t str], budget: &mut Budget) -> Result<Option<&'t str>, TooCostly> {
        let mut search = PatternSearch::new(&self.forward);
        for line in lines.iter().rev() {
            if search.match_length(&Input::new(line), budget)?.is_some() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// Reports each match, from left to right.
    pub fn find(&self, text: &str, budget: &mut Budget, mut found: impl FnMut(Range<usize>)) -> Result<(), TooCostly> {
        let (mut forward, mut backward) = (PatternSearch::new(&self.forward), PatternSearch::new(&self.backward));
        let mut from = 0;
        while from < text.len() {
            let Some(distance) = forward.match_length(&Input::new(text).range(from..), budget)? else { break };
            let end = from + distance;
            let up_to_end = Input::new(text).range(from..end).anchored(Anchored::Yes);
            let length = backward.match_length(&up_to_end, budget)?.unwrap_or(distance);
            found(end - length..end);
            from = end.max(from + 1);
        }
        Ok(())
    }
}

fn parse(text: &str) -> Result<Hir, String> {
    // Redaction runs over a whole log, where ^ and $ must still mean the ends of a line.
    let parsed = regex_syntax::ParserBuilder::new().multi_line(true).build().parse(text);
    // The last line of the error is the reason; the others quote the pattern, which may spell out a secret.
    parsed.map_err(|error| {
        format!("bad pattern: {}", error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

/// The automaton knows no Unicode word boundary. Each becomes an ASCII test that holds wherever it did, and a few
/// more places, so that no secret is missed.
fn with_ascii_boundaries(syntax: Hir) -> Hir {
    let each = |parts: Vec<Hir>| parts.into_iter().map(with_ascii_boundaries).collect();
    let (start, end) = (Hir::look(Look::WordStartHalfAscii), Hir::look(Look::WordEndHalfAscii));
    if !syntax.properties().look_set().contains_word_unicode() {
        return syntax;
    }
    match syntax.into_kind() {
        HirKind::Look(Look::WordUnicode) => Hir::alternation(vec![start, end]),
        HirKind::Look(Look::WordStartUnicode | Look::WordStartHalfUnicode) => start,
        HirKind::Look(Look::WordEndUnicode | Look::WordEndHalfUnicode) => end,
        HirKind::Look(_) => Hir::look(Look::WordAsciiNegate),
        HirKind::Capture(group) => with_ascii_boundaries(*group.sub),
        HirKind::Repetition(Repetition { min, max, greedy, sub }) => {
            Hir::repetition(Repetition { min, max, greedy, sub: with_ascii_boundaries(*sub).into() })
        }
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) => unreachable!("these hold no boundary"),
    }
}

fn automaton(syntax: &Hir, is_backward: bool) -> Result<DFA, String> {
    let too_large = || format!("bad pattern: it takes more than {} KiB when compiled", PATTERN_BYTES >> 10);
    let config = thompson::Config::new()
        .reverse(is_backward)
        .which_captures(WhichCaptures::None)
        .nfa_size_limit(Some(PATTERN_BYTES));
    let nfa = thompson::Compiler::new().configure(config).build_from_hir(syntax).map_err(|_| too_large())?;
    let config = DFA::config()
        .match_kind(if is_backward { MatchKind::All } else { MatchKind::LeftmostFirst })
        .cache_capacity(SEARCH_BYTES)
        .skip_cache_capacity_check(true);
    DFA::builder().configure(config).build_from_nfa(nfa).map_err(|_| too_large())
}

/// An automaton with the states built so far. None outlives a text, so a text always costs the same.
struct PatternSearch<'a> {
    automaton: &'a DFA,
    states: Cache,
    largest_state: usize,
    /// The automaton does not say whether it knows a step out of a match, so those are remembered here.
    steps_out_of_matches: BTreeSet<(LazyStateID, u8)>,
}

impl<'a> PatternSearch<'a> {
    fn new(automaton: &'a DFA) -> Self {
        Self { automaton, states: automaton.create_cache(), largest_state: 0, steps_out_of_matches: BTreeSet::new() }
    }

    /// How many bytes of the input it reads, in its own direction, to the far end of the first match.
    fn match_length(&mut self, input: &Input, budget: &mut Budget) -> Result<Option<usize>, TooCostly> {
        budget.spend(STEPS_TO_START)?;
        let (automaton, text, span) = (self.automaton, input.haystack(), input.get_range());
        let is_backward = automaton.get_nfa().is_reverse();
        let (start, beyond) = if is_backward {
            (automaton.start_state_reverse(&mut self.states, input), text[..span.start].last())
        } else {
            (automaton.start_state_forward(&mut self.states, input), text.get(span.end))
        };
        let mut state = start.map_err(|_| TooCostly)?;
        let (mut length, mut read) = (None, 0);
        loop {
            let uneventful = if is_backward {
                self.skim(&mut state, text[span.start..span.end - read].iter().rev())
            } else {
                self.skim(&mut state, text[span.start + read..span.end].iter())
            };
            budget.spend(uneventful)?;
            read += uneventful;
            if read == span.len() {
                break;
            }
            let byte = text[if is_backward { span.end - 1 - read } else { span.start + read }];
            state = self.step(state, byte, budget)?;
            // The automaton shows a match one byte after its end.
            if state.is_match() {
                length = Some(read);
            } else if state.is_dead() {
                return Ok(length);
            }
            read += 1;
        }
        let last = match beyond {
            Some(&byte) => self.step(state, byte, budget)?,
            None => automaton.next_eoi_state(&mut self.states, state).map_err(|_| TooCostly)?,
        };
        Ok(if last.is_match() { Some(span.len()) } else { length })
    }

    /// Takes known steps until one would end a match or the search, and counts them. Most of the time goes here.
    #[inline(never)]
    fn skim<'t>(&self, state: &mut LazyStateID, bytes: impl Iterator<Item = &'t u8>) -> usize {
        if state.is_tagged() {
            return 0;
        }
        let (mut current, mut steps) = (*state, 0);
        for &byte in bytes {
            let next = self.automaton.next_state_untagged(&self.states, current, byte);
            if next.is_tagged() {
                break;
            }
            (current, steps) = (next, steps + 1);
        }
        *state = current;
        steps
    }

    fn step(&mut self, from: LazyStateID, byte: u8, budget: &mut Budget) -> Result<LazyStateID, TooCostly> {
        budget.spend(1)?;
        if !from.is_tagged() {
            let next = self.automaton.next_state_untagged(&self.states, from, byte);
            if !next.is_unknown() {
                return Ok(next);
            }
        }
        self.slow_step(from, byte, budget)
    }

    /// A step out of a match, or one that has not been taken before.
    fn slow_step(&mut self, from: LazyStateID, byte: u8, budget: &mut Budget) -> Result<LazyStateID, TooCostly> {
        let class = self.automaton.byte_classes().get(byte);
        if from.is_tagged() && !self.steps_out_of_matches.insert((from, class)) {
            budget.spend(STEPS_OUT_OF_MATCH)?;
            return self.automaton.next_state(&mut self.states, from, byte).map_err(|_| TooCostly);
        }
        let before = self.states.memory_usage();
        let next = self.automaton.next_state(&mut self.states, from, byte).map_err(|_| TooCostly)?;
        // Full memory has been emptied, and every step must be worked out again.
        if self.states.memory_usage() < before {
            self.steps_out_of_matches.clear();
        }
        let row_of_transitions = size_of::<LazyStateID>() << self.automaton.byte_classes().stride2();
        let new_state = self.states.memory_usage().saturating_sub(before + row_of_transitions);
        self.largest_state = self.largest_state.max(new_state);
        budget.spend(self.largest_state * STEPS_PER_STATE_BYTE)?;
        Ok(next)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn matches(pattern: &str, text: &str) -> Result<Vec<Range<usize>>, TooCostly> {
        let mut found = Vec::new();
        let pattern = PolicyPattern::compile(pattern, &mut Room::default()).unwrap();
        pattern.find(text, &mut Budget::default(), |span| found.push(span))?;
        Ok(found)
    }

    #[test]
    fn a_word_boundary_holds_beside_any_letter() {
        assert_eq!(matches(r"\bJos\w\b", "é José Josefa José").unwrap(), [3..8, 16..21]);
    }

    #[test]
    fn a_search_that_rereads_the_text_is_stopped() {
        assert!(matches("a.*b|a", &"a".repeat(8000)).is_err());
    }

    #[test]
    fn a_search_that_builds_states_without_end_is_stopped() {
        let text: String = (0..4096).map(|number| format!("{number:016b}")).collect();
        assert!(matches("1[01]{200}x", &text).is_err());
    }

    #[test]
    fn patterns_past_a_limit_are_refused() {
        let refusal = |pattern, mut room| PolicyPattern::compile(pattern, &mut room).unwrap_err();
        assert!(refusal(r"\w{500}", Room::default()).contains("512 KiB"));
        assert!(refusal(r"\w", Room(100)).contains("4 MiB together"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn it_finds_what_the_regex_crate_finds(
            pattern in r"\^?[abé](a|b\+|\.\*\?|\.\*|\[ab\]\{2\}|\|b|\$){0,4}",
            text in "[abé \n]{0,30}",
        ) {
            let oracle = regex::RegexBuilder::new(&pattern).multi_line(true).build().unwrap();
            let expected: Vec<_> = oracle.find_iter(&text).map(|found| found.range()).collect();
            prop_assert_eq!(matches(&pattern, &text).unwrap(), expected);
        }
    }
}
