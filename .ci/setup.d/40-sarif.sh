# shellcheck shell=bash
# The OASIS schema of SARIF 2.1.0 (errata 01), which this Go module holds as one string constant.
export STOKER_SARIF_SCHEMA=$TOOLS/sarif-schema-2.1.0.json
if [ ! -s "$STOKER_SARIF_SCHEMA" ]; then
  (cd "$TOOLS" && go mod download github.com/owenrumney/go-sarif/v3@v3.3.1)
  sed -e '1,/^const schema/c{' -e '$d' \
    "$(go env GOMODCACHE)/github.com/owenrumney/go-sarif/v3@v3.3.1/pkg/report/v210/sarif/schema.go" >"$STOKER_SARIF_SCHEMA"
fi
