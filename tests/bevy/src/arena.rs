//! A correct little game that uses most of what a trace can hold.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_time::prelude::*;
use bevy_transform::prelude::*;

#[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Stage {
    #[default]
    Waiting,
    Fighting,
    Won,
}

#[derive(Component, Reflect)]
struct Health(i32);

#[derive(Component, Reflect)]
struct Speed {
    along: f32,
}

#[derive(Component, Reflect)]
enum Brain {
    Idle,
    Chase { target: Entity },
}

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Hurt;

/// It has no reflection.
#[derive(Component)]
struct Ammo(u32);

#[derive(Resource, Reflect, Default)]
struct Score {
    kills: u32,
    last: String,
    names: Vec<String>,
}

#[derive(Message, Reflect)]
struct Hit {
    target: Entity,
    damage: i32,
}

/// It has no reflection.
#[derive(Message)]
struct Cheer;

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Combat;

pub fn build(app: &mut App) {
    crate::steady_time(app, 20);
    app.add_plugins((StatesPlugin, TransformPlugin))
        .insert_resource(Time::<Fixed>::from_seconds(0.015))
        .init_state::<Stage>()
        .init_resource::<Score>()
        .add_message::<Hit>()
        .add_message::<Cheer>()
        .register_type::<Messages<Hit>>()
        .add_observer(count_kill)
        .configure_sets(Update, Combat.run_if(in_state(Stage::Fighting)))
        .add_systems(Startup, set_up)
        .add_systems(OnEnter(Stage::Fighting), spawn_creeps)
        .add_systems(FixedUpdate, walk)
        .add_systems(Update, begin.run_if(in_state(Stage::Waiting)).before(Combat))
        .add_systems(Update, (aim, shoot, take_hits, bury, judge).chain().in_set(Combat))
        .add_systems(PostUpdate, (heal, applaud))
        .add_systems(Last, report);
}

fn set_up(mut commands: Commands) {
    commands
        .spawn((Name::new("Turret"), Brain::Idle, Ammo(20), Transform::from_xyz(0.0, 2.0, 0.0)))
        .with_child((Name::new("Barrel"), Transform::from_xyz(0.5, 0.0, 0.0)));
}

fn begin(time: Res<Time>, mut next: ResMut<NextState<Stage>>) {
    if time.elapsed_secs() > 0.0 {
        next.set(Stage::Fighting);
    }
}

fn spawn_creeps(mut commands: Commands) {
    for (name, x) in [("Ant", 4.0), ("Bat", 6.0), ("Cat", 8.0)] {
        commands.spawn((
            Name::new(name),
            Health(10),
            Speed { along: -10.0 },
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
}

fn walk(time: Res<Time>, mut walkers: Query<(&mut Transform, &Speed), Without<Hurt>>) {
    for (mut transform, speed) in &mut walkers {
        transform.translation.x += speed.along * time.delta_secs();
    }
}

fn aim(mut brain: Single<&mut Brain>, creeps: Query<(Entity, &Transform), With<Health>>) {
    let nearest = creeps.iter().min_by(|one, other| one.1.translation.x.total_cmp(&other.1.translation.x));
    **brain = nearest.map_or(Brain::Idle, |(target, _)| Brain::Chase { target });
}

fn shoot(mut turrets: Query<(&Brain, &mut Ammo)>, mut hits: MessageWriter<Hit>) {
    for (brain, mut ammo) in &mut turrets {
        if let Brain::Chase { target } = *brain {
            ammo.0 -= 1;
            hits.write(Hit { target, damage: 6 });
        }
    }
}

fn take_hits(
    mut commands: Commands,
    mut hits: MessageReader<Hit>,
    mut healths: Query<&mut Health>,
) -> Result {
    for hit in hits.read() {
        healths.get_mut(hit.target)?.0 -= hit.damage;
        commands.entity(hit.target).insert(Hurt);
    }
    Ok(())
}

fn bury(
    mut commands: Commands,
    hurt: Query<(Entity, &Health), With<Hurt>>,
    mut cheers: MessageWriter<Cheer>,
) {
    for (entity, health) in &hurt {
        if health.0 <= 0 {
            commands.entity(entity).despawn();
            cheers.write(Cheer);
        }
    }
}

fn count_kill(death: On<Remove, Health>, names: Query<&Name>, mut score: ResMut<Score>) {
    let name = names.get(death.entity).map_or(String::new(), Name::to_string);
    score.kills += 1;
    score.last.clone_from(&name);
    score.names.push(name);
}

fn judge(world: &mut World) {
    if world.query::<&Health>().iter(world).next().is_none() {
        world.resource_mut::<NextState<Stage>>().set(Stage::Won);
        world.spawn((Name::new("Flag"), Transform::default()));
    }
}

fn heal(mut commands: Commands, hurt: Populated<Entity, With<Hurt>>) {
    for entity in &hurt {
        commands.entity(entity).remove::<Hurt>();
    }
}

fn applaud(mut cheers: MessageReader<Cheer>) {
    for _ in cheers.read() {
        println!("hooray");
    }
}

fn report(stage: Res<State<Stage>>, score: Res<Score>, creeps: Query<(Entity, &Name, &Health)>) {
    let creeps: Vec<_> =
        creeps.iter().map(|(entity, name, health)| format!("{name} {entity} {}", health.0)).collect();
    println!("{:?}, {} kills: {}", stage.get(), score.kills, creeps.join(", "));
}
