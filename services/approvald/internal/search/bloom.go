package search

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// The ledger holds filters made with these numbers and this hash. Changing one needs a migration that empties the index.
const (
	wordsPerPage = 64
	// A filter takes at most this much for each of its entries, and in all. A fuller one only rules out less.
	maxBytesPerEntry = 2048
	maxFilterBytes   = 16 << 20
	// With a third of its bits set, a filter wrongly passes about one term in fifty.
	maxDensity = 1.0 / 3

	fnvOffset, fnvPrime = 14695981039346656037, 1099511628211
)

// gramLengths are in characters. The short ones find short text, and the long ones tell a phrase from its words.
var gramLengths = []int{1, 2, 3, 4, 6, 12}

// term is the hash of a label or an n-gram. It stands for four bits in one word of a filter.
type term uint64

// extend is a step of FNV-1a, by characters.
func extend(hash uint64, r rune) uint64 { return (hash ^ uint64(r)) * fnvPrime }

// finish mixes the bits, since FNV's low ones are weak.
func finish(hash uint64) term {
	hash = (hash ^ hash>>32) * 0x9e3779b97f4a7c15
	return term(hash ^ hash>>29)
}

func termOf(text string) term {
	hash := uint64(fnvOffset)
	for _, r := range text {
		hash = extend(hash, r)
	}
	return finish(hash)
}

func (l Label) term() term { return termOf(separator + string(l)) }

func (t term) mask() uint64 { return 1<<(t>>58) | 1<<(t>>52&63) | 1<<(t>>46&63) | 1<<(t>>40&63) }

// word is to be taken modulo a filter's length.
func (t term) word() int { return int(t & (1<<30 - 1)) }

func (t term) isIn(word []byte) bool {
	return len(word) == 8 && binary.LittleEndian.Uint64(word)&t.mask() == t.mask()
}

// termsIn returns the longest n-grams that any text which contains piece must have.
func termsIn(piece string) (terms []term) {
	const maxTerms = 48
	runes := []rune(piece)
	for _, length := range slices.Backward(gramLengths) {
		for start := 0; start+length <= len(runes); start += 1 + len(runes)/maxTerms {
			terms = append(terms, termOf(string(runes[start:start+length])))
		}
		if len(terms) > 0 {
			break
		}
	}
	return terms
}

// bloom is a Bloom filter whose length is a power of two.
type bloom []uint64

func newBloom(entries int64) bloom {
	return make(bloom, min(entries*maxBytesPerEntry, maxFilterBytes)/8)
}

func (b bloom) add(t term) { b[t.word()&(len(b)-1)] |= t.mask() }

func (b bloom) addGrams(field string) {
	runes := []rune(field)
	for start := range runes {
		hash, next := uint64(fnvOffset), start
		for _, length := range gramLengths {
			if start+length > len(runes) {
				break
			}
			for ; next < start+length; next++ {
				hash = extend(hash, runes[next])
			}
			b.add(finish(hash))
		}
	}
}

// shrink lays the filter's halves over each other for as long as it stays sparse, so that its size follows its content.
func (b bloom) shrink() bloom {
	for len(b) > wordsPerPage {
		half, set := len(b)/2, 0
		for i := range half {
			set += bits.OnesCount64(b[i] | b[half+i])
		}
		if float64(set) > maxDensity*64*float64(half) {
			break
		}
		for i := range half {
			b[i] |= b[half+i]
		}
		b = b[:half]
	}
	return b
}

func (b bloom) page(number int) (page []byte) {
	for _, word := range b[number*wordsPerPage:][:wordsPerPage] {
		page = binary.LittleEndian.AppendUint64(page, word)
	}
	return page
}
