package generated

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// clearDoubts asks the templates whether the lists that have changed have anything to do with a loop over numbers. They have not, if it
// makes as many draws when their lengths are 0, and when they are one more. A render that fails clears nothing.
func (p *Probe) clearDoubts(ctx context.Context, old []*oldPlace) {
	replay := p.replay
	if replay.Miscounted = p.doubts(old); len(replay.Miscounted) == 0 {
		return
	}
	var others []map[string]int
	for _, replay.Overcounts = range []bool{false, true} {
		other, err := p.render(ctx, replay)
		if err != nil {
			return
		}
		others = append(others, countBySites(other.Output.Trace))
	}
	ours := countBySites(p.Result.Output.Trace)
	for _, key := range p.keys {
		for _, at := range key.places {
			sites := fmt.Sprint(at.Sites)
			if len(at.Counted) > 0 && !slices.ContainsFunc(others, func(other map[string]int) bool { return other[sites] != ours[sites] }) {
				at.Uncount(replay.Miscounted)
			}
		}
	}
}

// countBySites says how many draws each chain of actions has made.
func countBySites(trace draw.Trace) map[string]int {
	counts := map[string]int{}
	for _, call := range trace.Calls {
		counts[fmt.Sprint(call.Sites)]++
	}
	return counts
}

// doubts has the len actions that keep one of today's places from being the old one of its call or its slot.
func (p *Probe) doubts(old []*oldPlace) map[string]bool {
	sites := map[string]bool{}
	old = slices.DeleteFunc(slices.Clone(old), func(at *oldPlace) bool { return len(at.Counted) == 0 })
	for _, key := range p.keys {
		for _, at := range key.places {
			for _, earlier := range old {
				if earlier.ID == at.ID || earlier.key.Key == key.Key && earlier.Slot == at.Slot && earlier.Role == at.Role {
					for _, site := range at.Doubts(earlier.Call) {
						sites[site] = true
					}
				}
			}
		}
	}
	return sites
}
