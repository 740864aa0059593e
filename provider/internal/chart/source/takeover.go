package source

import (
	"cmp"
	"context"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// This file renders the first revision of a release whose objects exist already.

// adopt renders the revision that takes over Helm's release. If the chart gives what Helm last gave, nothing is
// upgraded and no hook runs.
func (t templater) adopt(ctx context.Context) (rendering, error) {
	theirs, latest := t.Observed.Helms, t.Observed.History.Latest()
	if latest.Status == record.Deployed {
		// The render that Helm made may no longer succeed, in which case this is an upgrade like any other. Helm's
		// manifest has the generated values, unless something has changed them in the cluster since.
		same, err := t.renderPinned(ctx, t.request(latest.Number, latest.Number > 1))
		if err == nil && (same.result.SameObjects(theirs.Manifest, t.release.Namespace) || same.pinned().SameObjects(theirs.Manifest, t.release.Namespace)) {
			same.sameAsHelm = true
			return same, nil
		}
	}
	revision, install := t.Observed.Next()
	return t.renderPinned(ctx, t.request(revision, !install))
}

func (t templater) renderPinned(ctx context.Context, request render.Request) (rendering, error) {
	fresh, err := t.render(ctx, request)
	if err == nil {
		fresh.pins, err = t.generated(ctx, fresh.result, request)
	}
	return fresh, err
}

// helmsRevision gives the objects of Helm's revision. A first adoption leaves alone those that are not rendered now.
func (t templater) helmsRevision(rendered map[object.ID]*object.Object) *inventory.HelmRevision {
	objects, _ := render.Parse(t.Observed.Helms.Manifest, "")
	revision := &inventory.HelmRevision{Applied: t.Observed.History.Latest().Status == record.Deployed}
	for _, o := range objects {
		t.place(o)
		if rendered[o.ID] == nil && t.Observed.Record == nil {
			revision.Unclaimed = append(revision.Unclaimed, o.ID)
		}
	}
	revision.Objects = object.Index(objects)
	return revision
}

func (t templater) helmsHooks() []render.Hook {
	parsed, _ := render.ParseHooks(t.Observed.Helms.Hooks)
	for _, hook := range parsed {
		t.place(hook.Object)
	}
	return parsed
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

// generated renders a second time, to find what is generated, and pins that at its live value. That render is made
// a second later and without lookup: a checksum of a Secret that lookup now finds differs from the one that was made
// before the Secret existed.
func (t templater) generated(ctx context.Context, first *render.Result, request render.Request) ([]render.Pin, error) {
	awaitNextSecond()
	asInstall := request
	asInstall.Upgrade = false
	var second rendering
	output, err := t.template(ctx, request)
	if err != nil {
		output, err = t.template(ctx, asInstall)
	}
	if err == nil {
		second.result, _, err = t.complete(ctx, output)
	}
	if err != nil {
		if second, err = t.render(ctx, request); err != nil {
			return nil, err
		}
	}
	return first.Generated(second.result, func(o *object.Object) (object.Fields, error) {
		return t.Cluster.Client.Get(ctx, o.ID, o.Body.GVK().Version)
	})
}
