"""What the tasks and the representations are called, in the JSON, the CSV and on the page."""

CLASSIFY = "classify"
DRIVE = "drive"
CHANGE = "change"
RESCAN = "rescan"
COUNT = "count"
MEMBERSHIP = "membership"
MEMORY_ONE = "memory, 1 state"
MEMORY_EIGHT = "memory, 8 states"
SAVE_PLAIN = "save, plain"
SAVE_COMPRESSED = "save, compressed"
TASKS = (
    DRIVE,
    CLASSIFY,
    CHANGE,
    RESCAN,
    COUNT,
    MEMBERSHIP,
    MEMORY_ONE,
    MEMORY_EIGHT,
    SAVE_PLAIN,
    SAVE_COMPRESSED,
)

OBJECTS = "objects"
COLUMN = "bool column"
COLUMN_FASTEST = "bool column, fastest form"
COLUMN_PACKED = "bool column, packed bits"
COMPUTED = "computed, not stored"
IDS = "ids and map"
IDS_ALONE = "ids without the map"
IDS_AS_GAPS = "ids as sorted gaps"
TABLE = "own table"

FLAGS = (OBJECTS, COLUMN, COLUMN_FASTEST, COLUMN_PACKED)
PRESENCE = (IDS, IDS_ALONE, IDS_AS_GAPS, TABLE)
