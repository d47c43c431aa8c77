package review

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A piece is a source, or a run of the lines of one that is too large for a chunk.
type piece struct {
	*source
	lines []line
	key   string // under which its findings are cached
}

// A chunk is what one call reviews.
type chunk []piece

// framing is the most that a piece's tags take, besides its name.
const framing = 80

func size(lines []line) (bytes int) {
	const number = len("123456|\n")
	for _, l := range lines {
		bytes += number + len(l.text)
	}
	return bytes
}

func (p piece) size() int { return framing + len(p.name) + size(p.lines) }

func (p piece) whole() bool { return len(p.lines) == len(p.source.lines) }

func (p piece) first() int { return p.lines[0].number }

func (p piece) last() int { return p.lines[len(p.lines)-1].number }

func (p piece) String() string {
	if p.whole() {
		return p.name
	}
	return fmt.Sprintf("%s:%d-%d", p.name, p.first(), p.last())
}

// content is what the model judges. It leaves out the line numbers, which an edit further up changes.
func (p piece) content() string {
	var text strings.Builder
	for _, l := range p.lines {
		text.WriteString(l.text)
		text.WriteByte('\n')
	}
	return text.String()
}

func (c chunk) render() string {
	var text strings.Builder
	for _, p := range c {
		tag, part := "file", ""
		if p.diff {
			tag = "diff"
		} else if !p.whole() {
			part = fmt.Sprintf(` lines="%d-%d of %d"`, p.first(), p.last(), len(p.source.lines))
		}
		fmt.Fprintf(&text, "<%s path=%q%s>\n", tag, p.name, part)
		for _, l := range p.lines {
			text.WriteString(strconv.Itoa(l.number) + "|" + l.text + "\n")
		}
		fmt.Fprintf(&text, "</%s>\n", tag)
	}
	return strings.Map(func(r rune) rune { return r }, text.String()) // each invalid byte becomes U+FFFD, as in a quote's search
}

// cut returns the sources as pieces of at most room bytes, the security-relevant first, and the lines that fit in none.
func cut(sources []source, room int) (pieces []piece, tooLong []Omission) {
	for _, first := range []bool{true, false} {
		for i := range sources {
			s := &sources[i]
			if sensitive(s.name) != first {
				continue
			}
			for _, lines := range split(s.lines, room-framing-len(s.name)) {
				if p := (piece{source: s, lines: lines}); p.size() <= room {
					pieces = append(pieces, p)
				} else {
					tooLong = append(tooLong, Omission{fmt.Sprintf("%s:%d", s.name, p.first()), "line longer than a chunk"})
				}
			}
		}
	}
	return pieces, tooLong
}

// split halves lines until each part fits. It cuts where a declaration starts, and among those
// places by a checksum and not by position, so that an edit leaves the other parts as they were.
func split(lines []line, room int) [][]line {
	total := size(lines)
	if total <= room || len(lines) == 1 {
		return [][]line{lines}
	}
	best, bestRank, above := 0, [3]int{}, 0
	for i := 1; i < len(lines); i++ {
		above += size(lines[i-1 : i])
		opening := piece{lines: lines[i:min(i+3, len(lines))]}.content()
		rank := [3]int{depth(lines[i-1], lines[i]), 0, int(crc32.ChecksumIEEE([]byte(opening)) >> 1)}
		if smaller := min(above, total-above); smaller < total/4 {
			// A cut near an end is a last resort, but better than one inside a declaration that would fit.
			if rank[1] = total/4 - smaller; smaller < room/8 {
				rank[0] += nowhere
			}
		}
		if best == 0 || slices.Compare(rank[:], bestRank[:]) < 0 {
			best, bestRank = i, rank
		}
	}
	return append(split(lines[:best], room), split(lines[best:], room)...)
}

// nowhere is a depth beyond that of any line.
const nowhere = 1 << 20

// depth says how far inside a declaration a cut between two lines is: 0 between top-level ones, or between hunks.
func depth(previous, next line) int {
	if next.number > previous.number+1 {
		return 0
	}
	indent := strings.IndexFunc(next.text, func(r rune) bool { return !unicode.IsSpace(r) })
	if indent < 0 || strings.ContainsAny(next.text[indent:indent+1], "})]") {
		return nowhere - 1
	}
	before := strings.TrimSpace(previous.text)
	if closes := strings.Trim(before, "})];") == "" && strings.Index(previous.text, before) <= indent; closes {
		return indent // after an empty line or a closing bracket
	}
	return nowhere/2 + indent
}

// pack fills chunks in order, so that neighbouring files are seen together.
func pack(pieces []piece, room int) []chunk {
	var chunks []chunk
	left := 0
	for _, p := range pieces {
		size := p.size()
		if size > left {
			chunks, left = append(chunks, nil), room
		}
		chunks[len(chunks)-1], left = append(chunks[len(chunks)-1], p), left-size
	}
	return chunks
}
