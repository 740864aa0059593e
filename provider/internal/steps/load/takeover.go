package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// This file renders a revision whose objects may exist already, although no stored render has them.

// adopt renders the revision that takes over Helm's release. If the chart gives what Helm last gave, nothing is
// upgraded and no hook runs.
func (t templater) adopt(ctx context.Context) (rendering, error) {
	theirs, latest := t.Observed.Helms, t.Observed.History.Latest()
	if latest.Status == record.Deployed {
		// The render that Helm made may no longer succeed, in which case this is an upgrade like any other. Helm's
		// manifest has the generated values, unless something has changed them in the cluster since.
		same, err := t.generate(ctx, t.environment(latest.Number, latest.Number > 1), forTakeOver)
		if err == nil && !same.final().SameObjects(theirs.Manifest, t.release.Namespace) {
			same, err = same.withUnrecoverable(ctx)
		}
		if err == nil && same.final().SameObjects(theirs.Manifest, t.release.Namespace) {
			same.sameAsHelm = true
			return same, nil
		}
	}
	revision, install := t.Observed.Next()
	return t.generate(ctx, t.environment(revision, !install), forUpgrade)
}

// afresh renders a new revision.
func (t templater) afresh(ctx context.Context, fingerprint string) (rendering, error) {
	revision, install := t.Observed.Next()
	request, o := t.environment(revision, !install), t.Observed
	if o.Author() == observe.Chartwave && (o.Stored != nil || o.Record.Fingerprint != fingerprint) {
		return t.generate(ctx, request, forUpgrade)
	}
	// Nothing has changed but that the stored render is gone; or it is an install, which may find objects in place:
	// those of Chart v4, and those that an earlier release retained.
	fresh, err := t.generate(ctx, request, forTakeOver)
	if err != nil {
		return fresh, err
	}
	// The cluster is about to be looked at in any case, and what fails here is reported then.
	there := t.Cluster.Look(ctx, object.IDs(fresh.result.Objects))
	if slices.ContainsFunc(fresh.result.Objects, func(wanted *object.Object) bool {
		live := there.Get(wanted.ID)
		return live != nil && !wanted.Is(object.CRD) && (o.Stack.Find(wanted.ID, live) != nil || live.Owner() == t.release || t.wasOurs(wanted.ID, live))
	}) {
		return fresh.withUnrecoverable(ctx)
	}
	return fresh, nil
}

// wasOurs reports whether the release had an object under its former name.
func (t templater) wasOurs(id object.ID, live object.Fields) bool {
	e := t.Observed.Inventory.Entries[id]
	return e != nil && e.Owns(live, t.release)
}

// helmsRevision gives the objects of Helm's revision. A first adoption leaves alone those that are not rendered now.
func (t templater) helmsRevision(rendered map[object.ID]*object.Object) *inventory.HelmRevision {
	objects, _ := t.helmsObjects(t.Observed.Helms) // Helm has parsed them
	revision := &inventory.HelmRevision{Applied: t.Observed.History.Latest().Status == record.Deployed}
	for _, o := range objects {
		if rendered[o.ID] == nil && t.Observed.Record == nil {
			revision.Unclaimed = append(revision.Unclaimed, o.ID)
		}
	}
	revision.Objects = object.Index(objects)
	return revision
}

func (t templater) helmsObjects(revision *record.Content) ([]*object.Object, error) {
	objects, err := render.Parse(revision.Manifest, "")
	for _, o := range objects {
		t.place(o)
	}
	return objects, err
}

func (t templater) helmsHooks(stored render.StoredHooks) ([]render.Hook, error) {
	parsed, err := render.ParseHooks(stored)
	for _, hook := range parsed {
		t.place(hook.Object)
	}
	return parsed, err
}

// place gives an object of Helm's record the namespace that it has in the cluster.
func (t templater) place(o *object.Object) {
	if namespaced, err := t.Cluster.Client.Namespaced(o.Body.GVK()); namespaced || err != nil {
		o.Namespace = cmp.Or(o.Namespace, t.release.Namespace)
		o.Body.Set(o.Namespace, "metadata", "namespace")
	} else {
		o.Namespace = ""
		delete(o.Body.Map("metadata"), "namespace")
	}
}

