//! The executors that mark where a frame and each schedule start and end.

use bevy_ecs::{
    change_detection::DetectChangesMut,
    error::ErrorHandler,
    schedule::{InternedScheduleLabel, Schedules, SingleThreadedExecutor, SystemExecutor, SystemSchedule},
    world::World,
};
use fixedbitset::FixedBitSet;

use crate::{
    ordering::{Ordering, OrderingPass},
    pauses::Pauses,
    recorder::Shared,
    records::Tag,
    watched::watch_system,
};

/// Runs the app's own main schedule as one frame. Its schedule has no systems.
pub struct FrameExecutor {
    pub main: InternedScheduleLabel,
    pub recorder: Shared,
    pub pauses: Pauses,
}

impl SystemExecutor for FrameExecutor {
    fn run(&mut self, _: &mut SystemSchedule, world: &mut World, _: Option<&FixedBitSet>, _: ErrorHandler) {
        watch_schedules(world, &self.recorder);
        self.pauses.skip_before_frame(world);
        self.recorder.lock().begin_frame(world);
        world.run_schedule(self.main);
        let recorder = &mut *self.recorder.lock();
        if !recorder.orderings.is_empty() {
            for (label, schedule) in world.resource::<Schedules>().iter() {
                let name = format!("{label:?}");
                if let Some(ordering) = recorder.orderings.get(&name) {
                    recorder
                        .writer
                        .output
                        .declare(Tag::Conflicts, &(name, ordering.conflicts(schedule.graph())));
                }
            }
        }
        recorder.orderings.clear();
        recorder.end_frame(world);
        self.pauses.note(recorder.writer.output.take_paused(), world);
    }

    fn init(&mut self, _: &SystemSchedule) {}

    fn set_apply_final_deferred(&mut self, _: bool) {}
}

/// A game may add systems and schedules at any time, so this is repeated after each schedule.
fn watch_schedules(world: &mut World, recorder: &Shared) {
    let Some(mut schedules) = world.get_resource_mut::<Schedules>() else { return };
    for (label, schedule) in schedules.bypass_change_detection().iter_mut() {
        let is_new = recorder.lock().schedules.insert(schedule.label());
        if !is_new && !schedule.is_changed() {
            continue;
        }
        let name = format!("{label:?}");
        Ordering::watch(schedule.graph_mut(), &name, false, recorder);
        schedule.add_build_pass(OrderingPass { schedule: name.clone(), recorder: recorder.clone() });
        schedule.set_executor(Executor {
            inner: SingleThreadedExecutor::new(),
            name,
            recorder: recorder.clone(),
            is_built_anew: true,
        });
    }
}

struct Executor {
    inner: SingleThreadedExecutor,
    name: String,
    recorder: Shared,
    is_built_anew: bool,
}

impl Executor {
    fn declare_order(&self, schedule: &mut SystemSchedule) {
        // SAFETY: each system keeps its place, and is at most wrapped.
        let systems = unsafe { schedule.systems_mut() }.iter_mut();
        let order: Vec<_> =
            systems.map(|system| watch_system(system, &self.name, true, &self.recorder)).collect();
        let recorder = &mut *self.recorder.lock();
        let unknown = Ordering::default(); // it was built before it was watched
        let ordering = recorder.orderings.get(&self.name).unwrap_or(&unknown);
        recorder.writer.output.declare(Tag::Built, &(&self.name, order, &ordering.edges, &ordering.guards));
    }
}

impl SystemExecutor for Executor {
    fn init(&mut self, schedule: &SystemSchedule) {
        self.inner.init(schedule);
        self.is_built_anew = true;
    }

    fn run(
        &mut self,
        schedule: &mut SystemSchedule,
        world: &mut World,
        skip: Option<&FixedBitSet>,
        on_error: ErrorHandler,
    ) {
        if std::mem::take(&mut self.is_built_anew) {
            self.declare_order(schedule);
        }
        let ticket = self.recorder.lock().enter(&self.name, world);
        self.inner.run(schedule, world, skip, on_error);
        watch_schedules(world, &self.recorder);
        if let Some(ticket) = ticket {
            self.recorder.lock().leave(ticket, world);
        }
    }

    fn set_apply_final_deferred(&mut self, value: bool) {
        self.inner.set_apply_final_deferred(value);
    }
}
