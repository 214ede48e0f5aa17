//! Records a Bevy game for ecstep, which steps through its frames backwards and forwards.
//!
//! ```
//! # use bevy_app::App;
//! App::new().add_plugins(bevy_ecstep::EcstepPlugin).run();
//! ```
//!
//! Then run `ECSTEP_TRACE=game.trace cargo run`, and `ecstep game.trace`.

mod access;
mod column;
mod form;
mod kinds;
mod mirror;
mod ordering;
mod output;
mod pauses;
mod recorder;
mod records;
mod schedules;
mod text;
mod watched;
mod writer;

use std::{
    panic,
    sync::{Arc, Mutex},
};

use bevy_app::{App, Plugin};
use bevy_ecs::schedule::{Schedule, ScheduleLabel};

use crate::{
    output::Output,
    recorder::{Recorder, Shared},
    schedules::FrameExecutor,
};

/// Records the app's frames to the file that `ECSTEP_TRACE` names. Without that variable it does nothing.
///
/// While it records, the systems run on one thread.
pub struct EcstepPlugin;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct RecordedFrame;

impl Plugin for EcstepPlugin {
    fn build(&self, app: &mut App) {
        let Some(main) = app.main().update_schedule else { return };
        let Some(output) = Output::from_environment() else { return };
        let recorder = Shared(Arc::new(Mutex::new(Recorder::new(output))));

        let (weak, earlier_hook) = (Arc::downgrade(&recorder.0), panic::take_hook());
        panic::set_hook(Box::new(move |panic| {
            // The lock is taken already if the panic is in a type's reflection or `Debug`.
            if let Some(Ok(mut recorder)) = weak.upgrade().as_deref().map(Mutex::try_lock) {
                recorder.panicked(panic);
            }
            earlier_hook(panic);
        }));

        // Wrapping the main schedule works under any runner, and in a plain loop over `App::update`.
        let mut frame = Schedule::new(RecordedFrame);
        frame.set_executor(FrameExecutor { main, recorder, pauses: Default::default() });
        app.add_schedule(frame).main_mut().update_schedule = Some(RecordedFrame.intern());
    }
}
