//! A counter that comes to a bad end in its last frame.

use std::{panic, process};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;

#[derive(Component, Reflect)]
struct Count(u32);

#[derive(Resource)]
struct End {
    frame: u32,
    how: String,
}

pub fn run(mut app: App, frames: u32, how: &str) {
    app.world_mut().spawn((Name::new("Counter"), Count(0)));
    app.insert_resource(End { frame: frames, how: how.into() }).add_systems(Update, (count, fail).chain());
    for _ in 0..frames {
        if how == "caught" {
            _ = panic::catch_unwind(panic::AssertUnwindSafe(|| app.update()));
        } else {
            app.update();
        }
    }
    if how == "caught" {
        app.update();
    }
}

fn count(mut counter: Single<&mut Count>) {
    counter.0 += 1;
}

fn fail(mut commands: Commands, counter: Single<&Count>, end: Res<End>) {
    if counter.0 == end.frame {
        match end.how.as_str() {
            "panic" | "caught" => panic!("the count has reached {}", counter.0),
            "command" => commands.queue(|_: &mut World| panic!("a command has failed")),
            "exit" => process::exit(3),
            "abort" => process::abort(),
            _ => {}
        }
    }
}
