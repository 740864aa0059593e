package provider

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/chartwave/pulumi-chartwave/provider/internal/object"
)

// This file deals with the old children that the render lacks.

// leaving lists the children that the chart no longer renders, and that the engine would delete.
func (c *construction) leaving() []*object.Object {
	rendered := object.Index(c.result.Objects)
	var objects []*object.Object
	for _, id := range object.SortedIDs(c.inventory.objects) {
		// Without a prefix or a mark, a child of Chart v4 cannot be told from another chart's.
		if e := c.inventory.objects[id]; rendered[id] == nil && !e.retained && (c.prefix != "" || e.owner != object.Owner{}) {
			objects = append(objects, &object.Object{ID: id, Body: e.inputs()})
		}
	}
	return objects
}

// holdRetained keeps, for one more run, the leaving children that are now to be retained. The engine deletes by
// the flag in the old state, so the flag must be written before the child is let go.
func (c *construction) holdRetained(ctx context.Context, leaving []*object.Object) error {
	installed, err := c.installedCRDs(ctx, leaving)
	if err != nil {
		return err
	}
	for _, o := range c.result.Objects {
		if o.Is(object.CRD) && o.Body.Annotation(object.Prunable)+o.Body.Annotation(object.KranePrunable) != "" {
			installed[object.Define(o.Body).Kind] = o.Body
		}
	}
	retained, inUse := map[object.ID]bool{}, c.namespacesInUse()
	for _, o := range leaving {
		retain, err := c.retention().Retains(o, installed[o.GroupKind()], c.in.Rules)
		if err != nil {
			return fmt.Errorf("%s: %w", o.ID, err)
		}
		if retain || c.existing.get(o.ID).Kept() {
			retained[o.ID], inUse[o.Namespace] = true, true
		}
	}
	c.held = nil
	for _, o := range leaving {
		if c.existing.get(o.ID) != nil && (retained[o.ID] || o.Is(object.Namespace) && inUse[o.Name]) {
			c.held = append(c.held, c.inventory.objects[o.ID])
			c.log.Info(fmt.Sprintf("%s has left the chart and is retained; the next update drops it from the state", o.ID))
		}
	}
	return nil
}

// namespacesInUse are those that hold the release's record, its objects, or old children that were retained.
func (c *construction) namespacesInUse() map[string]bool {
	inUse := map[string]bool{c.owner.Namespace: true}
	for _, o := range c.result.Objects {
		inUse[o.Namespace] = true
	}
	for id, e := range c.inventory.objects {
		inUse[id.Namespace] = inUse[id.Namespace] || e.retained
	}
	return inUse
}

// registerHeld registers old children with their old inputs. Outside a guess, they are to be retained.
func (c *construction) registerHeld(ctx context.Context) error {
	var registrations errgroup.Group
	registrations.SetLimit(16)
	for _, e := range c.held {
		registrations.Go(func() error {
			req, inputs := c.newRequest(string(e.urn.Type()), e.urn.Name(), c.releaseURN), e.wireInputs().AsMap()
			c.continues(req, e)
			if !c.revision.guessed {
				object.Fields(inputs).Annotate(object.Retained, "true")
			}
			req.RetainOnDelete = new(e.retained || !c.revision.guessed || c.req.GetRetainOnDelete())
			_, err := c.monitor.register(ctx, req, inputs)
			return err
		})
	}
	return registrations.Wait()
}
