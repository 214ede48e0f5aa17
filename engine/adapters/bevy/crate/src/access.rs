//! What a system can touch: how that is declared, and where to look for its changes.

use bevy_ecs::{
    archetype::{Archetype, ArchetypeId},
    query::{ComponentIdSet, FilteredAccess, FilteredAccessSet},
    world::World,
};
use serde::Serialize;

use crate::{kinds::Depth, mirror::Mirror, writer::Writer};

pub enum Reach {
    World(Depth),
    /// `archetypes` has those among the world's first `seen` that one of the queries matches.
    Queries {
        queries: Vec<FilteredAccess>,
        archetypes: Vec<ArchetypeId>,
        seen: usize,
    },
}

impl Reach {
    pub fn of(access: &FilteredAccessSet) -> Self {
        let writing = access.filtered_accesses().iter().filter(|query| query.access().has_any_write());
        Self::Queries { queries: writing.cloned().collect(), archetypes: Vec::new(), seen: 0 }
    }

    pub fn compare(&mut self, world: &World, mirror: &mut Mirror, writer: &mut Writer) {
        let all = world.archetypes();
        match self {
            Self::World(depth) => mirror.compare_world(world, *depth, writer),
            Self::Queries { queries, archetypes, seen } => {
                let new =
                    all.iter().skip(*seen).filter(|one| queries.iter().any(|query| matches(query, one)));
                archetypes.extend(new.map(Archetype::id));
                *seen = all.len();
                for archetype in archetypes.iter().map(|id| &all[*id]).filter(|one| !one.is_empty()) {
                    let is_writable = |id| queries.iter().any(|query| query.access().has_write(id));
                    mirror.compare_values(world, archetype, is_writable, writer);
                }
            }
        }
    }
}

fn matches(query: &FilteredAccess, archetype: &Archetype) -> bool {
    query.filter_sets().iter().any(|filter| {
        filter.with().iter().all(|id| archetype.contains(id))
            && !filter.without().iter().any(|id| archetype.contains(id))
    })
}

/// Also declares the kinds that it names.
pub fn describe(
    access: &FilteredAccessSet,
    world: &World,
    mirror: &mut Mirror,
    writer: &mut Writer,
) -> Vec<impl Serialize + use<>> {
    let mut numbers = |ids: Option<&ComponentIdSet>| -> Vec<usize> {
        let declared = ids.into_iter().flatten().inspect(|id| _ = mirror.kinds.get(*id, world, writer));
        declared.map(|id| id.index()).collect()
    };
    let queries = access.filtered_accesses().iter().map(|query| {
        let (used, written) = (query.access().try_reads_and_writes().ok(), query.access().try_writes().ok());
        let any_access = match (used, written) {
            (_, None) => "inout",
            (None, _) => "in",
            _ => "",
        };
        let filters = query.filter_sets().iter();
        let filters: Vec<_> =
            filters.map(|one| (numbers(Some(one.with())), numbers(Some(one.without())))).collect();
        (numbers(used.or(written)), numbers(written), any_access, filters)
    });
    queries.collect()
}
