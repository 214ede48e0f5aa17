//! A copy of every archetype. Comparing the world with it tells what a system has changed.

use std::ops::Range;

use bevy_ecs::{
    archetype::Archetype, change_detection::Tick, component::ComponentId, entity::Entity, world::World,
};
use serde_bytes::Bytes;

use crate::{
    column::{Column, Mark},
    form::number_of,
    kinds::{Depth, Kind, Kinds},
    records::Tag,
    writer::Writer,
};

/// Values are compared and written so many rows at a time.
const ROWS_IN_BLOCK: usize = 16;

#[derive(Default)]
pub struct Mirror {
    pub kinds: Kinds,
    archetypes: Vec<ArchetypeCopy>,
    /// Of the last comparison of rows.
    tick: Option<Tick>,
    spare: Vec<u8>,
}

#[derive(Default)]
struct ArchetypeCopy {
    entities: Vec<Entity>,
    /// None until the archetype is declared, which is when it first has rows.
    columns: Option<Vec<ColumnCopy>>,
}

struct ColumnCopy {
    id: ComponentId,
    marks: Vec<Mark>,
    values: Vec<u8>,
    /// The world's tick when it last got new marks.
    marked_at: Option<Tick>,
}

impl Mirror {
    /// The next comparison then writes all there is.
    pub fn forget(&mut self) {
        self.kinds.forget_messages();
        self.tick = None;
        for copy in &mut self.archetypes {
            copy.entities.clear();
            for column in copy.columns.iter_mut().flatten() {
                column.marks.clear();
                column.values.clear();
            }
        }
    }

    pub fn compare_world(&mut self, world: &World, depth: Depth, writer: &mut Writer) {
        let mut lives = Vec::new();
        self.archetypes.resize_with(world.archetypes().len(), ArchetypeCopy::default);
        for archetype in world.archetypes().iter() {
            if archetype.is_empty() && self.archetypes[archetype.id().index()].entities.is_empty() {
                continue;
            }
            let moved = self.compare_rows(world, archetype, &mut lives, writer);
            self.compare_columns(world, archetype, |_| true, &moved, depth, writer);
        }
        let place_of =
            |entity| world.entities().entity_get_spawned_or_despawned_by(entity).into_option().flatten();
        for run in lives.chunk_by(|one, next| place_of(*one) == place_of(*next)) {
            let place = writer.place(place_of(run[0]));
            writer.output.record(Tag::Lives, &(place, Bytes::new(&packed(run))));
        }
        self.tick = Some(world.read_change_tick());
    }

    /// This is for a system that cannot have moved any rows.
    pub fn compare_values(
        &mut self,
        world: &World,
        archetype: &Archetype,
        is_wanted: impl Fn(ComponentId) -> bool,
        writer: &mut Writer,
    ) {
        let known = self.archetypes.get(archetype.id().index()).map_or(0, |copy| copy.entities.len());
        if known == archetype.entities().len() {
            self.compare_columns(world, archetype, is_wanted, &[], Depth::Numbers, writer);
        }
    }

    /// Returns the rows that have another entity now. Adds those that were spawned or despawned to `lives`.
    fn compare_rows(
        &mut self,
        world: &World,
        archetype: &Archetype,
        lives: &mut Vec<Entity>,
        writer: &mut Writer,
    ) -> Vec<Range<usize>> {
        let (number, rows) = (archetype.id().index(), archetype.entities());
        let copy = &mut self.archetypes[number];
        if rows.iter().map(|row| row.id()).eq(copy.entities.iter().copied()) {
            return Vec::new();
        }
        copy.columns.get_or_insert_with(|| {
            let ids = archetype.components();
            for id in ids {
                self.kinds.get(*id, world, writer);
            }
            let numbers: Vec<_> = ids.iter().map(|id| id.index()).collect();
            writer.output.declare(Tag::Archetype, &(number, numbers));
            ids.iter()
                .map(|&id| ColumnCopy { id, marks: Vec::new(), values: Vec::new(), marked_at: None })
                .collect()
        });
        let old = std::mem::replace(&mut copy.entities, rows.iter().map(|row| row.id()).collect());
        let new = &copy.entities;
        if old.len() != new.len() {
            writer.output.record(Tag::Rows, &(number, new.len()));
        }
        let moved = runs(new.len(), |row| old.get(row) != Some(&new[row]));
        for run in &moved {
            writer.output.record(Tag::Entities, &(number, run.start, Bytes::new(&packed(&new[run.clone()]))));
        }
        if let Some(since) = self.tick {
            let (entities, now) = (world.entities(), world.read_change_tick());
            let is_old = |tick: Tick| since.is_newer_than(tick, now);
            let left = old.iter().enumerate().filter(|(row, one)| new.get(*row) != Some(one));
            lives.extend(left.map(|(_, one)| one).filter(|one| !entities.contains_spawned(**one)));
            let arrived = moved.iter().flat_map(|run| &new[run.clone()]);
            lives.extend(
                arrived.filter(|one| !entities.entity_get_spawn_or_despawn_tick(**one).is_some_and(is_old)),
            );
        }
        moved
    }

