# shellcheck shell=bash
# Type-checks and vets the code and its tests for each system without cgo. The other steps cover Linux with cgo.
go build -o "$TOOLS/crossvet" ./cmd/crossvet
for target in linux/arm64 darwin/arm64 windows/amd64; do
  echo "$target"
  GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0 "$TOOLS/crossvet" ./...
done
