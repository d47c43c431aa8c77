"""Lists the member names of each language's standard library.

Usage: python3 generate.py NODE_MODULES, where typescript 5 and @types/node are installed.
It also needs rustup's rust-docs, a JDK and libstdc++'s headers.
"""

import builtins
import importlib
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path


def write(name: str, words: Iterable[str]) -> None:
    text = textwrap.fill(" ".join(sorted(set(words))), 160)
    (Path(__file__).parent / f"{name}.txt").write_text(text + "\n")


def scan(files: Iterable[Path], pattern: str) -> set[str]:
    return {word for f in files for word in re.findall(pattern, f.read_text(errors="ignore"), re.M)}


def run(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def python_members() -> str:
    """A line for each module."""
    modules = """builtins argparse array ast asyncio collections collections.abc concurrent.futures configparser contextlib csv
    datetime decimal email.message enum fractions functools hashlib http.client http.server inspect io json logging mmap
    multiprocessing.pool os pathlib queue random re socket sqlite3 ssl string struct subprocess tarfile tempfile threading time
    types unittest unittest.mock urllib.parse urllib.request uuid warnings weakref xml.etree.ElementTree zipfile html.parser cmd"""
    lines = ""
    for module in map(importlib.import_module, modules.split()):
        words = {"_asdict", "_replace", "_fields", "_missing_", "_generate_next_value_"} if module is builtins else set()
        for cls in (c for c in vars(module).values() if isinstance(c, type)):
            words.update(name for name in dir(cls) if not name.startswith("_"))
            init = getattr(cls.__init__, "__code__", None)
            words.update(name for name in (init.co_names if init else ()) if name.islower() and not name.startswith("_"))
        lines += f"{module.__name__.split('.')[0]}: {' '.join(sorted(words))}\n"
    return lines


def python_classes() -> str:
    """The members of the types that are most often inherited from."""
    classes: dict[str, set[str]] = {}
    for module in map(importlib.import_module, ["builtins", "collections", "collections.abc"]):
        for name, cls in vars(module).items():
            if isinstance(cls, type) and not name.startswith("_"):
                classes[name] = {member for member in dir(cls) if not member.startswith("__")} | ({"data"} if "User" in name else set())
    return "".join(f"\n{name}: {' '.join(sorted(members))}".rstrip() for name, members in sorted(classes.items())) + "\n"


def java_members() -> set[str]:
    classes = """lang.Object lang.String lang.StringBuilder lang.Integer lang.Long lang.Double lang.Boolean lang.Character lang.Enum
    lang.Class lang.Thread lang.Throwable lang.Iterable lang.Comparable lang.AutoCloseable util.List util.LinkedList util.TreeSet
    util.TreeMap util.Map util.Map$Entry util.ListIterator util.Optional util.Comparator util.Random util.Scanner util.Date
    util.stream.Stream util.stream.IntStream util.stream.BaseStream util.regex.Matcher util.regex.Pattern util.function.Function
    util.function.Consumer util.function.Predicate util.function.Supplier util.concurrent.Callable util.concurrent.CompletableFuture
    util.concurrent.ExecutorService util.concurrent.atomic.AtomicInteger util.concurrent.locks.Lock io.File io.InputStream
    io.PrintStream io.BufferedReader io.Writer nio.ByteBuffer nio.file.Path math.BigDecimal time.LocalDateTime time.Duration"""
    listing = run("javap", "-protected", *(f"java.{c}" for c in classes.split()))
    return set(re.findall(r" ([a-z]\w*)\(", listing)) | {"length"}


modules = Path(sys.argv[1])
docs = Path(run("rustc", "--print", "sysroot").strip()) / "share/doc/rust/html/std"
write("rust", scan(docs.rglob("*.html"), r'id="(?:method|tymethod|structfield|associatedconstant|associatedtype)\.(\w+)'))
(Path(__file__).parent / "python.txt").write_text(python_members())
(Path(__file__).parent / "python-classes.txt").write_text(python_classes())
write("python-builtins", [*dir(builtins), "__file__"])
write("python-modules", (name for name in sys.stdlib_module_names if not name.startswith("_")))
declarations = [*modules.glob("typescript/lib/lib.es*.d.ts"), modules / "typescript/lib/lib.dom.d.ts", *modules.glob("@types/node/*.d.ts")]
write("typescript", scan(declarations, r"^\s+(?:readonly |static |get )*([a-z]\w*)\??(?:[(<]|: .*;$)"))
write("java", java_members())
headers = [h for d in Path("/usr/include/c++").iterdir() for p in ("bits/stl_*.h", "bits/basic_*.h", "bits/*_ptr*.h", "bits/unordered_*.h", "bits/std_*.h", "bits/atomic_base.h", "optional", "?stream", "sstream") for h in d.glob(p)]
write("cpp", scan(headers, r"^\s+([a-z]\w*)\(") | {"first", "second", "what"})
