"""Run a command in this clone's own environment, making that environment first if need be.

python run.py chalkwork fit hmm --example nile
python run.py pytest
"""

import os
import subprocess
import sys
import venv
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

# Each command's extra, and what to run.
COMMANDS = {
    "chalkwork": ("", ["chalkwork"]),
    "python": ("", ["python"]),
    "pytest": ("test", ["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]),
    "ruff": ("lint", ["ruff"]),
    "mypy": ("lint", ["mypy"]),
    "lint-imports": ("lint", ["lint-imports"]),
    "benchmark": ("bench", ["python", str(ROOT / "benchmarks")]),
}


def install(extra: str) -> None:
    """Install the project with one extra, unless this pyproject.toml has been installed already."""
    stamp = ENVIRONMENT / f"installed-{extra}-{zlib.crc32((ROOT / 'pyproject.toml').read_bytes()):x}"
    if stamp.exists():
        return
    print("Installing into .venv (once) ...", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    target = f".[{extra}]" if extra else "."
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", target]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    if extra == "bench":  # This peer asks for NumPy 1, though what the benchmark calls runs on NumPy 2.
        subprocess.check_call([*pip[:5], "--no-deps", "particles==0.4"], stdout=sys.stderr)
    stamp.touch()


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(f"usage: python run.py {{{','.join(COMMANDS)}}} [arguments]")
    extra, (program, *arguments) = COMMANDS[sys.argv[1]]
    install(extra)
    try:
        return subprocess.call([PROGRAMS / program, *arguments, *sys.argv[2:]])
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
