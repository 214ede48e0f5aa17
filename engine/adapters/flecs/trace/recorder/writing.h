/* ---- Writing ---- */

static bool ecstep_reserve(ecstep_buffer_t *buffer, size_t size) {
    if (size && size >= buffer->capacity && !buffer->is_full) {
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
        ecstep_file.whole = ecstep.block.size;
    }
}

static void ecstep_empty_record(int record) {
    ecstep_open(record);
    ecstep_close();
}

/* Ends the frame's block. Its real head is written last, so a reader never sees a part of it. */
static void ecstep_write_block(void) {
    static const char padding[8] = {0};
    uint64_t head[2], sum = 0, sum_of_sums = 0;
    const uint64_t *word, *end;
    size_t size;
    ecstep_bytes(padding, (8 - ecstep.block.size % 8) % 8);
    size = ecstep.block.size;
    ecstep_bytes(ecstep_open_head, 17);
    if (ecstep_is_whole(&ecstep.block) && !ecstep.has_failed && ecstep_write_up_to(size + 16)) {
        word = (const uint64_t*)(const void*)ecstep.block.data;
        for (end = word + size / 8; word != end; word ++) {
            sum += *word;
            sum_of_sums += sum;
        }
        head[0] = (uint64_t)size | (uint64_t)((uint32_t)size ^ ECSTEP_BLOCK_CHECK) << 32;
        head[1] = sum ^ (sum_of_sums << 32 | sum_of_sums >> 32);
        if (ecstep_check_write(ecstep_write_in_lane(ecstep_file.laps, ecstep_file.head, head, sizeof head))) {
            ecstep_file.head += sizeof head + size;
            ecstep_file.in_lane ++;
        }
    }
    ecstep.block.size = ecstep_file.whole = ecstep_file.flushed = 0;
}
