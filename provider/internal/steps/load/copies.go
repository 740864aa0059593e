package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A chart that looks a password up takes it from one key, whatever the others have. This file refuses a render in which that would undo a later value.

func (t templater) checkLookedUpCopies(ctx context.Context, use inUse, result *render.Result) error {
	var problems []error
	lookedUp, today, written := t.ownLookups(result), generated.TextsOf(result.Objects), []generated.Texts{use.Last}
	// After an update that has failed, a Secret may be as either render had it.
	if len(lookedUp) > 0 && !use.LastFinished && t.Observed.Earlier != nil {
		written = append(written, generated.TextsOf(cmp.Or(t.finishStored(ctx, t.Observed.Earlier), &render.Result{}).Objects))
	}
	for _, id := range object.SortedIDs(lookedUp) {
		for _, name := range slices.Sorted(maps.Keys(lookedUp[id])) {
			source, password := generated.Key{Secret: id, Name: name}, lookedUp[id][name]
			problems = append(problems, checkNotLeftOver(use, source, password), checkNoCopyIsEdited(use, source, today, written))
		}
	}
	return errors.Join(problems...)
}

// checkNotLeftOver is for a key that comes back under an earlier name, where its Secret has stayed.
func checkNotLeftOver(use inUse, source generated.Key, password string) error {
	for _, later := range use.Memory.MovedTo(source, use.Last) {
		if text := use.Live(later.Secret, false)[later.Name]; later.Name == source.Name && text != "" && text != password {
			return fmt.Errorf("the chart would take an earlier password from %s, which is left over, and the one in use is in %s. "+
				"Delete the first of those Secrets, or give both the password that is to count", source, later)
		}
	}
	return nil
}

// checkNoCopyIsEdited looks for a key that has had the source's password, is to have it, and has none of the source's in the cluster.
func checkNoCopyIsEdited(use inUse, source generated.Key, today generated.Texts, written []generated.Texts) error {
	if wasGenerated, _ := use.Memory.Has(source); !wasGenerated {
		return nil
	}
	renders := append(slices.Clip(written), today)
	passwords := make([]secrecy.Set, len(renders))
	for i, texts := range renders {
		passwords[i].AddStrings(secrecy.Long(minPassword, texts[source.Secret][source.Name])...)
	}
	for _, id := range object.SortedIDs(today) {
		for _, name := range slices.Sorted(maps.Keys(today[id])) {
			isEdited := true
			for i, texts := range renders {
				isEdited = isEdited && passwords[i].Reveals(texts[id][name]) && isOtherThan(use.Live(id, false)[name], &passwords[i])
			}
			if isEdited {
				return fmt.Errorf("%s has been given another password, and the chart would put back the one that it looks up in %s. "+
					"Give both the one that is to count. For a new one, %s", generated.Key{Secret: id, Name: name}, source, source.ByRotating())
			}
		}
	}
	return nil
}

func isOtherThan(text string, password *secrecy.Set) bool {
	return text != "" && !password.Reveals(text)
}
