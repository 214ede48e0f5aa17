"""The glossary's words, by theme, with their names in flecs 4.1, Bevy 0.19 and Unity Entities 1.4."""

from typing import NamedTuple


class Entry(NamedTuple):
    """All texts are Markdown. An engine's name is left empty where it has no close match."""

    word: str
    meaning: str
    flecs: str = ""
    bevy: str = ""
    unity: str = ""
    also: tuple[str, ...] = ()  # other texts of a link that lead here, besides the plural in -s


THEMES = {
    "Data": [
        Entry(
            "Entity",
            "A thing in the game. It is only an id, to which [components](#) are added.",
            flecs="entity",
            bevy="`Entity`",
            unity="`Entity`",
            also=("entities",),
        ),
        Entry(
            "Component",
            "A kind of data that an [entity](#) can have, such as Position. Its parts, such as x and y, are "
            "its fields.",
            flecs="component",
            bevy="`Component`",
            unity="`IComponentData`",
            also=("field",),
        ),
        Entry(
            "Tag",
            "A [component](#) with no data. An entity has it or lacks it.",
            flecs="tag",
            bevy="marker component",
            unity="tag component",
        ),
        Entry(
            "World",
            "All the entities, components and systems of one game.",
            flecs="world",
            bevy="`World`",
            unity="`World`",
        ),
        Entry(
            "Type",
            "The set of components, tags and [pairs](#) that an entity has.",
            flecs="type",
            bevy="the components of an `Archetype`",
            unity="`EntityArchetype`",
        ),
        Entry(
            "Table",
            "The storage for all entities of one [type](#). It has a row for each entity, and a column for "
            "each field. Many engines call it an archetype.",
            flecs="table",
            bevy="`Archetype`, whose data is in a `Table`",
            unity="archetype, stored in chunks of 16 KiB",
            also=("archetype", "row", "column"),
        ),
        Entry(
            "Row move",
            "Adding or removing a component changes an entity's [type](#), so its row is copied to another "
            "[table](#). The last row of the old table fills the hole.",
            flecs="moving between tables",
            bevy="moving between archetypes",
            unity="structural change",
            also=("move", "structural change"),
        ),
        Entry(
            "Singleton",
            "A component of which the world has only one value, such as Gravity.",
            flecs="singleton",
            bevy="`Resource`",
            unity="singleton component",
        ),
    ],
    "Systems": [
        Entry(
            "System",
            "A function that runs in each [frame](#), on the entities that match its [query](#).",
            flecs="system",
            bevy="system",
            unity="`ISystem` or `SystemBase`",
        ),
        Entry(
            "Query",
            "A list of terms, such as `Position, !Moving`, that selects entities by what they have. A term "
            "is one condition.",
            flecs="query",
            bevy="`Query`",
            unity="`EntityQuery`",
            also=("queries", "term"),
        ),
        Entry(
            "[in]",
            "Marks a term that the system only reads. `[out]` marks one that it only writes. With no mark, "
            "it may read and write its own rows' values.",
            flecs="`[in]`, `[out]`, `[inout]`",
            bevy="`&T`, against `&mut T`",
            unity="`RefRO<T>`, against `RefRW<T>`",
        ),
        Entry(
            "!",
            "Means “without”. The term `!Moving` matches the entities that lack Moving. `?Moving` matches "
            "with or without it.",
            flecs="`!`, the Not operator",
            bevy="`Without<T>`",
            unity="`WithNone<T>`",
        ),
        Entry(
            "Cached query",
            "A [query](#) that keeps a list of the [tables](#) that match, so that it need not search in "
            "each frame. Each new table is tested against it once. Every system has one.",
            flecs="cached query",
            bevy="`QueryState`",
            unity="`EntityQuery`",
            also=("cached queries",),
        ),
        Entry(
            "Callback",
            "One call of a system's function. It usually gets all the rows of one [table](#), so more "
            "tables mean more callbacks.",
            flecs="callback, with an `ecs_iter_t`",
            unity="`IJobChunk.Execute`, for one chunk",
        ),
        Entry(
            "Frame",
            "One run of all systems, in order. That order is the pipeline. The time that a frame stands for "
            "is its time step.",
            flecs="`ecs_progress` runs the pipeline",
            bevy="one run of the main `Schedule`",
            unity="one update of the system groups",
            also=("pipeline", "time step"),
        ),
        Entry(
            "Inactive",
            "A system is inactive while no table with rows matches its query. The pipeline leaves it out "
            "until a [merge](#) gives it one.",
            flecs="inactive system",
            unity="`RequireMatchingQueriesForUpdate`",
        ),
    ],
    "Commands": [
        Entry(
            "Command",
            "A change, such as an add, a remove or a delete, that waits in the [queue](#).",
            flecs="command",
            bevy="`Command`",
            unity="command",
        ),
        Entry(
            "Queue",
            "The list of [commands](#) that wait for the next [merge](#).",
            flecs="command queue",
            bevy="`Commands`, `CommandQueue`",
            unity="`EntityCommandBuffer`",
            also=("command queue",),
        ),
        Entry(
            "Staged",
            "The usual way to run a system. Its adds, removes and deletes go into the [queue](#), so no "
            "table changes under its loop.",
            flecs="staging, deferred mode",
            bevy="a system with `Commands`",
            unity="recording into an `EntityCommandBuffer`",
        ),
        Entry(
            "Immediate",
            "The other way to run a system. Each change is made on the spot, even to the table that the "
            "system is looping over.",
            flecs="an `immediate` system that suspends deferring",
            bevy="exclusive system, with `&mut World`",
            unity="calling the `EntityManager`",
        ),
        Entry(
            "Merge",
            "Applying the [commands](#) of the queue to the tables.",
            flecs="merge",
            bevy="applying deferred commands",
            unity="playback",
        ),
        Entry(
            "Sync point",
            "A place in the frame where the queue is [merged](#merge). There is one at the end, and one "
            "before a system that reads what an [annotation](#) announces.",
            flecs="sync point",
            bevy="sync point, `ApplyDeferred`",
            unity="an `EntityCommandBufferSystem`. Unity's “sync point” is a wait for all jobs.",
        ),
        Entry(
            "Annotation",
            "A term such as `[out] Velocity()`. The empty brackets mean that it selects no entities. It "
            "only tells the pipeline that the system queues changes to Velocity.",
            flecs="`[out] Velocity()`, or `write<Velocity>()`",
        ),
        Entry(
            "Batch",
            "Several [commands](#) for one entity, which the merge folds into one [move](#).",
            flecs="command batching",
            also=("batches", "batching"),
        ),
        Entry(
            "Stale",
            "A row is stale when its entity has left it while a loop still counts on it. A write to it is "
            "lost.",
            also=("stale row",),
        ),
    ],
    "Relationships": [
        Entry(
            "Pair",
            "A relationship together with its target, which is an entity: `(Faction, Red)`. It is added "
            "like a [tag](#), and is part of the [type](#).",
            flecs="pair",
            bevy="a `Relationship` component. Its target is a value, and splits no table.",
            unity="a component with an `Entity` field. A shared component splits chunks as a pair "
            "splits tables.",
            also=("relationship", "target"),
        ),
        Entry(
            "Exclusive",
            "An entity can have only one [pair](#) of an exclusive relationship. Adding another replaces it.",
            flecs="`Exclusive`",
            bevy="every `Relationship`",
        ),
        Entry(
            "Fragmentation",
            "Entities being spread over many small [tables](#), often because each [pair](#) makes another "
            "type. It costs callbacks and memory.",
            flecs="fragmentation",
            bevy="archetype fragmentation",
            unity="chunk fragmentation",
        ),
        Entry(
            "DontFragment",
            "Keeps a component or a relationship out of the [type](#), in a [sparse set](#). Adding it then "
            "moves no row, but a query has to check each entity.",
            flecs="`DontFragment`",
            unity="`IEnableableComponent` also changes without a move",
        ),
        Entry(
            "Sparse set",
            "A packed array of values outside the tables, with an index from each entity to its place.",
            flecs="`Sparse`",
            bevy="`StorageType::SparseSet`",
        ),
        Entry(
            "ChildOf",
            "The relationship from a child to its parent. As a [pair](#), it gives each parent's children a "
            "table of their own. Deleting a parent deletes its children.",
            flecs="`ChildOf`",
            bevy="its `ChildOf` is a value, like [Parent](#) here",
            also=("hierarchy",),
        ),
        Entry(
            "Parent",
            "The other way to store a hierarchy. The parent is a value in a column, and each parent lists "
            "its children.",
            flecs="`Parent`",
            bevy="`ChildOf` and `Children`",
            unity="`Parent` and `Child`",
        ),
        Entry(
            "Traversal",
            "A term such as `Position(up)` takes its value from the nearest ancestor that has one, and not "
            "from the entity itself.",
            flecs="relationship traversal, `up`",
            bevy="by hand, with `iter_ancestors`",
            unity="by hand, with `ComponentLookup`",
            also=("up",),
        ),
        Entry(
            "Cascade",
            "A [traversal](#) that also orders the tables by depth, so that a parent is done before its "
            "children.",
            flecs="`cascade`",
            bevy="`propagate_parent_transforms`, for transforms",
            unity="`LocalToWorldSystem`, for transforms",
        ),
    ],
    "Prefabs": [
        Entry(
            "Prefab",
            "An entity that serves as a template for others. Queries leave it out unless they ask for it.",
            flecs="`Prefab`",
            bevy="a `Bundle` is the nearest, and is not an entity",
            unity="entity prefab, with the tag `Prefab`",
        ),
        Entry(
            "Instance",
            "An entity that is made from a [prefab](#). It has the pair `(IsA, prefab)`, and gets copies of "
            "the prefab's children.",
            flecs="instance, `IsA`",
            unity="the result of `Instantiate`",
            also=("IsA",),
        ),
        Entry(
            "Inherit",
            "An inherited component is stored once, on the [prefab](#), and all [instances](#) read that "
            "value. Other components are copied to each instance.",
            flecs="`(OnInstantiate, Inherit)`",
            unity="`ISharedComponentData` also stores a value once",
            also=("inherited", "inherits", "shared"),
        ),
        Entry(
            "Override",
            "An instance's own value, which hides the one that it would [inherit](#). Removing it brings "
            "the prefab's value back.",
            flecs="override",
        ),
    ],
    "Observers": [
        Entry(
            "Observer",
            "A function that runs when an [event](#) happens to an entity that matches its query. For a "
            "queued change, it runs inside the [merge](#).",
            flecs="observer",
            bevy="`Observer`",
        ),
        Entry(
            "Event",
            "What an [observer](#) waits for. OnAdd fires when an entity gains a component, OnSet when it "
            "is given a value, and OnRemove just before it loses it.",
            flecs="`OnAdd`, `OnSet`, `OnRemove`",
            bevy="`Add`, `Insert`, `Remove`",
            also=("OnAdd", "OnSet", "OnRemove"),
        ),
        Entry(
            "Hook",
            "Like an [observer](#), but it belongs to one component, which has at most one for each event. "
            "On an add or a set, it runs before the observers.",
            flecs="component hook",
            bevy="`ComponentHooks`",
        ),
        Entry(
            "Modified",
            "A write to a column fires no [event](#). Calling `modified` afterwards announces it, and fires "
            "OnSet.",
            flecs="`ecs_modified`",
            bevy="no call: `Changed<T>` finds such writes",
            unity="no call: `WithChangeFilter` finds written chunks",
        ),
        Entry(
            "Round",
            "A further pass of one [merge](#), which applies the commands that observers have queued during "
            "it.",
        ),
    ],
    "Threads and memory": [
        Entry(
            "Worker",
            "A thread that runs its share of a multi-threaded system. Each worker has a [queue](#) of its "
            "own.",
            flecs="worker thread, with its stage",
            bevy="a thread of the `ComputeTaskPool`",
            unity="worker thread of the job system",
            also=("thread",),
        ),
        Entry(
            "Slice",
            "The rows of one table that one [worker](#) gets. No row is in two slices.",
            flecs="`ecs_worker_iter` cuts them",
            bevy="a batch of `par_iter_mut`",
            unity="`ScheduleParallel` hands out whole chunks",
        ),
        Entry(
            "Data race",
            "Two [workers](#) touch one value between two sync points, and at least one writes it. The "
            "result depends on which comes first.",
            flecs="race condition",
            bevy="ruled out by Rust's borrowing",
            unity="race condition, which the safety system reports",
            also=("race",),
        ),
        Entry(
            "Cache line",
            "The processor copies memory into its cache, which is small and fast, in lines of usually 64 "
            "bytes. A loop is quicker when what it needs lies in few lines.",
        ),
        Entry(
            "False sharing",
            "Two threads use different values in one [cache line](#), and one of them writes. The result is "
            "right, but each write makes the other thread fetch the line again.",
        ),
        Entry(
            "Presence array",
            "An array of the ids of the entities that are in one state, with a map from each id to its "
            "slot. It is not a [table](#): it holds no components, and joining it moves no row.",
            flecs="a tag with `DontFragment`",
            bevy="a marker component in a sparse set, which still changes the archetype",
        ),
    ],
}
