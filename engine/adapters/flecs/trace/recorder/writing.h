/* ---- Writing ---- */

static void ecstep_fail(const char *problem, const char *reason) {
    if (!ecstep.has_failed) {
        fprintf(stderr, "ecstep: %s %s: %s. The program goes on without recording.\n",
            problem, ecstep.path, reason);
    }
    ecstep.has_failed = true;
}

static bool ecstep_reserve(ecstep_buffer_t *buffer, size_t size) {
    if (size > buffer->capacity && !buffer->is_full) {
        size_t capacity = size + size / 2 + 64;
        void *data = size > ((size_t)ECSTEP_MOST_FRAME_MB << 20) ? NULL : realloc(buffer->data, capacity);
        if (data) {
            buffer->data = (char*)data;
            buffer->capacity = capacity;
        }
        buffer->is_full = !data;
    }
    return !buffer->is_full;
}

static void ecstep_append(ecstep_buffer_t *buffer, const void *data, size_t size) {
    if (size && ecstep_reserve(buffer, buffer->size + size)) {
        memcpy(buffer->data + buffer->size, data, size);
        buffer->size += size;
    }
}

/* Gives up if this buffer has lost anything. */
static bool ecstep_is_whole(const ecstep_buffer_t *buffer) {
    if (buffer->is_full) {
        ecstep_fail("cannot add a frame to", "it takes more than 128 MB, or more memory than there is");
    }
    return !buffer->is_full;
}

static void ecstep_bytes(const void *data, size_t size) { ecstep_append(&ecstep.block, data, size); }
static void ecstep_u32(uint32_t value) { ecstep_bytes(&value, sizeof value); }
static void ecstep_u64(uint64_t value) { ecstep_bytes(&value, sizeof value); }
static void ecstep_f64(double value) { ecstep_bytes(&value, sizeof value); }

static void ecstep_text(const char *text) {
    size_t length = text ? strlen(text) : 0;
    ecstep_u32((uint32_t)length);
    ecstep_bytes(text, length);
}

/* Writes a string that flecs has allocated, and frees it. */
static void ecstep_new_text(char *text) {
    ecstep_text(text);
    ecs_os_free(text);
}

/* Records do not nest, so get the numbers of ids and tables before opening one. */
static void ecstep_open(int record) {
    uint8_t tag = (uint8_t)record;
    ecstep_bytes(&tag, 1);
    ecstep_u32(0);
    ecstep.record_start = ecstep.block.size;
}

static void ecstep_close(void) {
    uint32_t size = (uint32_t)(ecstep.block.size - ecstep.record_start);
    if (!ecstep.block.is_full) {
        memcpy(ecstep.block.data + ecstep.record_start - sizeof size, &size, sizeof size);
    }
}

static void ecstep_empty_record(int record) {
    ecstep_open(record);
    ecstep_close();
}

static void ecstep_write(const void *data, size_t size) {
    if (size && !ecstep.has_failed && fwrite(data, 1, size, ecstep.file) != size) {
        ecstep_fail("cannot write to", ecs_os_strerror(errno));
    }
    ecstep.file_size += size;
}

/* The file is unbuffered, so a crash loses only the frame that was under way. An empty block ends the file. */
static void ecstep_write_block(void) {
    static const char padding[8] = {0};
    uint64_t head[2], sum = 0, sum_of_sums = 0;
    const uint64_t *word, *end;
    size_t size;
    ecstep_bytes(padding, (8 - ecstep.block.size % 8) % 8);
    size = ecstep.block.size;
    ecstep.block.size = 0;
    if (!ecstep_is_whole(&ecstep.block)) {
        return;
    }
    if (size && ecstep.file_size + size + 2 * sizeof head > (uint64_t)ECSTEP_MOST_FILE_MB << 20) {
        ecstep_fail("cannot add a frame to", "a trace holds 8 GB at most");
        return;
    }
    word = (const uint64_t*)(const void*)ecstep.block.data;
    for (end = size ? word + size / 8 : word; word != end; word ++) {
        sum += *word;
        sum_of_sums += sum;
    }
    head[0] = (uint64_t)size | (uint64_t)((uint32_t)size ^ ECSTEP_BLOCK_CHECK) << 32;
    head[1] = sum ^ (sum_of_sums << 32 | sum_of_sums >> 32);
    ecstep_write(head, sizeof head);
    ecstep_write(ecstep.block.data, size);
}
