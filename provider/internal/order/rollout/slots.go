package rollout

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
)

// Slots limit how many running workloads are disturbed at once. Several rollouts may share them.
type Slots struct {
	limit int
	// yielding slots admit one more workload when all holders have stalled; others are a hard limit.
	yielding bool

	mu      sync.Mutex
	holders map[*slot]bool
	freed   chan struct{}
}

type slot struct {
	holder   string
	moved    time.Time
	troubled bool
	// users counts the workloads on it that are not ready. Only their rollout reads it.
	users int
}

// HardLimit makes slots that never admit more than limit workloads.
func HardLimit(limit int) *Slots {
	return &Slots{limit: limit, holders: map[*slot]bool{}, freed: make(chan struct{})}
}

// OneAtATime makes a single slot that yields, so that workloads which need each other cannot deadlock on it.
func OneAtATime() *Slots {
	slots := HardLimit(1)
	slots.yielding = true
	return slots
}

// take returns a slot, or else nil and a channel that is closed when one is given back. A warning comes with a
// slot beyond the limit.
func (s *Slots) take(holder string, patience time.Duration) (taken *slot, warning string, freed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.holders) >= s.limit {
		var stalled []string
		for held := range s.holders {
			// A holder whose pods are in an error is about to fail, and the next would likely share its fate.
			if !s.yielding || held.troubled || time.Since(held.moved) < patience {
				return nil, "", s.freed
			}
			stalled = append(stalled, held.holder)
		}
		slices.Sort(stalled)
		warning = fmt.Sprintf("no progress for %s from %s; rolling %s as well, in case it is needed", patience, text.List(stalled), holder)
	}
	taken = &slot{holder: holder, moved: time.Now()}
	s.holders[taken] = true
	return taken, warning, nil
}

func (s *Slots) progress(held *slot, troubled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held.moved, held.troubled = time.Now(), troubled
}

func (s *Slots) giveBack(held *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.holders, held)
	close(s.freed)
	s.freed = make(chan struct{})
}
