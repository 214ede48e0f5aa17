//! Unusual types, and systems that are added or run in unusual ways.

use std::{collections::HashMap, time::Duration};

use bevy_app::prelude::*;
use bevy_ecs::{
    prelude::*,
    schedule::{ApplyDeferred, ScheduleLabel},
};
use bevy_input::{ButtonInput, keyboard::KeyCode};
use bevy_reflect::Reflect;
use bevy_state::{app::StatesPlugin, prelude::*};

#[derive(Component, Reflect)]
struct Assorted {
    letter: char,
    huge: i128,
    wait: Duration,
    maybe: Option<f32>,
    pair: (u8, f64),
    grid: [[i16; 2]; 3],
    stock: HashMap<String, u32>,
    crew: Vec<Entity>,
    nobody: Entity,
    story: String,
    slots: Vec<u8>,
}

#[derive(Component, Reflect)]
struct Secretive {
    #[reflect(ignore)]
    hidden: u32,
}

#[derive(Resource, Reflect, Default)]
struct Runs {
    late: u32,
    nested: u32,
}

/// It has no reflection.
#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Light {
    #[default]
    Red,
    Green,
}

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Aside;

pub fn build(app: &mut App) {
    app.add_plugins(StatesPlugin)
        .init_state::<Light>()
        .init_resource::<Runs>()
        .init_resource::<ButtonInput<KeyCode>>()
        .add_systems(PreUpdate, hold_space)
        .add_systems(Startup, (set_up, add_late))
        .add_systems(Update, (ask_for_aside, ApplyDeferred, extend).chain())
        .add_systems(Last, |runs: Res<Runs>| println!("{} {}", runs.late, runs.nested));
}

fn set_up(mut commands: Commands) {
    let mate = commands.spawn((Name::new("Mate"), Secretive { hidden: 0 })).id();
    let assorted = Assorted {
        letter: 'ß',
        huge: i128::MIN,
        wait: Duration::from_millis(1500),
        maybe: Some(0.5),
        pair: (7, -2.25),
        grid: [[1, 2], [3, 4], [5, -6]],
        stock: [("rope", 2), ("axe", 1), ("map", 3)].map(|(name, count)| (name.into(), count)).into(),
        crew: vec![mate],
        nobody: Entity::PLACEHOLDER,
        story: "é".repeat(600),
        slots: vec![10; 100],
    };
    commands.spawn((Name::new("Chest"), assorted));
}

/// It does as Bevy's own keyboard system does.
fn hold_space(mut keys: ResMut<ButtonInput<KeyCode>>) {
    keys.bypass_change_detection().clear();
    if !keys.pressed(KeyCode::Space) {
        keys.press(KeyCode::Space);
    }
}

fn add_late(mut schedules: ResMut<Schedules>) {
    schedules.add_systems(Update, count_late);
}

fn count_late(mut runs: ResMut<Runs>) {
    runs.late += 1;
}

/// Each frame, a command adds one more system to a schedule, and runs that at once.
fn ask_for_aside(mut commands: Commands) {
    commands.queue(|world: &mut World| {
        world.resource_mut::<Schedules>().add_systems(Aside, count_nested);
        world.run_schedule(Aside);
    });
}

fn count_nested(mut runs: ResMut<Runs>) {
    runs.nested += 1;
}

/// The story grows past what is recorded of it, and the mate's field is not reflected.
fn extend(
    mut chest: Single<&mut Assorted>,
    mut mate: Single<&mut Secretive>,
    mut light: ResMut<NextState<Light>>,
) {
    chest.story.push('!');
    chest.slots[98] += 1;
    mate.hidden += 1;
    light.set(Light::Green);
}
