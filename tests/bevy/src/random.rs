//! Changes its world at random, and prints all of it after each system and sync point.

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::QueryFilter};
use bevy_reflect::Reflect;
use fastrand::Rng;

/// It has padding, and Rust reorders its fields.
#[derive(Component, Reflect)]
struct Padded {
    small: u8,
    inner: Inner,
    large: i64,
}

#[derive(Reflect)]
struct Inner {
    on: bool,
    pair: [u16; 2],
}

#[derive(Component, Reflect)]
#[component(storage = "SparseSet")]
struct Loose(i32);

#[derive(Component, Reflect)]
struct Mood {
    feeling: Feeling,
    motto: String,
    friend: Option<Entity>,
}

#[derive(Reflect, Debug)]
enum Feeling {
    Calm,
    Angry(u8),
}

#[derive(Component)]
struct Flag;

#[derive(Resource)]
struct Dice(Rng);

#[derive(Resource, Reflect)]
struct Bonus(i32);

#[derive(Component)]
struct Ours;

type Everyone<'w, 's> = Query<'w, 's, Entity, (With<Ours>, Allow<Disabled>)>;

pub fn build(app: &mut App, seed: &str) {
    app.insert_resource(Dice(Rng::with_seed(seed.parse().unwrap_or(0))))
        .add_observer(|added: On<Add, Flag>, mut commands: Commands| {
            _ = commands.entity(added.entity).try_insert(Loose(-1))
        })
        .add_systems(PreUpdate, (queue, print::<0>, write::<()>, print::<1>).chain())
        .add_systems(Update, (queue, write::<With<Flag>>, print::<2>, queue).chain_ignore_deferred())
        .add_systems(
            PostUpdate,
            (print::<3>, act_at_once, print::<4>, write::<Or<(With<Loose>, Without<Mood>)>>, print::<5>)
                .chain(),
        );
}

fn padded(dice: &mut Rng) -> Padded {
    Padded {
        small: dice.u8(..),
        inner: Inner { on: dice.bool(), pair: [dice.u16(..), dice.u16(..)] },
        large: dice.i64(..),
    }
}

fn mood(dice: &mut Rng, friend: Entity) -> Mood {
    let feeling = if dice.bool() { Feeling::Calm } else { Feeling::Angry(dice.u8(..)) };
    Mood { feeling, motto: "é".repeat(dice.usize(..4)), friend: dice.bool().then_some(friend) }
}

fn queue(mut commands: Commands, mut dice: ResMut<Dice>, everyone: Everyone) {
    let (dice, all) = (&mut dice.0, everyone.iter().collect::<Vec<_>>());
    for _ in 0..if dice.u8(..8) == 0 { 60 } else { dice.u8(..6) } {
        let (Some(&one), Some(&other), 0..=9) = (dice.choice(&all), dice.choice(&all), dice.u8(..13)) else {
            commands.spawn((Ours, padded(dice)));
            continue;
        };
        let mut entity = commands.entity(one);
        match dice.u8(..14) {
            0 => _ = entity.try_insert(padded(dice)),
            1 => _ = entity.try_insert(Loose(dice.i32(..))),
            2 | 3 => _ = entity.try_insert(mood(dice, other)),
            4 => _ = entity.try_insert(Flag),
            5 => _ = entity.try_remove::<(Padded, Flag)>(),
            6 => _ = entity.try_remove::<Loose>(),
            7 => _ = entity.try_remove::<(Mood, ChildOf, Disabled)>(),
            8 | 9 => entity.try_despawn(),
            // Ids fall towards the root, so that there is no circle.
            10 if other.index_u32() < one.index_u32() => _ = entity.try_insert(ChildOf(other)),
            11 => _ = entity.try_insert(Disabled),
            12 => commands.insert_resource(Bonus(dice.i32(..))),
            _ => commands.remove_resource::<Bonus>(),
        }
    }
}

type Values<'a> = (Entity, Option<&'a mut Padded>, Option<&'a mut Loose>, Option<&'a mut Mood>);

fn write<Filter: QueryFilter>(mut dice: ResMut<Dice>, mut rows: Query<Values, (With<Ours>, Filter)>) {
    let dice = &mut dice.0;
    for row in &mut rows {
        match (dice.u8(..8), row) {
            (0, (_, Some(mut value), ..)) => *value = padded(dice),
            (1, (_, Some(mut value), ..)) => value.bypass_change_detection().inner.pair[1] = dice.u16(..),
            (2, (_, _, Some(mut value), _)) => value.0 = dice.i32(..),
            (3, (entity, .., Some(mut value))) => *value = mood(dice, entity),
            (4, (_, Some(mut value), ..)) => value.set_changed(),
            _ => {}
        }
    }
}

fn act_at_once(world: &mut World) {
    world.run_system_cached(queue).expect("it has its parameters");
}

/// One line for each entity, in the order of its archetype's rows.
fn print<const POINT: u8>(world: &World) {
    println!("point {POINT}");
    let number =
        |entity: Entity| u64::from(entity.index_u32()) + (u64::from(entity.generation().to_bits()) << 32);
    for row in world.archetypes().iter().flat_map(|archetype| archetype.entities()) {
        let entity = world.entity(row.id());
        let parts = [
            entity.get::<Ours>().map(|_| "Ours".into()),
            entity.get::<Bonus>().map(|one| format!("Bonus {}", one.0)),
            entity.get::<ChildOf>().map(|one| format!("ChildOf {}", number(one.0))),
            entity.get::<Disabled>().map(|_| "Disabled".into()),
            entity.get::<Flag>().map(|_| "Flag".into()),
            entity.get::<Loose>().map(|one| format!("Loose {}", one.0)),
            entity.get::<Mood>().map(|one| {
                format!("Mood {:?} '{}' {}", one.feeling, one.motto, one.friend.map_or(0, number))
            }),
            entity.get::<Padded>().map(|one| {
                format!("Padded {} {} {:?} {}", one.small, one.inner.on, one.inner.pair, one.large)
            }),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if !parts.is_empty() {
            println!("{} {}", number(row.id()), parts.join("; "));
        }
    }
}
