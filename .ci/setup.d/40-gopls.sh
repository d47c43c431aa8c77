# shellcheck shell=bash
# The Go rename is tried against gopls.
[ -x "$TOOLS/gopls/gopls" ] || GOBIN=$TOOLS/gopls go install golang.org/x/tools/gopls@v0.23.0
export PATH=$PATH:$TOOLS/gopls
