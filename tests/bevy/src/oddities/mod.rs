//! The rarer ways to declare a system and to change the world.

mod onlooker;

use bevy_app::prelude::*;
use bevy_ecs::{
    entity_disabling::Disabled,
    error::{FallbackErrorHandler, ignore},
    prelude::*,
    schedule::ScheduleLabel,
};
use bevy_reflect::Reflect;

#[derive(Component, Reflect)]
pub struct Fuel(u32);

#[derive(Component)]
pub struct Ship;

#[derive(Component)]
pub struct Rock;

pub struct Radio;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Refuel;

pub fn build(app: &mut App) {
    app.world_mut().spawn((Ship, Fuel(9)));
    app.world_mut().spawn((Ship, Fuel(9), Disabled));
    app.insert_resource(FallbackErrorHandler(ignore))
        .insert_non_send(Radio)
        .add_systems(Refuel, refuel)
        .add_systems(Update, (scatter.run_if(run_once), ApplyDeferred, leak, order, refuse).chain())
        .add_systems(Last, (onlooker::count::<Ship>, onlooker::Tower::listen, |_: &World| {}).chain());
}

fn scatter(mut commands: Commands) {
    commands.spawn_batch((0..100).map(|at| (Rock, Fuel(at))));
}

fn leak(mut ship: Single<&mut Fuel, With<Ship>>) {
    ship.bypass_change_detection().0 -= 1;
}

fn order(mut commands: Commands) {
    commands.run_schedule(Refuel);
    commands.spawn(Name::new("Receipt"));
}

fn refuel(mut ship: Single<&mut Fuel, With<Ship>>) {
    ship.0 += 2;
}

fn refuse() -> Result {
    Err("not today".into())
}
