package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// This file renders the first revision of a release whose objects exist already: Helm's, Chart v4's, or those
// that an earlier release retained.

// helmOwnsRelease reports whether Helm has written a revision that chartwave did not.
func (c *construction) helmOwnsRelease() bool {
	latest := c.history.Latest()
	return latest.Number > 0 && latest.Status != helmrelease.StatusUninstalled && (c.book == nil || latest.Number > c.book.Revision)
}

func (c *construction) checkAdoption(ctx context.Context) error {
	latest := c.history.Latest()
	if !c.in.Adopt && !c.in.isUnknown("adopt") {
		return fmt.Errorf("Helm manages a release %s (revision %d). Set `adopt: true` to take it over as it runs, "+
			"or give this chart another name or namespace", c.owner, latest.Number)
	}
	if latest.Status.IsPending() || latest.Status == helmrelease.StatusUninstalling {
		return fmt.Errorf("Helm's release %s is %s; let that finish, or run `helm rollback`, before adopting it", c.owner, latest.Status)
	}
	if err := c.takeInventory(ctx); err != nil {
		return err
	}
	for _, e := range c.inventory.helmReleases {
		if e.owner != c.owner {
			continue
		}
		// One that the program still declares with another provider is a namesake in another cluster.
		declared, err := c.monitor.ask(ctx, "getResource", "urn", string(e.urn))
		if err != nil || c.kube.ref == "" || descend(declared, "provider").GetStringValue() == c.kube.ref {
			return fmt.Errorf("release %s is still in this stack's state as a helm.v3.Release, whose deletion would uninstall it. "+
				"Drop that first: pulumi state delete %s", c.owner, text.ShellQuote(string(e.urn)))
		}
	}
	return nil
}

// adopt takes over Helm's release. If the chart gives what Helm last gave, nothing is upgraded and no hook runs.
func (c *construction) adopt(ctx context.Context) (err error) {
	if err := c.checkAdoption(ctx); err != nil {
		return err
	}
	r, latest := &c.revision, c.history.Latest()
	r.fresh, r.number, r.install = true, latest.Number+1, c.history.Deployed().Number == 0
	if r.adopted, err = c.store.Revision(latest.Number); err != nil {
		return err
	}
	if latest.Status == helmrelease.StatusDeployed {
		// The render that Helm made may no longer succeed, in which case this is an upgrade like any other.
		if c.renderPinned(ctx, c.request(latest.Number, latest.Number > 1)) == nil {
			r.quiet = c.sameAsHelm(r.adopted)
		}
	}
	if !r.quiet {
		if err := c.renderPinned(ctx, c.request(r.number, !r.install)); err != nil {
			return err
		}
	}
	c.warnOfAbandoned(r.adopted)
	return c.settleOutcome()
}

func (c *construction) renderPinned(ctx context.Context, request render.Request) (err error) {
	if c.result, err = c.render(ctx, c.configured, request); err != nil {
		return err
	}
	return c.pinGenerated(ctx, request)
}

// sameAsHelm compares before pinning and after: Helm's manifest has the generated values, unless something has
// changed them in the cluster since.
func (c *construction) sameAsHelm(theirs *helmrelease.Release) bool {
	if c.result.SameObjects(theirs.Manifest, c.owner.Namespace) {
		return true
	}
	c.result.Pin(c.revision.stored.Pins)
	return c.result.SameObjects(theirs.Manifest, c.owner.Namespace)
}

func (c *construction) warnOfAbandoned(theirs *helmrelease.Release) {
	objects, _ := render.Parse(theirs.Manifest, "")
	kept := map[object.ID]bool{}
	for _, o := range c.result.Objects {
		kept[object.Named(o.GroupKind(), "", o.Name)] = true
	}
	objects = slices.DeleteFunc(objects, func(o *object.Object) bool { return kept[object.Named(o.GroupKind(), "", o.Name)] })
	if len(objects) > 0 {
		c.log.Warn("Helm's release has objects that this chart does not render; they stay in the cluster, unmanaged: " + text.List(objects))
	}
}

// inherit looks at what an install finds in place. Children of Chart v4 make it no install at all.
func (c *construction) inherit(ctx context.Context) error {
	if err := errors.Join(c.takeInventory(ctx), c.existing.list(ctx, c.client, c.result.Objects)); err != nil {
		return err
	}
	found := false
	for _, o := range c.result.Objects {
		live := c.existing.get(o.ID)
		if live == nil || o.Is(object.CRD) {
			continue
		}
		inState := c.inventory.find(o.ID, live) != nil
		found = found || inState || live.Owner() == c.owner
		c.revision.quiet = c.revision.quiet || inState && c.inventory.release == nil
	}
	if !found {
		return nil
	}
	c.revision.install = !c.revision.quiet
	return c.pinGenerated(ctx, c.request(c.revision.number, false))
}

// pinGenerated renders a second time, to find the fields that are generated, and fixes them at their live values.
// That render is made a second later and without lookup: a checksum of a Secret that lookup now finds differs
// from the one that was made before the Secret existed.
func (c *construction) pinGenerated(ctx context.Context, request render.Request) error {
	if err := cluster.Sleep(ctx, time.Until(time.Now().Truncate(time.Second).Add(time.Second))); err != nil {
		return err
	}
	asInstall := request
	asInstall.Upgrade = false
	var other *render.Result
	output, err := c.template(ctx, c.configured, request)
	if err != nil {
		output, err = c.template(ctx, c.configured, asInstall)
	}
	if err == nil {
		other, err = c.configured.Finish(ctx, output, c.finishing(ctx))
	}
	if err != nil {
		if other, err = c.render(ctx, c.configured, request); err != nil {
			return err
		}
	}
	c.revision.stored.Pins, err = c.result.Generated(other, func(o *object.Object) (object.Fields, error) {
		return c.client.Get(ctx, o.ID, o.Body.GVK().Version)
	})
	return err
}
