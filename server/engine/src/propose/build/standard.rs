//! The names that a language brings with it.

use redgreen_syntax::Ecosystem;

/// The modules of the standard library that are imported as a whole.
pub(super) fn modules(ecosystem: Ecosystem) -> impl Iterator<Item = &'static str> {
    let all = match ecosystem {
        Ecosystem::Python => PYTHON_MODULES,
        Ecosystem::Node => NODE_MODULES,
        Ecosystem::Java => "",
    };
    all.split_whitespace()
}

/// How the standard module of this name is written in an import, if there is one.
pub(super) fn module_named(ecosystem: Ecosystem, name: &str) -> Option<String> {
    let module = modules(ecosystem).find(|module| *module == name)?;
    Some(if ecosystem == Ecosystem::Node { format!("node:{module}") } else { module.to_owned() })
}

/// Standard modules, each with the names that are commonly taken from it.
pub(super) fn members(ecosystem: Ecosystem) -> &'static [(&'static str, &'static str)] {
    match ecosystem {
        Ecosystem::Python => PYTHON_MEMBERS,
        Ecosystem::Node => NODE_MEMBERS,
        Ecosystem::Java => JAVA_MEMBERS,
    }
}

const PYTHON_MODULES: &str = "abc argparse array ast asyncio base64 binascii bisect builtins bz2 calendar cmath \
    codecs collections collections.abc concurrent.futures configparser contextlib contextvars copy csv ctypes dataclasses \
    datetime decimal difflib dis email enum errno fnmatch fractions functools gc getpass gettext glob graphlib gzip hashlib \
    heapq hmac html http importlib inspect io ipaddress itertools json keyword locale logging lzma math mimetypes \
    multiprocessing numbers operator os os.path pathlib pickle pkgutil platform pprint queue random re sched secrets select \
    shlex shutil signal socket sqlite3 ssl stat statistics string struct subprocess sys tarfile tempfile textwrap threading \
    time timeit tomllib traceback types typing unicodedata unittest urllib urllib.parse urllib.request uuid warnings weakref \
    xml zipfile zlib zoneinfo";

const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster crypto dgram dns events fs \
    fs/promises http http2 https module net os path perf_hooks process querystring readline stream string_decoder timers \
    tls tty url util v8 vm worker_threads zlib";

const PYTHON_MEMBERS: &[(&str, &str)] = &[
    ("abc", "ABC abstractmethod"),
    ("collections", "ChainMap Counter OrderedDict defaultdict deque namedtuple"),
    ("collections.abc", "Callable Generator Iterable Iterator Mapping MutableMapping MutableSequence Sequence"),
    ("contextlib", "contextmanager suppress"),
    ("copy", "deepcopy"),
    ("dataclasses", "asdict dataclass field"),
    ("datetime", "date datetime timedelta timezone"),
    ("decimal", "Decimal"),
    ("enum", "Enum IntEnum auto"),
    ("fractions", "Fraction"),
    ("functools", "cache cached_property lru_cache partial reduce wraps"),
    ("io", "BytesIO StringIO"),
    ("itertools", "accumulate chain combinations groupby islice permutations product zip_longest"),
    ("math", "ceil floor gcd inf isclose pi sqrt"),
    ("pathlib", "Path"),
    ("typing", "Any Dict Generic List Literal NamedTuple Optional Protocol Set Tuple TypeVar TypedDict Union"),
];

const NODE_MEMBERS: &[(&str, &str)] = &[
    ("node:events", "EventEmitter"),
    ("node:fs", "existsSync readFileSync writeFileSync"),
    ("node:util", "inspect promisify"),
];

#[rustfmt::skip]
const JAVA_MEMBERS: &[(&str, &str)] = &[
    ("java.io", "BufferedReader File IOException InputStream OutputStream Reader Serializable UncheckedIOException"),
    ("java.math", "BigDecimal BigInteger RoundingMode"),
    ("java.nio.file", "Files Path Paths"),
    ("java.time", "Clock Duration Instant LocalDate LocalDateTime ZoneId ZonedDateTime"),
    ("java.util", "ArrayDeque ArrayList Arrays Collection Collections Comparator Deque HashMap HashSet Iterator \
        LinkedHashMap LinkedHashSet LinkedList List Locale Map Objects Optional PriorityQueue Queue Random Set TreeMap TreeSet UUID"),
    ("java.util.function", "BiFunction Consumer Function Predicate Supplier"),
    ("java.util.regex", "Matcher Pattern"),
    ("java.util.stream", "Collectors IntStream Stream"),
];

/// Keywords and built-in names of any of the languages, as spellings to compare with.
pub(super) const WORDS: &str = "def class import from return yield raise lambda elif else while for except finally with \
    async await function const let export extends throw catch new public private static final void int boolean double \
    True False None true false null undefined self this print len range sorted enumerate isinstance list dict sum min max \
    round ValueError TypeError KeyError Math Object Array JSON Number String Integer System console length size isEmpty \
    equals contains toString";
