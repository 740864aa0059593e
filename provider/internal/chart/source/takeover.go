package source

import (
	"cmp"
	"context"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file renders the first revision of a release whose objects exist already.

// adopt renders the revision that takes over Helm's release. If the chart gives what Helm last gave, nothing is
// upgraded and no hook runs.
func (t templater) adopt(ctx context.Context) (rendering, error) {
	theirs, latest := t.Observed.Helms, t.Observed.History.Latest()
	if latest.Status == helmrelease.StatusDeployed {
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

// helmsObjects gives the objects of Helm's revision, and those of them that are not rendered now.
func (t templater) helmsObjects(rendered map[object.ID]*object.Object) (all map[object.ID]*object.Object, abandoned []object.ID) {
	objects, _ := render.Parse(t.Observed.Helms.Manifest, "")
	for _, o := range objects {
		if t.place(o); rendered[o.ID] == nil {
			abandoned = append(abandoned, o.ID)
		}
	}
	// A revision that failed may not have been applied.
	if t.Observed.History.Latest().Status != helmrelease.StatusDeployed {
		return nil, abandoned
	}
	return object.Index(objects), abandoned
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
	if namespaced, err := t.Observed.Client.Namespaced(o.Body.GVK()); namespaced || err != nil {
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
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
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
		return t.Observed.Client.Get(ctx, o.ID, o.Body.GVK().Version)
	})
}
