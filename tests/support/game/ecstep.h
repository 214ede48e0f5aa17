// The real program.h, over a writer that prints its records. The tests' own records have the tags from 200.
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

struct ecstep_code_t { action_t run, callback; };
static char body[8192];
static uint32_t body_size;

static void ecstep_open(int tag) { putchar(tag); body_size = 0; }
static void ecstep_close() { fwrite(&body_size, 4, 1, stdout); fwrite(body, 1, body_size, stdout); }
static void ecstep_bytes(const void *data, size_t size) { memcpy(body + body_size, data, size); body_size += size; }
static void ecstep_u64(uint64_t number) { ecstep_bytes(&number, 8); }
static bool ecstep_is_built_in(ecs_entity_t) { return false; }
static FILE *ecstep_open_shared(const char *path, const char *mode, bool) { return fopen(path, mode); }

static void ecstep_text(const char *text) {
    uint32_t size = text ? strlen(text) : 0;
    ecstep_bytes(&size, 4);
    ecstep_bytes(text, size);
}

extern "C" {
#include "program.h"

__attribute__((noinline)) void queue_command() {
    void *addresses[8];
    ecstep_open(200);
    ecstep_bytes(addresses, 8 * backtrace(addresses, 8));
    ecstep_close();
}
}

static void run_system(ecs_system_t system) {
    static ecs_entity_t entity = 500;
    ecstep_code_t code = {};
    ecstep_note_functions(entity ++, &code, &system, nullptr);
    system.action(system.callback_ctx);
}

template <typename T> void print_value(const T &value) {
    ecstep_open(201);
    ecstep_bytes(&value, sizeof value);
    ecstep_close();
}