    fn compare_columns(
        &mut self,
        world: &World,
        archetype: &Archetype,
        is_wanted: impl Fn(ComponentId) -> bool,
        moved: &[Range<usize>],
        depth: Depth,
        writer: &mut Writer,
    ) {
        let (number, length) = (archetype.id().index(), archetype.entities().len());
        let Some(columns) = self.archetypes.get_mut(number).and_then(|copy| copy.columns.as_mut()) else {
            return;
        };
        for column in columns.iter_mut().filter(|column| is_wanted(column.id)) {
            let id = column.id;
            let Some(real) = Column::of(world, archetype, id) else { continue };
            let has_other_length = column.marks.len() != length;
            column.marks.resize(length, Mark::default());
            let marked = real.update_marks(&mut column.marks);
            // Two systems' commands that come from one line leave the same mark, until the tick goes on.
            let open_tick = self.tick.filter(|_| column.marked_at == self.tick).map(Tick::get);
            let is_quiet = marked.is_empty() && moved.is_empty() && open_tick.is_none();
            if depth == Depth::Marks && is_quiet && !has_other_length {
                continue;
            }
            if !marked.is_empty() {
                column.marked_at = Some(world.read_change_tick());
            }
            for run in &marked {
                let Mark { tick, place } = column.marks[run.start];
                let place = writer.place(place);
                writer.output.record(Tag::Marks, &(number, id.index(), run.start, run.len(), tick, place));
            }
            match self.kinds.get(id, world, writer) {
                Kind::Values(values) => {
                    column.values.resize(length * values.size, 0);
                    if length == 0 {
                        continue;
                    }
                    self.spare.clone_from(&column.values);
                    let is_due = |row| {
                        covers(&marked, row)
                            || covers(moved, row)
                            || Some(column.marks[row].tick) == open_tick
                    };
                    // SAFETY: the column holds this kind, in as many rows.
                    unsafe { values.read(&mut column.values, |row| real.value(row), is_due, depth, writer) };
                    let (old, new, block) = (&self.spare, &column.values, ROWS_IN_BLOCK * values.size);
                    let bytes =
                        |blocks: Range<usize>| blocks.start * block..new.len().min(blocks.end * block);
                    for run in runs(length.div_ceil(ROWS_IN_BLOCK), |at| {
                        old[bytes(at..at + 1)] != new[bytes(at..at + 1)]
                    }) {
                        let first = run.start * ROWS_IN_BLOCK;
                        writer
                            .output
                            .record(Tag::Cells, &(number, id.index(), first, Bytes::new(&new[bytes(run)])));
                    }
                }
                // SAFETY: the same.
                kind if length == 1 => _ = unsafe { kind.record_messages(id, real.value(0), writer) },
                _ => {}
            }
        }
    }
}

fn runs(length: usize, is_in: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in (0..length).filter(|at| is_in(*at)) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

fn covers(runs: &[Range<usize>], row: usize) -> bool {
    runs.get(runs.partition_point(|run| run.end <= row)).is_some_and(|run| run.contains(&row))
}

fn packed(entities: &[Entity]) -> Vec<u8> {
    entities.iter().flat_map(|one| number_of(*one).to_le_bytes()).collect()
}
