#!/usr/bin/env bash
# Checks the format and the types of the Neovim plugin.
(
	set -euo pipefail
	cd "$(dirname "${BASH_SOURCE[0]}")/../../editors/nvim"
	stylua --check .
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	VIMRUNTIME=$(nvim --clean --headless -c 'lua io.write(vim.env.VIMRUNTIME)' -c quit) \
		lua-language-server --check . --checklevel=Hint --logpath "$scratch/log" --metapath "$scratch/meta"
)
