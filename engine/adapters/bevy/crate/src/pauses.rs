//! Keeps the time for which ecstep has paused the game out of the next frame's delta.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time, TimeReceiver, TimeUpdateStrategy};

/// This much of a pause does count. It stands for the wait for the next frame, which the pause has used up.
const COUNTED: Duration = Duration::from_millis(16);

/// Each pause, and how many frames will still get their time from before its end.
#[derive(Default)]
pub struct Pauses(Vec<(Duration, usize)>);

impl Pauses {
    /// A renderer on another thread tells the time ahead, through a channel.
    pub fn note(&mut self, pause: Duration, world: &World) {
        if let Some(rest) = pause.checked_sub(COUNTED) {
            self.0.push((rest, world.get_resource::<TimeReceiver>().map_or(0, |times| times.0.len())));
        }
    }

    /// Only the real clock moves on, and the game's other clocks follow its next delta.
    pub fn skip_before_frame(&mut self, world: &mut World) {
        let due: Duration = self.0.extract_if(.., |(_, frames)| *frames == 0).map(|(pause, _)| pause).sum();
        self.0.iter_mut().for_each(|(_, frames)| *frames -= 1);
        if !due.is_zero()
            && matches!(world.get_resource(), Some(TimeUpdateStrategy::Automatic))
            && let Some(mut clock) = world.get_resource_mut::<Time<Real>>()
            && let Some(last) = clock.last_update()
        {
            clock.bypass_change_detection().update_with_instant(last + due);
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy_app::App;
    use bevy_time::{TimePlugin, create_time_channels};

    use super::*;

    #[test]
    fn no_delta_holds_a_pause_however_far_ahead_the_renderer_is() {
        const FRAME: Duration = Duration::from_millis(10);
        const PAUSE: Duration = Duration::from_secs(5);
        for ahead in 0..2 {
            let (mut app, mut pauses) = (App::new(), Pauses::default());
            let (renderer, times) = create_time_channels();
            app.add_plugins(TimePlugin).insert_resource(times);
            let mut now = app.world().resource::<Time<Real>>().startup();
            for frame in 0..6 {
                while renderer.0.len() <= ahead {
                    now += FRAME;
                    renderer.0.send(now).unwrap();
                }
                pauses.skip_before_frame(app.world_mut());
                app.update();
                let delta = app.world().resource::<Time>().delta();
                assert!(frame == 0 || [FRAME, FRAME + COUNTED].contains(&delta), "{delta:?}");
                if matches!(frame, 1 | 2) {
                    now += PAUSE;
                    pauses.note(PAUSE, app.world());
                }
            }
        }
    }
}
