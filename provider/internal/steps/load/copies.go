package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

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

// checkNotLeftOver is for a key that comes back to a Secret which has stayed, while its password has gone on in another.
func checkNotLeftOver(use inUse, source generated.Key, password string) error {
	_, isBare := use.Memory.Has(source)
	for _, later := range use.Memory.MovedTo(source, use.Last) {
		isComparable := later.Name == source.Name || isBare && use.Memory.ShowOneDraw(source, later)
		if text := use.Live(later.Secret, false)[later.Name]; isComparable && text != "" && !secrecy.Occurs(password, text) {
			return fmt.Errorf("the chart would take an earlier password from %s, which is left over, and the one in use is in %s. "+
				"Delete the first of those Secrets, or give both the password that is to count", source, later)
		}
	}
	return nil
}

// checkNoCopyIsEdited looks for a key that has had the source's password, and has none of the source's in the cluster.
func checkNoCopyIsEdited(use inUse, source generated.Key, today generated.Texts, written []generated.Texts) error {
	if wasGenerated, _ := use.Memory.Has(source); !wasGenerated || len(today[source.Secret][source.Name]) < minPassword {
		return nil
	}
	passwordIn := func(texts generated.Texts) *secrecy.Set {
		var password secrecy.Set
		password.AddStrings(secrecy.Long(minPassword, texts[source.Secret][source.Name])...)
		return &password
	}
	copies := sets.New[generated.Key]()
	for id, data := range today {
		for name := range data {
			copies.Insert(generated.Key{Secret: id, Name: name})
		}
	}
	copies.Delete(source)
	for _, texts := range written {
		password := passwordIn(texts)
		maps.DeleteFunc(copies, func(key generated.Key, _ sets.Empty) bool {
			return !password.Reveals(texts[key.Secret][key.Name]) || password.Reveals(use.Live(key.Secret, false)[key.Name])
		})
	}
	password := passwordIn(today)
	for _, key := range slices.SortedFunc(maps.Keys(copies), generated.Key.Compare) {
		// The chart would put the password back; or it looks up both keys, which would then disagree.
		isStillACopy := password.Reveals(today[key.Secret][key.Name]) || use.Memory.ShowOneDraw(source, key)
		if live := use.Live(key.Secret, false)[key.Name]; isStillACopy && live != "" && !password.Reveals(live) {
			return fmt.Errorf("%s has been given another password, and the chart keeps the one that it looks up in %s. "+
				"Give both the one that is to count. For a new one, %s", key, source, source.ByRotating())
		}
	}
	return nil
}
