//go:build !amd64

package search

func indexPair(x, y []byte, p, q probe) int { return indexPairByWords(x, y, p, q) }
