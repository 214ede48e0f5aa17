/* ---- The file. It always ends with the head of an open block, whose records follow as they come. ---- */

static struct {
    FILE *file;
    uint64_t place;  /* where the next write would go without a seek */
    uint64_t head;   /* the offset of the open head. In a ring, it counts from the start of the lane. */
    size_t flushed;  /* how much of the block is in the file */
    size_t whole;    /* how much of the block holds whole records */
    int64_t last;    /* ECSTEP_LAST, which makes the file a ring, or else 0 */
    int64_t in_lane; /* the frames in this lane */
    uint64_t laps;   /* how often the lane has changed */
} ecstep_file;

static bool ecstep_write_at(uint64_t place, const void *data, size_t size) {
    bool is_written = (place == ecstep_file.place || ecstep_seek(ecstep_file.file, place)) &&
        fwrite(data, 1, size, ecstep_file.file) == size;
    ecstep_file.place = is_written ? place + size : UINT64_MAX;
    return is_written;
}

/* The two lanes of a ring take turns in the file, a chunk at a time. So neither can run into the other. */
static bool ecstep_write_in_lane(uint64_t lap, uint64_t offset, const void *data, size_t size) {
    const char *at = (const char*)data;
    while (ecstep_file.last && size) {
        size_t into = (size_t)(offset % ECSTEP_CHUNK), part = ECSTEP_CHUNK - into < size ? ECSTEP_CHUNK - into : size;
        if (!ecstep_write_at(ECSTEP_LANES_START + (offset / ECSTEP_CHUNK * 2 + lap % 2) * ECSTEP_CHUNK + into, at, part)) {
            return false;
        }
        at += part, offset += part, size -= part;
    }
    return !size || ecstep_write_at(offset, at, size);
}

/* The note takes the place of the open head's checksum. That needs no new room, so it works on a full disk. */
static void ecstep_write_note(uint32_t note, uint32_t detail) {
    const uint32_t words[2] = {note, detail};
    if (ecstep_file.file) {
        ecstep_write_in_lane(ecstep_file.laps, ecstep_file.head + 8, words, sizeof words);
    }
}

static void ecstep_fail_with(uint32_t note, const char *problem, const char *reason) {
    if (!ecstep.has_failed) {
        ecstep.has_failed = true;
        fprintf(stderr, "ecstep: %s %s: %s. The program goes on without recording.\n",
            problem, ecstep.path, reason);
        ecstep_write_note(note, 0);
    }
}

static void ecstep_fail(const char *problem, const char *reason) {
    ecstep_fail_with(ECSTEP_GAVE_UP, problem, reason);
}

static bool ecstep_check_write(bool is_written) {
    if (!is_written) {
        ecstep_fail_with(errno == ENOSPC ? ECSTEP_DISK_FULL : ECSTEP_GAVE_UP, "cannot write to", ecs_os_strerror(errno));
    }
    return is_written;
}

/* Writes the block up to `stop`. In a ring old records follow, so one more byte is written, which must be 0. */
static bool ecstep_write_up_to(size_t stop) {
    const uint64_t most = (uint64_t)ECSTEP_MOST_FILE_MB << 20, body = ecstep_file.head + 16;
    size_t start = ecstep_file.flushed;
    if (body + stop + 1 > (ecstep_file.last ? most / 2 - 2 * ECSTEP_CHUNK : most)) {
        ecstep_fail_with(ECSTEP_AT_LIMIT, "cannot add a frame to", ecstep_file.last ?
            "a trace holds 8 GB at most, so make ECSTEP_LAST smaller" :
            "a trace holds 8 GB at most. ECSTEP_LAST=600 would keep only the last 600 frames");
        return false;
    }
    ecstep_file.flushed = stop;
    return ecstep_check_write(ecstep_write_in_lane(
        ecstep_file.laps, body + start, ecstep.block.data + start, stop - start + (ecstep_file.last ? 1 : 0)));
}

/* Gets the whole records of the frame so far into the file, where they outlast even a kill. */
static void ecstep_flush(void) {
    size_t stop = ecstep_file.whole;
    if (!ecstep.has_failed && !ecstep.block.is_full && stop > ecstep_file.flushed) {
        char next = ecstep.block.data[stop]; /* a buffer always has room to spare */
        ecstep.block.data[stop] = 0;
        ecstep_write_up_to(stop);
        ecstep.block.data[stop] = next;
    }
}

/* An open head, and the 0 that ends its records. */
static const uint32_t ecstep_open_head[5] = {0, ECSTEP_OPEN_CHECK, 0, 0, 0};

/* Empties the lane that is not in use, and goes on in that. */
static void ecstep_change_lane(void) {
    uint64_t laps = ecstep_file.laps + 1;
    if (ecstep_check_write(ecstep_write_in_lane(laps, 0, ecstep_open_head, 17) &&
        ecstep_write_at(ECSTEP_LANES_START - sizeof laps, &laps, sizeof laps)))
    {
        ecstep_file.laps = laps;
        ecstep_file.head = 0;
        ecstep_file.in_lane = 0;
    }
}

static void ecstep_create_file(uint32_t flecs_version, uint64_t run) {
    const uint64_t start[6] = {
        0x0A435254534345ull << 8 | 0x89, (uint64_t)flecs_version << 32 | ECSTEP_FORMAT, run,
        (uint64_t)ECSTEP_RING_CHECK << 32, (uint64_t)ecstep_file.last, 0
    };
    FILE *file = NULL;
    if (ecstep_is_held(ecstep.path)) {
        ecstep_fail("cannot record to", "another program is recording to it");
    } else if (!(file = ecstep_open_shared(ecstep.path, "wb", true))) {
        ecstep_fail("cannot create", ecs_os_strerror(errno));
    } else {
        ecstep_hold(file);
        ecstep_file.file = file;
        ecstep_file.head = ecstep_file.last ? 0 : 24;
        ecstep_check_write(ecstep_write_at(0, start, ecstep_file.last ? ECSTEP_LANES_START : 24) &&
            ecstep_write_in_lane(0, ecstep_file.head, ecstep_open_head, ecstep_file.last ? 17 : 16));
    }
}

/* Where nothing follows the open head, it becomes the end mark. */
static void ecstep_close_file(void) {
    const uint32_t end_mark[4] = {0, ECSTEP_BLOCK_CHECK, 0, 0};
    if (!ecstep.has_failed && (ecstep_file.last || ecstep_file.flushed)) {
        ecstep_write_note(ECSTEP_CLOSED, 0);
    } else if (!ecstep.has_failed) {
        ecstep_check_write(ecstep_write_at(ecstep_file.head, end_mark, sizeof end_mark));
    }
    if (ecstep_file.file) {
        FILE *file = ecstep_file.file;
        memset(&ecstep_file, 0, sizeof ecstep_file);
        ecstep_check_write(!fclose(file));
    }
}
