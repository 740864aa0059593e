package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/text"
)

// This file previews a chart that lacks an input or its cluster. Such a render is a guess, so no old child is
// shown as deleted on its word.

func (c *construction) guessing() bool {
	return c.preview() && (len(c.in.unknown) > 0 || c.client == nil && !c.kube.rendersToDirectory())
}

func (c *construction) guess(ctx context.Context) error {
	c.revision.guessed = true
	if err := c.chooseSalt(ctx); err != nil {
		return err
	}
	if err := c.takeInventory(ctx); err != nil {
		return err
	}
	if last := c.inventory.release; last != nil && c.in.Namespace == "" && c.kube.unknown() {
		c.owner.Namespace = last.owner.Namespace
	}
	if c.helmOwnsRelease() {
		if err := c.checkAdoption(ctx); err != nil {
			return err
		}
	}
	err := c.blindness()
	if err == nil {
		if err := c.loadChart(ctx); err != nil {
			return err
		}
		err = c.renderGuess(ctx)
	}
	if err == nil {
		c.server.kinds.announce(c.kube.ref, c.result.Objects)
		err = c.prepare(ctx)
	}
	if refusal, ok := errors.AsType[refusalError](err); ok {
		return refusal
	}
	if err != nil {
		c.log.Warn(fmt.Sprintf("the chart cannot be rendered yet, so the preview shows its last release as it is: %v", err))
		c.result, c.plan, c.children = nil, nil, nil
	}
	c.held = slices.Clone(c.inventory.parts)
	for _, id := range object.SortedIDs(c.inventory.objects) {
		c.held = append(c.held, c.inventory.objects[id])
	}
	if c.result != nil {
		c.holdOnlyMissing()
	}
	return nil
}

// blindness says why no render can even be guessed, or returns nil.
func (c *construction) blindness() error {
	renamed := c.in.isUnknown("name", "namespace", "resourcePrefix") && len(c.inventory.objects) > 0
	if renamed || unwrap(descend(c.req.GetInputs(), "values")) == object.Unknown ||
		c.in.isUnknown("chart", "version", "devel", "repositoryOpts", "plainHttp", "keyring", "valueYamlFiles", "postRenderer") {
		return fmt.Errorf("input %s is not known", text.List(c.in.unknown))
	}
	return nil
}

// renderGuess renders twice, with different stand-ins for what is unknown. Where the two differ, so may the up.
func (c *construction) renderGuess(ctx context.Context) error {
	r := &c.revision
	r.fresh, r.number, r.install = true, c.nextRevision(), !c.current() || !c.book.Installed
	last := int(c.inventory.release.inputs().Count("revision"))
	upgrade := !r.install || c.helmOwnsRelease()
	if c.client == nil && last > 0 {
		r.number, r.install, upgrade = last, false, last > 1
	}
	var results [2]*render.Result
	for i := range results {
		values, err := c.chart.WithStandIns(c.values, i)
		if err != nil {
			return err
		}
		if c.configured, err = c.chart.Configure(values, c.in.SkipCRDs); err != nil {
			return err
		}
		if c.in.isUnknown("name") {
			c.owner.Name = "r" + render.StandIns[i]
		}
		if c.in.isUnknown("namespace") {
			c.owner.Namespace = "n" + render.StandIns[i]
		}
		if results[i], err = c.render(ctx, c.configured, c.request(r.number, upgrade)); err != nil {
			return err
		}
	}
	c.result = results[0]
	if len(c.in.unknown) == 0 {
		// Only generated fields differ, and an up that changes nothing would leave those as they are.
		pins, err := c.result.Generated(results[1], func(o *object.Object) (object.Fields, error) {
			return c.inventory.objects[o.ID].inputs(), nil
		})
		if err != nil {
			return err
		}
		c.result.Pin(pins)
		results[1].Pin(pins)
	}
	c.result.MarkUnknown(results[1])
	if c.in.isUnknown("name") {
		c.owner.Name = object.Unknown
	}
	if c.in.isUnknown("namespace") {
		c.owner.Namespace = object.Unknown
	}
	// An object without a known name cannot be matched with its old self, and would be shown twice.
	if len(c.inventory.objects) > 0 {
		c.result.Objects = slices.DeleteFunc(c.result.Objects, nameless)
	}
	return nil
}

func nameless(o *object.Object) bool { return strings.Contains(o.Path(), render.UnknownName) }

// holdOnlyMissing narrows the held children to those that the guessed render does not register itself.
func (c *construction) holdOnlyMissing() {
	taken := map[string]bool{}
	for child := range maps.Values(c.children) {
		taken[child.resourceType+"::"+child.name] = true
	}
	rendered := object.Index(c.result.Objects)
	var missing []string
	c.held = slices.DeleteFunc(c.held, func(e *entry) bool {
		if kind := e.urn.Type(); kind == releaseType || kind == uninstallType || rendered[e.id] != nil || taken[string(kind)+"::"+e.urn.Name()] {
			return true
		}
		missing = append(missing, e.urn.Name())
		return false
	})
	if len(missing) > 0 {
		c.log.Warn("the preview cannot tell whether these stay, and shows them unchanged: " + text.List(missing))
	}
}
