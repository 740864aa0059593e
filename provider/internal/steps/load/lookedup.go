package load

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file keeps a chart that looks up its passwords from passing one to another item of a list.

// checkLookedUpItems goes through the keys that the chart both writes and looks up.
func (t templater) checkLookedUpItems(ctx context.Context, request render.Environment, use inUse, out *generated.Outcome) error {
	if len(t.lookups.secrets) == 0 {
		return nil
	}
	own, lookedUp := generated.TextsOf(out.Result.Written()), maps.Clone(t.lookups.secrets)
	check := itemsCheck{today: t.newDrawer(request, own), inUse: use, memory: out.Memory}
	// If there is no last render, the Secrets are taken over as they are.
	check.mayHaveMoved = use.Last != nil && use.hasRelease && !use.OnlyTakesOut
	if use.lastValues != nil {
		t.chart, request.SkipSchema = t.chart.WithValues(use.lastValues), true
		check.last = t.newDrawer(request, own)
	}
	var problems []error
	for _, id := range object.SortedIDs(own) {
		for _, name := range slices.Sorted(maps.Keys(own[id])) {
			if earlier := lookedUp[id][name]; earlier != "" {
				problems = append(problems, check.key(ctx, generated.Key{Secret: id, Name: name}, earlier, own[id][name]))
			}
		}
	}
	return errors.Join(append(problems, context.Cause(ctx))...)
}

type itemsCheck struct {
	inUse
	memory generated.Memory
	// today and last have those values. last is nil if they are not known.
	today, last *drawer
	// mayHaveMoved is false if today's values can have moved no item.
	mayHaveMoved bool
}

// key learns the owners of the passwords from the memory, and else from the last values.
func (c itemsCheck) key(ctx context.Context, key generated.Key, earlier, text string) error {
	owners, isAsLast := c.memory.Owners(key, earlier, text), earlier == c.Last[key.Secret][key.Name]
	// An update that has failed may not have written it, and its values then say nothing of it.
	if !isAsLast && !c.LastFinished {
		c.last, c.mayHaveMoved = nil, true
	}
	if owners == nil && (!c.mayHaveMoved || c.memory.DrewForNoItem(key, earlier)) {
		return nil
	}
	today := c.today.probe(ctx, key)
	if today != nil && !today.DrawsForItems(key) {
		return nil
	}
	var last *generated.Probe
	if c.last != nil && c.mayHaveMoved {
		last = c.last.probe(ctx, key)
	}
	switch {
	case isAsLast && c.LastFinished && !c.mayHaveMoved && text == earlier:
		return nil
	case last != nil && isAsLast && c.LastFinished:
		owners = generated.Superseding(last.Owners(key, earlier), owners)
	case last != nil:
		owners = append(owners, last.Owners(key, c.Last[key.Secret][key.Name], earlier)...)
	}
	// A key for which neither the memory nor any render has a draw is none that the chart generates.
	isUnknown := owners != nil
	if today != nil {
		var err error
		if isUnknown, err = today.CheckItems(ctx, key, earlier, text, owners, c.Last); err != nil {
			return err
		}
	}
	if isUnknown && c.mayHaveMoved {
		return generated.UnknownOwners(key)
	}
	return nil
}

// drawer has a chart draw what it would look up.
type drawer struct {
	t       templater
	request render.Environment
	own     generated.Texts
	// probes are by the key that is hidden, or by the zero Key for all Secrets. One that has failed is nil.
	probes map[generated.Key]*generated.Probe
}

func (t templater) newDrawer(request render.Environment, own generated.Texts) *drawer {
	request.Upgrade, request.Revision, t.dropsErrors = false, 1, true
	return &drawer{t, request, own, map[generated.Key]*generated.Probe{}}
}

// probe renders an install that finds none of the chart's Secrets. If the chart needs another of their keys, it hides only the given one.
// It gives nil if the chart renders in neither way.
func (d *drawer) probe(ctx context.Context, key generated.Key) *generated.Probe {
	for _, hidden := range []generated.Key{{}, key} {
		if _, tried := d.probes[hidden]; !tried {
			t := d.t
			if t.view = hiding(d.own); hidden == key {
				t.view = hidingKey(key)
			}
			probe, err := generated.NewProbe(ctx, t.renderer(d.request), t.now)
			if d.probes[hidden] = probe; err != nil {
				d.probes[hidden] = nil
			}
		}
		if probe := d.probes[hidden]; probe != nil {
			return probe
		}
	}
	return nil
}

func hidingKey(key generated.Key) secretView {
	return func(id object.ID, data map[string]string) map[string]string {
		if id == key.Secret {
			data = maps.Clone(data)
			delete(data, key.Name)
		}
		return data
	}
}
