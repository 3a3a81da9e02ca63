package history

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// position is a place in history, which runs by settling time and then id, both descending.
type position struct {
	resolved timestamp.Millis
	id       string
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.resolved, other.resolved), strings.Compare(p.id, other.id))
}

// including returns the bound that leaves out all above p. A space sorts before every character of an id.
func (p position) including() position { return position{p.resolved, p.id + " "} }

func (p position) token() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", p.resolved, p.id))
}

func parsePosition(token string) (p position, err error) {
	text, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		_, err = fmt.Sscanf(string(text), "%d %s", &p.resolved, &p.id)
	}
	if err != nil || p.token() != token {
		return p, fault.ErrPageToken
	}
	return p, nil
}

func newestFirst(a, b position) int { return b.compare(a) }

// positions returns the first limit positions of some set below a bound, newest first.
type positions func(before position, limit int) ([]position, error)

func union(sets []positions) positions {
	return func(before position, limit int) (merged []position, _ error) {
		for _, set := range sets {
			some, err := set(before, limit)
			if err != nil {
				return nil, err
			}
			merged = append(merged, some...)
		}
		slices.SortFunc(merged, newestFirst)
		merged = slices.Compact(merged)
		return merged[:min(len(merged), limit)], nil
	}
}

// intersection reads both sets step positions at a time, and skips in each what the other lacks.
// So its work follows the smaller set.
func intersection(a, b positions, step int) positions {
	return func(before position, limit int) (common []position, _ error) {
		for len(common) < limit {
			inA, err := a(before, step)
			if err != nil || len(inA) == 0 {
				return common, err
			}
			inB, err := b(inA[0].including(), step)
			if err != nil || len(inB) == 0 {
				return common, err
			}
			for _, p := range inA {
				if _, found := slices.BinarySearchFunc(inB, p, newestFirst); found {
					common = append(common, p)
				}
			}
			readTo := slices.MaxFunc([]position{inA[len(inA)-1], inB[len(inB)-1]}, position.compare)
			before = slices.MinFunc([]position{readTo, inB[0].including()}, position.compare)
		}
		return common[:limit], nil
	}
}
