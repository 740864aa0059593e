package generated

import (
	"context"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
)

// clearDoubts asks the templates whether the lists that have changed have anything to do with a loop over numbers. They have not, if it
// makes as many draws when their lengths are 0. A render that fails clears nothing.
func (k *replayer) clearDoubts(ctx context.Context, old []*oldPlace) {
	old = slices.DeleteFunc(slices.Clone(old), func(at *oldPlace) bool { return len(at.Counted) == 0 })
	replay := k.replay
	replay.Uncounted = map[string]bool{}
	for _, key := range k.keys {
		for _, at := range key.places {
			for _, earlier := range old {
				if earlier.ID == at.ID || earlier.key.Key == key.Key && earlier.Slot == at.Slot && earlier.Role == at.Role {
					for _, site := range at.Doubts(earlier.Call) {
						replay.Uncounted[site] = true
					}
				}
			}
		}
	}
	if len(replay.Uncounted) == 0 {
		return
	}
	other, err := k.render(ctx, replay)
	if err != nil {
		return
	}
	for _, key := range k.keys {
		for _, at := range key.places {
			isAlike := func(call draw.Call) bool { return slices.Equal(call.Sites, at.Sites) }
			if len(at.Counted) > 0 && len(other.Output.Trace.Where(isAlike)) == len(k.Result.Output.Trace.Where(isAlike)) {
				at.Uncount(replay.Uncounted)
			}
		}
	}
}
