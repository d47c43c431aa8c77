package search

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkGrep takes turns with ripgrep on Go's standard library, and reports the ratio of the medians.
func BenchmarkGrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip("ripgrep is not installed")
	}
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	tree := Tree{Root: filepath.Join(strings.TrimSpace(string(goroot)), "src")}
	for _, c := range []struct{ name, flag, pattern string }{
		{"literal", "-s", "ErrUnexpectedEOF"},
		{"common literal", "-s", "return"},
		{"any case", "-i", "deadline"},
		{"any case, common", "-i", "test"},
		{"inner literal", "-s", `func \(\w+ \*\w+\) Close\(`},
		{"suffix", "-i", `\w+Timeout\b`},
		{"alternatives", "-s", "TODO|FIXME|XXX"},
		{"no literal", "-s", `[A-Z][a-z]+[A-Z][a-z]+[A-Z][a-z]+[0-9]`},
		{"no literal, words", "-s", `[a-z]{12}\s[a-z]{10}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, theirs []time.Duration
			for b.Loop() {
				start := time.Now()
				_, total, err := tree.Grep(b.Context(), Query{Pattern: c.pattern, IgnoreCase: c.flag == "-i", Limit: 50})
				middle := time.Now()
				// Counting is the least work for ripgrep that still gives the total.
				counts, rgErr := exec.Command("rg", "--no-config", "--hidden", "--count", "--no-filename", c.flag, c.pattern, tree.Root).Output()
				ours, theirs = append(ours, middle.Sub(start)), append(theirs, time.Since(middle))
				want := 0
				for count := range strings.FieldsSeq(string(counts)) {
					n, _ := strconv.Atoi(count)
					want += n
				}
				// The two tell binary files apart a little differently.
				if err != nil || rgErr != nil || max(total-want, want-total) > want/100 {
					b.Fatalf("found %d (%v), and ripgrep %d (%v)", total, err, want, rgErr)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(theirs), "rg-ms")
			b.ReportMetric(median(ours)/median(theirs), "x-rg")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkComplete ranks the paths of 100,000 real files, as a keystroke after @ does.
func BenchmarkComplete(b *testing.B) {
	root, files := b.TempDir(), map[string]string{}
	for i := range 100_000 {
		files[fmt.Sprintf("packages/service%d/internal/module%d/RequestHandler%d.ts", i/1000, i/50%20, i)] = ""
	}
	write(b, root, files)
	var cache Cache
	start := time.Now()
	cache.Names(b.Context(), Tree{Root: root})
	cold := time.Since(start)
	for _, query := range []string{"", "e", "handler99", "packages/service7/", "psimrh9ts", "nothing"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				cache.Names(b.Context(), Tree{Root: root}).Rank(query, 50, true)
			}
			b.ReportMetric(cold.Seconds()*1000, "cold-ms")
		})
	}
}
