//! The names that a language brings with it.

pub(crate) const PYTHON_MODULES: &str = "abc argparse array ast asyncio base64 binascii bisect builtins bz2 calendar cmath \
    codecs collections collections.abc concurrent.futures configparser contextlib contextvars copy csv ctypes dataclasses \
    datetime decimal difflib dis email enum errno fnmatch fractions functools gc getpass gettext glob graphlib gzip hashlib \
    heapq hmac html http importlib inspect io ipaddress itertools json keyword locale logging lzma math mimetypes \
    multiprocessing numbers operator os os.path pathlib pickle pkgutil platform pprint queue random re sched secrets select \
    shlex shutil signal socket sqlite3 ssl stat statistics string struct subprocess sys tarfile tempfile textwrap threading \
    time timeit tomllib traceback types typing unicodedata unittest urllib urllib.parse urllib.request uuid warnings weakref \
    xml zipfile zlib zoneinfo";

pub(crate) const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster crypto dgram dns events fs \
    fs/promises http http2 https module net os path perf_hooks process querystring readline stream string_decoder timers \
    tls tty url util v8 vm worker_threads zlib";

/// The extension of a language's files, a module, and the names that are commonly taken from it.
#[rustfmt::skip]
pub(crate) const MEMBERS: [(&str, &str, &str); 27] = [
    ("py", "abc", "ABC abstractmethod"),
    ("py", "collections", "ChainMap Counter OrderedDict defaultdict deque namedtuple"),
    ("py", "collections.abc", "Callable Generator Iterable Iterator Mapping MutableMapping MutableSequence Sequence"),
    ("py", "contextlib", "contextmanager suppress"),
    ("py", "copy", "deepcopy"),
    ("py", "dataclasses", "asdict dataclass field"),
    ("py", "datetime", "date datetime timedelta timezone"),
    ("py", "decimal", "Decimal"),
    ("py", "enum", "Enum IntEnum auto"),
    ("py", "fractions", "Fraction"),
    ("py", "functools", "cache cached_property lru_cache partial reduce wraps"),
    ("py", "io", "BytesIO StringIO"),
    ("py", "itertools", "accumulate chain combinations groupby islice permutations product zip_longest"),
    ("py", "math", "ceil floor gcd inf isclose pi sqrt"),
    ("py", "pathlib", "Path"),
    ("py", "typing", "Any Dict Generic List Literal NamedTuple Optional Protocol Set Tuple TypeVar TypedDict Union"),
    ("js", "node:events", "EventEmitter"),
    ("js", "node:fs", "existsSync readFileSync writeFileSync"),
    ("js", "node:util", "inspect promisify"),
    ("java", "java.io", "BufferedReader File IOException InputStream OutputStream Reader Serializable UncheckedIOException"),
    ("java", "java.math", "BigDecimal BigInteger RoundingMode"),
    ("java", "java.nio.file", "Files Path Paths"),
    ("java", "java.time", "Clock Duration Instant LocalDate LocalDateTime ZoneId ZonedDateTime"),
    ("java", "java.util", "ArrayDeque ArrayList Arrays Collection Collections Comparator Deque HashMap HashSet Iterator \
        LinkedHashMap LinkedHashSet LinkedList List Locale Map Objects Optional PriorityQueue Queue Random Set TreeMap TreeSet UUID"),
    ("java", "java.util.function", "BiFunction Consumer Function Predicate Supplier"),
    ("java", "java.util.regex", "Matcher Pattern"),
    ("java", "java.util.stream", "Collectors IntStream Stream"),
];

/// Keywords and built-in names of any of the languages, as spellings to compare with.
pub(crate) const WORDS: &str = "def class import from return yield raise lambda elif else while for except finally with \
    async await function const let export extends throw catch new public private static final void int boolean double \
    True False None true false null undefined self this print len range sorted enumerate isinstance list dict sum min max \
    round ValueError TypeError KeyError Math Object Array JSON Number String Integer System console length size isEmpty \
    equals contains toString";