// withUnrecoverable keeps the fields that no Secret tells how to generate again: a time, a random annotation, or a checksum that
// Helm made of other draws than the Secret has. That serves a take-over which changes nothing. If a ConfigMap or a Secret
// changes, then so must the checksums, and pods restart as they would with Helm.
func (r rendering) withUnrecoverable(ctx context.Context) (rendering, error) {
	t, bodies := r.by, map[*object.Object]object.Fields{}
	var inConfiguration, elsewhere []render.AsFound
	moving, checksums := r.unrecoverable(ctx)
	for _, d := range slices.Concat(moving, checksums) {
		if _, read := bodies[d.Object]; !read {
			live, err := t.found(ctx, d.Object.ID, d.Object.Body.GVK().Version)
			bodies[d.Object] = live
			if err != nil {
				return r, err
			}
		}
		if field, ok := asFound(d, bodies[d.Object]); ok && isConfiguration(d) {
			inConfiguration = append(inConfiguration, field)
		} else if ok {
			if !slices.ContainsFunc(moving, func(m render.Difference) bool { return m.Object == d.Object && slices.Equal(m.Path, d.Path) }) {
				field.InPlaceOf, _ = d.Ours.(string)
			}
			elsewhere = append(elsewhere, field)
		}
	}
	r.asFound = slices.Concat(inConfiguration, r.asFound)
	if elsewhere == nil {
		return r, nil
	}
	for _, o := range r.final().Objects {
		if o.Is(object.ConfigMap, object.Secret) {
			live, err := t.found(ctx, o.ID, "v1")
			if err != nil || live != nil && !hasData(live, o) {
				return r, err
			}
		}
	}
	r.asFound = append(r.asFound, elsewhere...)
	return r, nil
}

// unrecoverable lists the fields that may be such: those that are new in each render, and those that depend on kept draws or
// on what lookup finds now, and did not when Helm rendered them.
func (r rendering) unrecoverable(ctx context.Context) (moving, checksums []render.Difference) {
	t, request := r.by, r.request
	// settle reports the error.
	moving, _ = r.differingWith(ctx, func(call draw.Call) bool { return !r.outcome.Keeps(call) })
	t.view, request.Replay = hiding(generated.TextsOf(r.result.Written())), request.Replay.Varying(r.result.Output.Trace.Calls)
	if len(t.lookups.secrets)+len(request.Replay.Varied) > 0 {
		other, err := t.render(ctx, request)
		request.Upgrade = false
		if err != nil {
			other, _ = t.render(ctx, request)
		}
		checksums = slices.DeleteFunc(r.result.Differences(other), isConfiguration)
	}
	isNoField := func(d render.Difference) bool { return d.Reshaped || !slices.Contains(r.result.Objects, d.Object) }
	return slices.DeleteFunc(moving, isNoField), slices.DeleteFunc(checksums, isNoField)
}

func isConfiguration(d render.Difference) bool {
	return d.Object.Is(object.ConfigMap, object.Secret) && len(d.Path) > 0 && d.Path[0] != "metadata"
}

// asFound gives a field's live value, if the chart could have given that.
func asFound(d render.Difference, live object.Fields) (field render.AsFound, ok bool) {
	field = render.AsFound{Object: d.Object.ID, Path: d.Path, Value: d.Path.In(live)}
	ours, theirs, found := fmt.Sprint(d.Ours), fmt.Sprint(d.Theirs), fmt.Sprint(field.Value)
	if d.IsSecretData() {
		found = live.SecretData()[d.Path[1]]
		if d.Path[0] == "data" {
			ours, theirs = secrecy.Decoded(ours), secrecy.Decoded(theirs)
		} else if found != "" {
			field.Value = found
		}
	}
	return field, field.Value != nil && found != ours && generated.DiffersOnlyAs(found, ours, theirs)
}

// hasData reports whether a live ConfigMap or Secret has all the entries of the wanted one.
func hasData(live object.Fields, wanted *object.Object) bool {
	have, want := live.StringMap("data"), wanted.Body.StringMap("data")
	if wanted.Is(object.Secret) {
		have, want = live.SecretData(), wanted.Body.SecretData()
	}
	for key, value := range want {
		if have[key] != value {
			return false
		}
	}
	return true
}
