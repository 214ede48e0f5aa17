//! 10,000 moving entities and 50 systems, for the benchmarks. It prints the median seconds of a frame.

use std::time::Instant;

use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor};
use bevy_reflect::Reflect;

#[derive(Component, Reflect)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Reflect)]
struct Velocity {
    x: f32,
    y: f32,
}

pub fn run(mut app: App, frames: u32, variant: &str) {
    let swarm =
        (0..10_000u16).map(f32::from).map(|at| (Position { x: at, y: -at }, Velocity { x: 1.0, y: 0.0 }));
    app.world_mut().spawn_batch(swarm);
    let mut update = Schedule::new(Update);
    update.set_executor(SingleThreadedExecutor::new());
    for _ in 0..25 {
        match variant {
            "trivial" => update.add_systems((drift, drift)),
            "empty" => update.add_systems((|| {}, |_: Commands| {})),
            _ => update.add_systems((steer, advance)),
        };
    }
    app.add_schedule(update);
    let mut seconds: Vec<_> = (0..frames)
        .map(|_| {
            let start = Instant::now();
            app.update();
            start.elapsed().as_secs_f64()
        })
        .collect();
    seconds.sort_by(f64::total_cmp);
    println!("{}", seconds[seconds.len() / 2]);
}

/// Turns each entity towards the centre.
fn steer(mut swarm: Query<(&Position, &mut Velocity)>) {
    for (position, mut velocity) in &mut swarm {
        let (sine, cosine) = position.y.atan2(position.x).sin_cos();
        velocity.x -= 0.01 * cosine;
        velocity.y -= 0.01 * sine;
    }
}

/// Moves each entity, at a limited speed.
fn advance(mut swarm: Query<(&mut Position, &Velocity)>) {
    for (mut position, velocity) in &mut swarm {
        let step = 0.016 / velocity.x.hypot(velocity.y).max(1.0);
        position.x += step * velocity.x;
        position.y += step * velocity.y;
    }
}

fn drift(mut swarm: Query<(&mut Position, &Velocity)>) {
    for (mut position, velocity) in &mut swarm {
        position.x += velocity.x;
    }
}
