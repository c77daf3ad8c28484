"""Input past these limits is refused. Each lies well above real use."""

MAX_FILE_BYTES = 1_000_000_000
MAX_PAGES = 10_000
MAX_SECONDS_PER_PAGE = 60  # Of the worker's processor time, so that a busy machine refuses nothing.
MAX_WORKER_BYTES = 4_000_000_000
MAX_GLYPHS_PER_PAGE = 500_000

# A worker that is blocked uses no processor time. One that has had next to none for so long is given up.
MAX_STALLED_SECONDS = 300

# A larger PDF is not kept beside its snapshot: GitHub warns at this size, and refuses twice as much.
MAX_KEPT_BYTES = 50_000_000
