package timers

import (
	"cmp"
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

type timer struct {
	subject  string
	due      timestamp.Due
	lifetime Lifetime
	index    int
}

// timerHeap implements heap.Interface, earliest first.
type timerHeap []*timer

func (h timerHeap) Len() int           { return len(h) }
func (h timerHeap) Less(i, j int) bool { return h[i].due < h[j].due }

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(item any) {
	t := item.(*timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return last
}

// dueBy returns up to limit timers that are due, earliest first, and leaves them in the heap.
func (h timerHeap) dueBy(now timestamp.Due, limit int) (due []*timer) {
	for visit := []int{0}; len(visit) > 0 && len(due) < limit; visit = visit[1:] {
		if i := visit[0]; i < len(h) && h[i].due <= now {
			due, visit = append(due, h[i]), append(visit, 2*i+1, 2*i+2)
		}
	}
	slices.SortFunc(due, func(a, b *timer) int { return cmp.Compare(a.due, b.due) })
	return due
}
