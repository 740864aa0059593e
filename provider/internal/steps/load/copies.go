package load

import (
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

func (t templater) checkLookedUpCopies(use inUse, result *render.Result) error {
	var problems []error
	lookedUp := t.ownLookups(result)
	for _, id := range object.SortedIDs(lookedUp) {
		for _, name := range slices.Sorted(maps.Keys(lookedUp[id])) {
			source, password := generated.Key{Secret: id, Name: name}, lookedUp[id][name]
			problems = append(problems, checkNotLeftOver(use, source, password), checkNoCopyIsEdited(use, source, password, result))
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

// checkNoCopyIsEdited goes by the last render, so that must have been written.
func checkNoCopyIsEdited(use inUse, source generated.Key, password string, result *render.Result) error {
	if wasGenerated, _ := use.Memory.Has(source); !wasGenerated || !use.LastFinished || len(password) < minPassword {
		return nil
	}
	today := generated.TextsOf(result.Objects)
	for _, id := range object.SortedIDs(today) {
		for _, name := range slices.Sorted(maps.Keys(today[id])) {
			if !strings.Contains(today[id][name], password) || !strings.Contains(use.Last[id][name], password) {
				continue
			}
			if live := use.Live(id, false)[name]; live != "" && !secrecy.Occurs(password, live) {
				return fmt.Errorf("%s has been given another password, and the chart would put back the one that it looks up in %s. "+
					"Give both the one that is to count. For a new one, %s", generated.Key{Secret: id, Name: name}, source, source.ByRotating())
			}
		}
	}
	return nil
}
