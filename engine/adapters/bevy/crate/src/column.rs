//! Reads one component of an archetype from Bevy's storage: its values, and its marks of change.

use std::{cell::UnsafeCell, ops::Range, panic::Location, ptr};

use bevy_ecs::{
    archetype::Archetype,
    change_detection::Tick,
    component::ComponentId,
    ptr::Ptr,
    storage::{ComponentSparseSet, TableRow},
    world::World,
};

/// Commands share their tick with the next system, so only the place tells their changes apart.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub tick: u32,
    pub place: Option<&'static Location<'static>>,
}

impl PartialEq for Mark {
    fn eq(&self, other: &Self) -> bool {
        let address = |mark: &Self| mark.place.map_or(ptr::null(), ptr::from_ref);
        self.tick == other.tick && address(self) == address(other)
    }
}

/// One component of an archetype's rows, wherever Bevy keeps it.
pub struct Column<'w> {
    archetype: &'w Archetype,
    storage: Storage<'w>,
}

enum Storage<'w> {
    Table {
        first: Option<Ptr<'w>>,
        size: usize,
        ticks: &'w [UnsafeCell<Tick>],
        places: &'w [UnsafeCell<&'static Location<'static>>],
    },
    Sparse(&'w ComponentSparseSet),
}

impl<'w> Column<'w> {
    pub fn of(world: &'w World, archetype: &'w Archetype, id: ComponentId) -> Option<Self> {
        let storages = world.storages();
        let storage = if let Some(set) = storages.sparse_sets.get(id) {
            Storage::Sparse(set)
        } else {
            let table = storages.tables.get(archetype.table_id())?;
            Storage::Table {
                // SAFETY: the table has a first row.
                first: (!table.is_empty())
                    .then(|| unsafe { table.get_component(id, TableRow::new(Default::default())) })
                    .flatten(),
                size: world.components().get_info(id)?.layout().size(),
                ticks: table.get_changed_ticks_slice_for(id)?,
                places: table.get_changed_by_slice_for(id).into_option()??,
            }
        };
        Some(Self { archetype, storage })
    }

    #[inline(always)]
    pub fn value(&self, row: usize) -> Ptr<'w> {
        let row = &self.archetype.entities()[row];
        let value = match self.storage {
            // SAFETY: the archetype's row lies in the table.
            Storage::Table { first, size, .. } => {
                first.map(|first| unsafe { first.byte_add(row.table_row().index() * size) })
            }
            Storage::Sparse(set) => set.get(row.id()),
        };
        value.expect("an entity has the components of its archetype")
    }

    /// Returns the runs of rows that have got the same new mark.
    pub fn update_marks(&self, marks: &mut [Mark]) -> Vec<Range<usize>> {
        // SAFETY: no system is running, so nothing writes to these cells.
        let mark = |tick: &UnsafeCell<Tick>, place: Option<&UnsafeCell<_>>| unsafe {
            Mark { tick: (*tick.get()).get(), place: place.map(|place| *place.get()) }
        };
        let rows = self.archetype.entities().iter();
        match self.storage {
            Storage::Table { ticks, places, .. } => update(
                marks,
                rows.map(|row| row.table_row().index()).map(|at| mark(&ticks[at], Some(&places[at]))),
            ),
            Storage::Sparse(set) => update(
                marks,
                rows.map(|row| match set.get_with_ticks(row.id()) {
                    Some((_, cells)) => mark(cells.changed, cells.changed_by.into_option()),
                    None => Mark::default(),
                }),
            ),
        }
    }
}

fn update(marks: &mut [Mark], real: impl Iterator<Item = Mark>) -> Vec<Range<usize>> {
    let (mut runs, mut run, mut of_run) = (Vec::new(), 0..0, Mark::default());
    for (row, (known, real)) in marks.iter_mut().zip(real).enumerate() {
        if *known != real {
            *known = real;
            if run.end != row || real != of_run {
                runs.extend((!run.is_empty()).then_some(run));
                (run, of_run) = (row..row, real);
            }
            run.end += 1;
        }
    }
    runs.extend((!run.is_empty()).then_some(run));
    runs
}
