//! Small Bevy programs for ecstep's tests. Run one as `programs NAME FRAMES [VARIANT]`.

mod arena;
mod assorted;
mod camera;
mod endings;
mod mistakes;
mod oddities;
mod random;
mod swarm;

use std::{env, time::Duration};

use bevy_app::{App, Update};
use bevy_time::{TimePlugin, TimeUpdateStrategy};

fn main() {
    let arguments: Vec<_> = env::args().collect();
    let frames = arguments[2].parse().expect("a number of frames");
    let variant = arguments.get(3).map_or("", String::as_str);
    let mut app = App::new();
    #[cfg(feature = "bevy_ecstep")]
    app.add_plugins(bevy_ecstep::EcstepPlugin);
    match arguments[1].as_str() {
        "arena" => arena::build(&mut app),
        "assorted" => assorted::build(&mut app),
        "camera" => camera::build(&mut app, variant),
        "endings" => return endings::run(app, frames, variant),
        "idle" => _ = app.add_systems(Update, wait),
        "mistakes" => mistakes::build(&mut app, variant),
        "oddities" => oddities::build(&mut app),
        "random" => random::build(&mut app, variant),
        "swarm" => return swarm::run(app, frames, variant),
        other => panic!("no program is called {other}"),
    }
    for _ in 0..frames {
        app.update();
    }
}

/// It marks nothing, so Bevy tells of no line in this file.
fn wait() {}

/// Each frame then takes exactly this long, so that all runs are alike.
fn steady_time(app: &mut App, milliseconds: u64) {
    app.add_plugins(TimePlugin)
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(milliseconds)));
}
