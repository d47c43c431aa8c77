package search

// indexPair is indexPairByWords, four times as wide.
func indexPair(x, y []byte, p, q probe) int {
	i := skipBlocks(x, y, p.mask, p.value, q.mask, q.value)
	return i + indexPairByWords(x[i:], y[i:], p, q)
}

// skipBlocks returns the first match within the whole blocks of 32 bytes, or else where they end. y is as long as x.
//
//go:noescape
func skipBlocks(x, y []byte, pMask, pValue, qMask, qValue byte) int
