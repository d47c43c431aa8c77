// Crossvet type-checks packages from source and runs go vet's checks on them, for the GOOS and GOARCH in the environment.
// go vet itself would first compile every dependency for that platform, which takes several times as long.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
