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
	lookedUp := t.ownLookups(result)
	if len(lookedUp) == 0 {
		return nil
	}
	var problems []error
	today, written := generated.TextsOf(result.Objects), []generated.Texts{use.Last}
	// After an update that has failed, a Secret may be as either render had it.
	if !use.LastFinished && t.Observed.Earlier != nil {
		written = append(written, generated.TextsOf(cmp.Or(t.finishStored(ctx, t.Observed.Earlier), &render.Result{}).Objects))
	}
	edited := editedKeys(use, today)
	for _, id := range object.SortedIDs(lookedUp) {
		for _, name := range slices.Sorted(maps.Keys(lookedUp[id])) {
			source, password := generated.Key{Secret: id, Name: name}, lookedUp[id][name]
			problems = append(problems, checkNotLeftOver(use, source, password), checkNoCopyIsEdited(use, source, edited, today, written))
		}
	}
	return errors.Join(append(problems, use.unread())...)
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

// editedKeys lists those of today's that have another text in the cluster than in the last render.
func editedKeys(use inUse, today generated.Texts) (keys []generated.Key) {
	for id, data := range today {
		for name, live := range use.Live(id, false) {
			if data[name] != "" && live != "" && live != use.Last[id][name] {
				keys = append(keys, generated.Key{Secret: id, Name: name})
			}
		}
	}
	slices.SortFunc(keys, generated.Key.Compare)
	return keys
}

// checkNoCopyIsEdited looks for a key that has had the source's password, and has none of the source's in the cluster.
func checkNoCopyIsEdited(use inUse, source generated.Key, edited []generated.Key, today generated.Texts, written []generated.Texts) error {
	hasPasswordOf := func(texts generated.Texts, text string) bool {
		password := texts[source.Secret][source.Name]
		return len(password) >= minPassword && secrecy.Occurs(password, text)
	}
	if wasGenerated, _ := use.Memory.Has(source); !wasGenerated {
		return nil
	}
	for _, key := range edited {
		live := use.Live(key.Secret, false)[key.Name]
		hasLostIt := key != source && !hasPasswordOf(today, live) && !slices.ContainsFunc(written, func(texts generated.Texts) bool {
			return !hasPasswordOf(texts, texts[key.Secret][key.Name]) || hasPasswordOf(texts, live)
		})
		// The chart would put the password back; or it looks up both keys, which would then disagree.
		if hasLostIt && (hasPasswordOf(today, today[key.Secret][key.Name]) || use.Memory.ShowOneDraw(source, key)) {
			return fmt.Errorf("%s has been given another password, and the chart keeps the one that it looks up in %s. "+
				"Give both the one that is to count. For a new one, %s", key, source, source.ByRotating())
		}
	}
	return nil
}
