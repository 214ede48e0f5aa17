//! Learns, while Bevy builds a schedule, what orders its systems and which conditions guard them.

use std::{collections::HashMap, fmt, iter};

use bevy_ecs::{
    schedule::{
        FlattenedDependencies, NodeId, ScheduleBuildError, ScheduleBuildPass, ScheduleGraph, SystemKey,
        SystemSetKey, graph::DiGraph,
    },
    world::World,
};
use bevy_platform::hash::FixedHasher;
use indexmap::IndexSet;

use crate::{
    recorder::Shared,
    watched::{watch_conditions, watch_system},
};

#[derive(Default)]
pub struct Ordering {
    numbers: HashMap<SystemKey, u32>,
    pub edges: Vec<(u32, u32)>,
    /// For each condition, the systems that it guards.
    pub guards: Vec<(u32, Vec<u32>)>,
}

impl Ordering {
    /// Wraps the systems and conditions that Bevy has not built into the schedule yet.
    pub fn watch(graph: &mut ScheduleGraph, schedule: &str, is_late: bool, recorder: &Shared) -> Self {
        let mut found = Self::default();
        let systems: Vec<_> = graph.systems.iter().map(|(key, ..)| key).collect();
        for key in systems {
            let number = watch_system(&mut graph.systems[key], schedule, is_late, recorder);
            found.numbers.insert(key, number);
            if let Some(conditions) = graph.systems.get_conditions_mut(key) {
                let conditions = watch_conditions(conditions, "", recorder);
                found.guards.extend(conditions.into_iter().map(|one| (one, vec![number])));
            }
        }
        let sets = graph.system_sets.iter().filter(|(.., conditions)| !conditions.is_empty());
        let sets: Vec<_> =
            sets.map(|(key, set, _)| (key, (!set.is_anonymous()).then(|| format!("{set:?}")))).collect();
        for (key, name) in sets {
            let members = found.systems_in(NodeId::Set(key), graph);
            if let Some(conditions) = graph.system_sets.get_conditions_mut(key) {
                let conditions = watch_conditions(conditions, &name.unwrap_or_default(), recorder);
                found.guards.extend(conditions.into_iter().map(|one| (one, members.clone())));
            }
        }
        found
    }

    /// Bevy works these out after all passes, so they can be read only once the schedule has run.
    pub fn conflicts(&self, graph: &ScheduleGraph) -> Vec<(u32, u32, Vec<usize>)> {
        let pairs = graph.conflicting_systems().iter().filter_map(|(first, second, ids)| {
            let ids = ids.iter().map(|id| id.index()).collect();
            Some((*self.numbers.get(first)?, *self.numbers.get(second)?, ids))
        });
        pairs.collect()
    }

    fn systems_in(&self, set: NodeId, graph: &ScheduleGraph) -> Vec<u32> {
        // Sets may hold each other in a circle, which Bevy refuses only later.
        let (mut nodes, mut next) = (IndexSet::<_, FixedHasher>::from_iter([set]), 0);
        while let Some(&node) = nodes.get_index(next) {
            nodes.extend(graph.hierarchy().neighbors(node));
            next += 1;
        }
        nodes.iter().filter_map(|node| self.numbers.get(&node.as_system()?).copied()).collect()
    }
}

pub struct OrderingPass {
    pub schedule: String,
    pub recorder: Shared,
}

impl ScheduleBuildPass for OrderingPass {
    type EdgeOptions = ();

    fn build(
        &mut self,
        _: &mut World,
        graph: &mut ScheduleGraph,
        flattened: FlattenedDependencies,
    ) -> Result<(), ScheduleBuildError> {
        let mut ordering = Ordering::watch(graph, &self.schedule, true, &self.recorder);
        let number = |key| ordering.numbers.get(&key).copied();
        ordering.edges =
            flattened.all_edges().filter_map(|(first, second)| number(first).zip(number(second))).collect();
        self.recorder.lock().orderings.insert(self.schedule.clone(), ordering);
        Ok(())
    }

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        iter::empty()
    }
}

impl fmt::Debug for OrderingPass {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "ecstep's pass over {}", self.schedule)
    }
}
