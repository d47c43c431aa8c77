# shellcheck shell=bash
conda_install python-checks ruff mypy pytest
cargo clippy --version >/dev/null && cargo fmt --version >/dev/null || rustup component add clippy rustfmt
