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

// hasOtherNeighbour is for a loop that makes a Secret for each number. A key that differs from one number to the next, such as a user's
// name, may say whose the password is, however the templates have come by it. So none of those may have changed.
func (p *pairing) hasOtherNeighbour(c pair) bool {
	if !c.InList || c.Kind() != draw.Random {
		return false
	}
	for name, text := range p.rendered[c.key.Secret] {
		last := p.Last[c.old.key.Secret][name]
		if last == "" || last == text || p.isGenerated[Key{c.key.Secret, name}] {
			continue
		}
		differsToday := func(other newPlace) bool {
			theirs := p.rendered[other.key.Secret][name]
			return slices.Equal(other.Sites, c.Sites) && theirs != "" && theirs != text
		}
		differed := func(other *oldPlace) bool {
			theirs := p.Last[other.key.Secret][name]
			return slices.Equal(other.Sites, c.old.Sites) && theirs != "" && theirs != last
		}
		if slices.ContainsFunc(p.today, differsToday) || slices.ContainsFunc(p.old, differed) {
			return true
		}
	}
	return false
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
