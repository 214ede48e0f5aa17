/* ---- What leads the reader to the program's debug information ---- */

enum { ECSTEP_PROGRAM = 50, ECSTEP_FUNCTIONS };

#if defined(__linux__) && defined(__LP64__) && defined(__GNUC__)

/* <link.h> needs _GNU_SOURCE, and would bring thousands of macros into the program. */
typedef struct ecstep_segment_t {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, size, alignment;
} ecstep_segment_t;

typedef struct ecstep_loaded_t {
    uint64_t base;
    const char *path;
    const ecstep_segment_t *segments;
    uint16_t segment_count;
} ecstep_loaded_t;

extern int ecstep_each_loaded(int (*)(ecstep_loaded_t*, size_t, void*), void*) __asm__("dl_iterate_phdr");
extern char *ecstep_real_path(const char*, char*) __asm__("realpath");

/* Returns the size of the build id, or 0. */
static uint32_t ecstep_build_id(const ecstep_loaded_t *loaded, const char **id) {
    int i;
    for (i = 0; i < loaded->segment_count; i ++) {
        const ecstep_segment_t *notes = &loaded->segments[i];
        uint64_t at = 0, spare = notes->alignment == 8 ? 7 : 3;
        while (notes->type == 4 && at + 16 <= notes->size) {
            const char *note = (const char*)(uintptr_t)(loaded->base + notes->address + at);
            uint32_t head[3]; /* the sizes of its name and its contents, and its type */
            memcpy(head, note, sizeof head);
            if (head[0] == 4 && head[2] == 3 && !memcmp(note + 12, "GNU", 4)) {
                *id = note + 16;
                return head[1];
            }
            at += (((12 + head[0] + spare) & ~spare) + head[1] + spare) & ~spare;
        }
    }
    return 0;
}

/* Declares the program or library if its code holds the address, and says whether it does. */
static int ecstep_note_loaded(ecstep_loaded_t *loaded, size_t size, void *address) {
    int i;
    (void)size;
    for (i = 0; i < loaded->segment_count; i ++) {
        const ecstep_segment_t *code = &loaded->segments[i];
        uint64_t start = loaded->base + code->address;
        if (code->type == 1 && (code->flags & 1) && (uint64_t)(uintptr_t)address - start < code->size) {
            const char *id = NULL;
            uint32_t id_size = ecstep_build_id(loaded, &id);
            char path[4096];
            ecstep_open(ECSTEP_PROGRAM);
            ecstep_u64(loaded->base);
            ecstep_u64(start);
            ecstep_u64(code->size);
            ecstep_text(id_size ? ecstep_real_path(*loaded->path ? loaded->path : "/proc/self/exe", path) : NULL);
            ecstep_bytes(id, id_size);
            ecstep_close();
            return 1;
        }
    }
    return 0;
}

/* Returns the address if it is one of code, and else 0. Call it between records. */
static uint64_t ecstep_code_address(uintptr_t address) {
    return address && ecstep_each_loaded(ecstep_note_loaded, (void*)address) ? address : 0;
}

/* flecs's C++ keeps a plain function in a context. Another context may be anything, so the kernel reads it. */
static uintptr_t ecstep_first_word(const void *context) {
    uintptr_t word = 0;
    FILE *memory = context ? ecstep_open_shared("/proc/self/mem", "rb", false) : NULL;
    if (memory) {
        if (fseek(memory, (long)(uintptr_t)context, SEEK_SET) || fread(&word, sizeof word, 1, memory) != 1) {
            word = 0;
        }
        fclose(memory);
    }
    return word;
}

#else

static uint64_t ecstep_code_address(uintptr_t address) { (void)address; return 0; }
static uintptr_t ecstep_first_word(const void *context) { (void)context; return 0; }

#endif

static void ecstep_note_functions(
    ecs_entity_t entity, const ecstep_code_t *code, const ecs_system_t *system, const ecs_observer_t *observer)
{
    uint64_t addresses[4];
    if ((!system && !observer) || ecstep_is_built_in(entity)) {
        return;
    }
    addresses[0] = ecstep_code_address((uintptr_t)(system ? system->action : code->callback));
    addresses[1] = ecstep_code_address(ecstep_first_word(system ? system->callback_ctx : observer->callback_ctx));
    addresses[2] = ecstep_code_address((uintptr_t)code->run);
    addresses[3] = ecstep_code_address(ecstep_first_word(system ? system->run_ctx : observer->run_ctx));
    ecstep_open(ECSTEP_FUNCTIONS);
    ecstep_u64(entity);
    ecstep_bytes(addresses, sizeof addresses);
    ecstep_close();
}
