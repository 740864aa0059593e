package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// checkNoCopyIsEdited looks for a key that has had one of the source's passwords, and has lost it in the cluster.
func checkNoCopyIsEdited(use inUse, source generated.Key, edited []generated.Key, today generated.Texts, written []generated.Texts) error {
	if wasGenerated, _ := use.Memory.Has(source); !wasGenerated || len(edited) == 0 {
		return nil
	}
	last, now := written[0][source.Secret][source.Name], today[source.Secret][source.Name]
	passwords := secrecy.Long(minPassword, append(use.Memory.PasswordsIn(source, last), last)...)
	for _, key := range edited {
		live, wanted := use.Live(key.Secret, false)[key.Name], today[key.Secret][key.Name]
		hasLost := func(password string) bool {
			return !slices.ContainsFunc(written, func(texts generated.Texts) bool {
				had := texts[key.Secret][key.Name]
				return had == live || !secrecy.Occurs(password, had) || had != password && secrecy.Occurs(password, live)
			})
		}
		// The source may have been given the same.
		if key == source || now != last && (strings.Contains(now, live) || secrecy.Occurs(now, live)) || !slices.ContainsFunc(passwords, hasLost) {
			continue
		}
		// The chart would overwrite the edit with what it looks up; or it looks up both keys, which would then disagree.
		isInWanted := func(password string) bool { return secrecy.Occurs(password, wanted) }
		if wanted != live && slices.ContainsFunc(append(slices.Clip(passwords), now), isInWanted) || now == last && use.Memory.ShowOneDraw(source, key) {
			return fmt.Errorf("%s has been given another password, and the chart keeps the one that it looks up in %s. "+
				"Give both the one that is to count. For a new one, %s", key, source, source.ByRotating())
		}
	}
	return nil
}
