//! Stands in for a system or a run condition, and tells the recorder when it runs.

use std::{
    any::{Any, TypeId},
    mem,
};

use bevy_ecs::{
    change_detection::{CheckChangeTicks, Tick},
    query::FilteredAccessSet,
    schedule::{ApplyDeferred, ConditionWithAccess, InternedSystemSet, SystemSet, SystemWithAccess},
    system::{ReadOnlySystem, RunSystemError, System, SystemStateFlags},
    world::{DeferredWorld, World, unsafe_world_cell::UnsafeWorldCell},
};
use bevy_utils::DebugName;

use crate::{
    access::{self, Reach},
    kinds::Depth,
    recorder::{Recorder, Shared},
    records::Tag,
};

/// Bevy asks for a system's default sets only when it is added, which is before it is wrapped.
/// So this set can carry the number, and no other method of `System` could.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Number(u32);

/// None if it is not watched.
pub fn number_of(system: &(impl System + ?Sized)) -> Option<u32> {
    let set: &dyn Any = system.default_system_sets().first()?.0;
    set.downcast_ref().map(|Number(number)| *number)
}

/// Bevy tells a system's access only once, when it is initialised. `is_late` says that this has happened.
pub fn watch_system(slot: &mut SystemWithAccess, schedule: &str, is_late: bool, recorder: &Shared) -> u32 {
    number_of(slot).unwrap_or_else(|| {
        let inner = Box::new(mem::replace(slot, SystemWithAccess::new(Box::new(ApplyDeferred))));
        let mut watched = Watched::new(inner, None, recorder);
        if is_late {
            watched.declare(&mut recorder.lock(), schedule, None::<()>);
        } else {
            watched.undeclared_in = Some(schedule.into());
        }
        let number = watched.number;
        *slot = SystemWithAccess::new(Box::new(watched));
        number
    })
}

/// `set` names the system set that they guard. Returns their numbers.
pub fn watch_conditions(conditions: &mut Vec<ConditionWithAccess>, set: &str, recorder: &Shared) -> Vec<u32> {
    let watch = |ConditionWithAccess { mut condition, access }| {
        if number_of(&*condition).is_none() {
            let watched = Watched::new(condition, Some(|result| !matches!(result, Ok(true))), recorder);
            recorder.lock().writer.output.declare(Tag::Condition, &(watched.number, &*watched.name(), set));
            condition = Box::new(watched);
        }
        ConditionWithAccess { condition, access }
    };
    *conditions = mem::take(conditions).into_iter().map(watch).collect();
    conditions.iter().filter_map(|one| number_of(&*one.condition)).collect()
}

type Outcome<S> = Result<<S as System>::Out, RunSystemError>;
type Test<S> = fn(&Outcome<S>) -> bool;

struct Watched<S: System + ?Sized> {
    inner: Box<S>,
    number: u32,
    recorder: Shared,
    /// Only a condition has this.
    is_refusal: Option<Test<S>>,
    reach: Reach,
    /// The schedule of a system that waits for its access to be known.
    undeclared_in: Option<String>,
}

impl<S: System + ?Sized> Watched<S> {
    fn new(inner: Box<S>, is_refusal: Option<Test<S>>, recorder: &Shared) -> Self {
        let mut locked = recorder.lock();
        locked.watched += 1;
        // Bevy's own exclusive systems are many, and mostly just run schedules.
        let depth = if inner.name().starts_with("bevy_") { Depth::Marks } else { Depth::Numbers };
        Self {
            inner,
            number: locked.watched,
            recorder: recorder.clone(),
            is_refusal,
            reach: Reach::World(depth),
            undeclared_in: None,
        }
    }

    fn declare(&self, recorder: &mut Recorder, schedule: &str, access: Option<impl serde::Serialize>) {
        let role = match self.inner.system_type() == TypeId::of::<ApplyDeferred>() {
            true if access.is_some() => "sync",
            true => "automatic sync",
            false if self.inner.is_exclusive() => "exclusive",
            false if self.inner.has_deferred() => "commands",
            false => "plain",
        };
        recorder.writer.note_system(&self.inner.name());
        recorder
            .writer
            .output
            .declare(Tag::System, &(self.number, &*self.inner.name(), schedule, role, access));
    }
}

impl<S: System<In = ()> + ?Sized> System for Watched<S> {
    type In = ();
    type Out = S::Out;

    fn initialize(&mut self, world: &mut World) -> FilteredAccessSet {
        let access = self.inner.initialize(world);
        if let Some(schedule) = self.undeclared_in.take() {
            let recorder = &mut *self.recorder.lock();
            let described = access::describe(&access, world, &mut recorder.mirror, &mut recorder.writer);
            self.declare(recorder, &schedule, Some(described));
            if !self.inner.is_exclusive() {
                self.reach = Reach::of(&access);
            }
        }
        access
    }

    /// The single-threaded executor runs a system with this, and asks a condition.
    fn run_without_applying_deferred(&mut self, (): (), world: &mut World) -> Outcome<S> {
        if let Some(is_refusal) = self.is_refusal {
            let outcome = self.inner.run_without_applying_deferred((), world);
            if is_refusal(&outcome) {
                self.recorder.lock().refused(self.number);
            }
            return outcome;
        }
        let ticket = self.recorder.lock().start(Tag::Started, self.number);
        let outcome = self.inner.run_without_applying_deferred((), world);
        if let Some(ticket) = ticket {
            self.recorder.lock().end(ticket, outcome.as_ref().err(), &mut self.reach, world);
        }
        outcome
    }

    unsafe fn run_unsafe(&mut self, (): (), world: UnsafeWorldCell) -> Outcome<S> {
        // SAFETY: it has the same access.
        unsafe { self.inner.run_unsafe((), world) }
    }

    fn apply_deferred(&mut self, world: &mut World) {
        let has_commands = self.has_deferred() && self.is_refusal.is_none();
        let ticket = has_commands.then(|| self.recorder.lock().start(Tag::Applying, self.number));
        self.inner.apply_deferred(world);
        if let Some(ticket) = ticket.flatten() {
            self.recorder.lock().end(ticket, None, &mut Reach::World(Depth::Marks), world);
        }
    }

    fn default_system_sets(&self) -> Vec<InternedSystemSet> {
        vec![Number(self.number).intern()]
    }

    fn name(&self) -> DebugName {
        self.inner.name()
    }

    fn system_type(&self) -> TypeId {
        self.inner.system_type()
    }

    fn flags(&self) -> SystemStateFlags {
        self.inner.flags()
    }

    fn queue_deferred(&mut self, world: DeferredWorld) {
        self.inner.queue_deferred(world);
    }

    fn check_change_tick(&mut self, check: CheckChangeTicks) {
        self.inner.check_change_tick(check);
    }

    fn get_last_run(&self) -> Tick {
        self.inner.get_last_run()
    }

    fn set_last_run(&mut self, last_run: Tick) {
        self.inner.set_last_run(last_run);
    }

    #[cfg(feature = "hotpatching")]
    fn refresh_hotpatch(&mut self) {
        self.inner.refresh_hotpatch();
    }
}

// SAFETY: it only reads the world, apart from what the system inside does.
unsafe impl<S: ReadOnlySystem<In = ()> + ?Sized> ReadOnlySystem for Watched<S> {}
