package sandbox

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed seatbelt.sb
var baseProfile string

// seatbelt returns the arguments of sandbox-exec. Later rules win. Paths go in as parameters, so none can pass for a rule.
func seatbelt(box Box, temp, _ string) []string {
	var profile strings.Builder
	var parameters []string
	profile.WriteString(baseProfile)
	add := func(rule, filter string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(parameters))
			parameters = append(parameters, "-D"+name+"="+path)
			fmt.Fprintf(&profile, "(%s (%s (param %q)))\n", rule, filter, name)
		}
	}
	add("allow file-write*", "subpath", append(slices.Clip(box.Writable), temp))
	add("allow network-bind network-outbound", "subpath", []string{temp})
	add("deny file-write*", "subpath", box.ReadOnly)
	add("deny file-write-unlink", "literal", slices.Concat(box.Writable, pinned(box)))
	add("deny file-read-data file-write*", "subpath", box.Hidden)
	return append([]string{"-p", profile.String()}, parameters...)
}
