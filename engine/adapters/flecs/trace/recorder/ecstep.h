/* ecstep.h records the frames of a flecs program, for the ecstep debugger.
 *
 * In one C99 or C++17 file of the program:
 *
 *     #define ECSTEP_IMPLEMENTATION
 *     #include "ecstep.h"
 *     ...
 *     ecstep_record(world);      // once, at any time before the main loop
 *
 * Nothing happens unless the environment names a file:
 *
 *     ECSTEP_TRACE=game.trace    the file to write, which `ecstep game.trace` opens
 *     ECSTEP_FIRST=600           the first frame to record; the default is 1
 *     ECSTEP_FRAMES=100          how many frames to record; the default is all
 *     ECSTEP_LAST=600            keep only the last so many frames
 *
 * How it works. Each system and observer gets a wrapper, so no entity is created. Observers on every id
 * report moves and sets as they happen. A numbered marker event is queued after each callback, and the
 * commands before it are copied: what a merge does before a marker arrives is put down to those commands.
 * After each system and merge, all tables are compared with a copy, and the differences are written.
 */

#ifndef ECSTEP_H
#define ECSTEP_H

#include "./hooks.h"
#include "flecs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Records this world if ECSTEP_TRACE is set. Call it outside a frame. One world of a process is recorded. */
void ecstep_record(ecs_world_t *world);

/* Records from the next frame on, whatever ECSTEP_FIRST says. ECSTEP_FRAMES counts from there. */
void ecstep_start(ecs_world_t *world);

/* Records no frame after the current one, until ecstep_start. A system may call either of the two. */
void ecstep_stop(ecs_world_t *world);

#ifdef __cplusplus
}
#endif

#endif /* ECSTEP_H */

#if defined(ECSTEP_IMPLEMENTATION) && !defined(ECSTEP_IMPLEMENTED)
#define ECSTEP_IMPLEMENTED

/* The wrappers are written into structs that flecs hands out as const, which another version may change. */
#define ECSTEP_FLECS_SAYS (FLECS_VERSION_MAJOR * 10000 + FLECS_VERSION_MINOR * 100 + FLECS_VERSION_PATCH)
#if ECSTEP_FLECS_SAYS < 40000
#error "ecstep.h needs flecs 4.0.0 or later, and this flecs.h is older. It cannot record a game that uses flecs 3."
#elif ECSTEP_FLECS_SAYS > 40106 && !defined(ECSTEP_UNTESTED_FLECS)
#error "ecstep.h is tested with flecs 4.0.0 to 4.1.6. Define ECSTEP_UNTESTED_FLECS to try this later version."
#elif !defined(FLECS_PIPELINE)
#error "ecstep.h needs the pipeline addon of flecs. Define FLECS_PIPELINE."
#else

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _WIN32
#include <share.h>
#else
#include <fcntl.h>
#include <sys/file.h>
#include <sys/types.h>
#ifdef __cplusplus
#include <unistd.h>
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

#include "./versions.h"
#include "./format.h"
#include "./state.h"
#include "./platform.h"
#include "./file.h"
#include "./writing.h"
#include "./endings.h"
#include "./clock.h"
#include "./layouts.h"
#include "./control.h"
#include "./ids.h"
#include "./program.h"
#include "./tables.h"
#include "./declarations.h"
#include "./changes.h"
#include "./toggles.h"
#include "./comparing.h"
#include "./timers.h"
#include "./last.h"
#include "./frames.h"
#include "./markers.h"
#include "./queue.h"
#include "./calls.h"
#include "./commands.h"
#include "./observers.h"
#include "./watching.h"
#include "./systems.h"
#include "./lifetime.h"
#include "./versions_end.h"

#ifdef __cplusplus
}
#endif

#endif /* the version of flecs */
#endif /* ECSTEP_IMPLEMENTATION */

#include "./hooks_end.h"
