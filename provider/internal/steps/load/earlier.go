package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/vocabulary"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file loads the revision that rollbackTo names, from Helm's record.

// earlierRevision gives that revision's objects and hooks as they were. Only the CRDs of crds/ are the program's chart's.
func (t templater) earlierRevision(ctx context.Context) (rendering, error) {
	number, history := t.In.RollbackTo, t.Observed.History
	switch {
	case !t.Cluster.Online() || t.Observed.Author() == observe.Nobody:
		return rendering{}, fmt.Errorf("rollbackTo is %d, and release %s has no revision yet; leave that input out", number, t.release)
	case !history.Has(number):
		return rendering{}, fmt.Errorf("rollbackTo is %d, and release %s has only the revisions %s", number, t.release, text.All(history))
	}
	revision, err := t.Cluster.Store.Revision(number)
	if err != nil {
		return rendering{}, err
	}
	if revision.Manifest == "" {
		return rendering{}, fmt.Errorf("rollbackTo is %d, and Helm's record of that revision has no objects, perhaps since they were too large for it", number)
	}
	earlier := rendering{revision: revision}
	earlier.result, err = t.complete(ctx, render.Output{Manifest: revision.Manifest, Hooks: revision.Hooks, Notes: revision.Notes})
	if err != nil {
		return earlier, err
	}
	earlier.warnings = earlier.result.Warnings
	t.hideSecretsOf(ctx, revision, earlier.result)
	earlier.sameAsHelm = t.Observed.Author() == observe.Helm && t.Observed.HelmRolledBackTo(number)
	return earlier, nil
}

// hideSecretsOf adds an earlier revision's secrets. If the record does not have them, they are the values that are secret
// today, as they were then, and what its Secrets hold.
func (t templater) hideSecretsOf(ctx context.Context, revision *record.Content, result *render.Result) {
	secrets, derived := t.earlierSecrets()
	if known, ok := secrets[revision.Number]; ok {
		t.Secrets.AddStrings(known.Strings()...)
		t.Secrets.Traces().AddStrings(derived[revision.Number].Traces.Strings()...)
		result.Hide(derived[revision.Number].Hidden)
	} else {
		for _, o := range result.Everything() {
			for _, value := range secrecy.SecretData(o.Body) {
				if o.Is(object.Secret) {
					t.Secrets.AddStrings(password.FindAllString(value, -1)...)
				}
			}
		}
	}
	if !derived[revision.Number].Traced {
		t.hideAllButShown(ctx, result)
	}
	for _, path := range vocabulary.LeafPaths(t.In.Values) {
		if t.Secrets.RevealedIn(object.Fields(t.In.Values).Get(path...)) {
			t.Secrets.Add(object.Fields(revision.Values).Get(path...))
		}
	}
}

// hideAllButShown is for a revision whose secrets were never traced. If the release has any, that revision shows only
// what the last render shows too.
func (t templater) hideAllButShown(ctx context.Context, result *render.Result) {
	last := cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm, &record.Render{})
	if len(t.In.SecretValues) == 0 && last.Hidden == nil {
		return
	}
	shown, err := t.chart.Finish(ctx, last.Output, t.finishing(render.OfflineScope))
	if err != nil {
		shown = &render.Result{}
	}
	result.Hide(last.Hidden)
	result.NotesAreHidden = result.NotesAreHidden || result.Output.Notes != last.Output.Notes
	for _, d := range result.Differences(shown) {
		if !d.IsSecretData() {
			d.Object.Hide(d.Path)
		}
	}
}

var password = regexp.MustCompile(`[\w+/-]{8,}`)

// earlierSecrets has those of each revision that Helm's record still has.
func (t templater) earlierSecrets() (secrets map[int]record.Secrets, derived map[int]record.Derived) {
	last := cmp.Or(t.Observed.Stored, t.Observed.BeforeHelm)
	if last == nil {
		return nil, nil
	}
	return stillStored(t.Observed, last.Secrets, last.EarlierSecrets), stillStored(t.Observed, last.Derived, last.EarlierDerived)
}

func stillStored[T any](o *observe.Observed, last T, earlier map[int]T) map[int]T {
	all := map[int]T{o.Record.Revision: last}
	maps.Copy(all, earlier)
	maps.DeleteFunc(all, func(number int, _ T) bool { return !o.History.Has(number) })
	return all
}
