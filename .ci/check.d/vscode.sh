#!/usr/bin/env bash
# Checks the types, the lints and the format of the VS Code extension.
npm run --prefix "$(dirname "${BASH_SOURCE[0]}")/../../editors/vscode" check
