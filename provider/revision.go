package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/stamp"
)

// revision is what a run does to the release.
type revision struct {
	number int
	// fresh is a new revision, as against going on with the one in the book.
	fresh   bool
	install bool
	// quiet takes over what runs already, without hooks.
	quiet bool
	// adopted is the Helm revision that is taken over, if any.
	adopted *helmrelease.Release
	// attempt is ahead of the book's if the run has anything to do.
	attempt int
	opens   bool
	// guessed marks a preview that lacks an input or the cluster.
	guessed bool

	salt, fingerprint, outcome, layout string
	manifest                           string
	stored                             release.Render
	// previous holds the objects of the revision before, if known.
	previous map[object.ID]*object.Object
	record   *helmrelease.Release
}

// chooseRender reuses the stored render if its inputs are unchanged, which is what keeps randAlphaNum, genCA, now
// and lookup quiet. Otherwise it renders a new revision.
func (c *construction) chooseRender(ctx context.Context) (err error) {
	if c.configured, err = c.chart.Configure(c.values, c.in.SkipCRDs); err != nil {
		return err
	}
	r := &c.revision
	if c.store == nil {
		r.number, r.install = 1, true
		c.result, err = c.render(ctx, c.configured, c.request(1, false))
		return err
	}
	if err := c.chooseSalt(ctx); err != nil {
		return err
	}
	r.fingerprint = stamp.Hash([]any{c.chart.Digest(), c.values, c.in.KubeVersion, c.in.APIVersions, c.in.UpgradeTrigger}, "")
	if c.helmOwnsRelease() {
		return c.adopt(ctx)
	}
	if c.current() {
		if reused, err := c.reuseRender(ctx); reused || err != nil {
			return err
		}
	}
	r.fresh, r.number, r.install = true, c.nextRevision(), !c.current() || !c.book.Installed
	if c.result, err = c.render(ctx, c.configured, c.request(r.number, !r.install)); err != nil {
		return err
	}
	if !c.current() {
		if err := c.inherit(ctx); err != nil {
			return err
		}
	}
	return c.settleOutcome()
}

// current reports whether there is a book, and Helm has not uninstalled its release since.
func (c *construction) current() bool {
	return c.book != nil && c.history.Latest().Status != helmrelease.StatusUninstalled && (len(c.history) > 0 || !c.book.Installed)
}

func (c *construction) nextRevision() int {
	if c.current() {
		return max(c.book.Revision, c.history.Latest().Number) + 1
	}
	return c.history.Latest().Number + 1
}

func (c *construction) chooseSalt(ctx context.Context) error {
	if c.book != nil {
		c.revision.salt = c.book.Salt
		return nil
	}
	if err := c.takeInventory(ctx); err != nil {
		return err
	}
	c.revision.salt = cmp.Or(c.inventory.release.inputs().Str("salt"), rand.Text())
	// An unknown would make the provider compare an existing Secret's stringData with its data, and plan a replace.
	if c.preview() && c.inventory.release == nil && len(c.inventory.objects) == 0 {
		c.revision.salt = object.Unknown
	}
	return nil
}

func (c *construction) reuseRender(ctx context.Context) (bool, error) {
	stored, err := c.store.Render(ctx, c.book)
	if stored == nil || err != nil {
		return false, err
	}
	r := &c.revision
	if c.book.Fingerprint == r.fingerprint {
		for _, value := range stored.Secrets {
			c.secrets.AddStrings(string(value))
		}
		if c.result, err = c.configured.Finish(ctx, stored.Output, c.finishing(ctx)); err != nil {
			return false, err
		}
		r.stored.Pins = stored.Pins
		if err := c.settleOutcome(); err != nil {
			return false, err
		}
		if r.outcome == c.book.Outcome {
			r.number, r.install, r.quiet = c.book.Revision, c.book.Install, c.book.Quiet
			if c.in.PostRenderer == nil && c.book.Closed {
				r.previous = object.Index(c.result.Objects)
			}
			return true, nil
		}
		r.stored.Pins = nil
	}
	// A post-renderer's changes are not in the stored render, and an unfinished revision may not have been applied.
	if c.in.PostRenderer == nil && c.book.Closed {
		finishing := c.finishing(ctx)
		finishing.Scope = render.OfflineScope
		if previous, err := c.configured.Finish(ctx, stored.Output, finishing); err == nil {
			previous.Pin(stored.Pins)
			r.previous = object.Index(previous.Objects)
		}
	}
	return false, nil
}

// settleOutcome pins the render's generated fields, and notes what has come of it.
func (c *construction) settleOutcome() (err error) {
	r := &c.revision
	c.result.Pin(r.stored.Pins)
	r.manifest, err = c.result.Manifest()
	r.outcome = stamp.Hash(r.manifest, "")
	return err
}

func (c *construction) request(number int, upgrade bool) render.Request {
	return render.Request{
		Name: c.owner.Name, Namespace: c.owner.Namespace, Revision: number, Upgrade: upgrade,
		KubeVersion: c.in.KubeVersion, ExtraAPIs: append(c.server.kinds.apis(c.kube.ref), c.in.APIVersions...),
		SkipSchema: c.in.isUnknown("values"),
	}
}

func (c *construction) finishing(ctx context.Context) render.Finishing {
	return render.Finishing{
		Namespace: c.owner.Namespace, PostRenderer: c.in.PostRenderer, Scope: c.scope(ctx),
		Exclude:  func(o *object.Object) bool { return plan.Excludes(c.in.Rules, o) },
		StandIns: c.in.isUnknown("values", "name", "namespace"),
	}
}

// render runs the templates against the cluster, if there is one. Secret data that lookup puts in their output
// becomes secret.
func (c *construction) render(ctx context.Context, configured *render.Configured, request render.Request) (*render.Result, error) {
	var mu sync.Mutex
	lookedUp := map[string]bool{}
	if c.client != nil {
		request.Lookup = cluster.Lookup{Client: c.client, OnSecret: func(found object.Fields) {
			mu.Lock()
			defer mu.Unlock()
			for _, value := range secrecy.SecretData(found) {
				lookedUp[value] = true
			}
		}}
	}
	output, err := c.template(ctx, configured, request)
	shown := []string{output.Manifest, output.Notes, fmt.Sprint(err)}
	for _, hook := range output.Hooks {
		shown = append(shown, hook.Manifest)
	}
	everything := strings.Join(shown, "\n")
	mu.Lock()
	for value := range lookedUp {
		if secrecy.Occurs(value, everything) {
			c.secrets.AddStrings(value)
		}
	}
	mu.Unlock()
	if err != nil {
		return nil, err
	}
	return configured.Finish(ctx, output, c.finishing(ctx))
}

func (c *construction) template(ctx context.Context, configured *render.Configured, request render.Request) (output render.Output, err error) {
	if c.client != nil {
		request.KubeVersion = cmp.Or(request.KubeVersion, c.client.Version)
		if request.Served, err = c.client.APIs(); err != nil {
			return output, err
		}
	}
	return configured.Template(ctx, request)
}
