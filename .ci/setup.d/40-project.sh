# shellcheck shell=bash
conda_install python-checks ruff mypy pytest
{ cargo clippy --version && cargo fmt --version; } >/dev/null || rustup component add clippy rustfmt
