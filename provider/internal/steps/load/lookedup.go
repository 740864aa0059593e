package load

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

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
	check.mayHaveMoved = use.Last != nil && use.hasRelease && !use.MovesNoItem(out.Result)
	check.last = sync.OnceValues(func() (*drawer, error) {
		last, request := t, request
		chart, err := t.lastChart(ctx, use.lastValues)
		if chart == nil {
			return nil, err
		}
		last.chart, request.SkipSchema = chart, true
		return last.newDrawer(request, own), nil
	})
	if earlier := t.Observed.Earlier; earlier != nil {
		check.beforeFailure = generated.TextsOf(cmp.Or(t.finishStored(ctx, earlier), &render.Result{}).Written())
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
	// today and last have that chart and those values. last gives nil if they are not known.
	today *drawer
	last  func() (*drawer, error)
	// beforeFailure has the Secrets of the last revision that finished, if the last render's has not.
	beforeFailure generated.Texts
	// mayHaveMoved is false if today's values can have moved no item.
	mayHaveMoved bool
}

// key learns the owners of the passwords from the memory, and else from the last values.
func (c itemsCheck) key(ctx context.Context, key generated.Key, earlier, text string) error {
	lastText := c.Last[key.Secret][key.Name]
	// An update that was to change the key, and has failed, may not have written it. Its values then say nothing of it.
	isUnwritten := c.beforeFailure != nil && lastText != earlier && lastText != c.beforeFailure[key.Secret][key.Name]
	owners, isAsLast := c.memory.Owners(key, earlier, text), earlier == lastText && c.LastFinished
	c.mayHaveMoved = c.mayHaveMoved || isUnwritten
	if !c.mayHaveMoved && (owners == nil || isAsLast && text == earlier) || owners == nil && c.memory.DrewForNoItem(key, earlier) {
		return nil
	}
	today := c.today.probe(ctx, key)
	if today != nil && !today.DrawsForItems(key) {
		return nil
	}
	if c.mayHaveMoved && !isUnwritten {
		last, err := c.last()
		if err != nil {
			return err
		}
		if lastOwners := last.owners(ctx, key, lastText, earlier); isAsLast {
			owners = generated.Superseding(lastOwners, owners)
		} else {
			owners = append(owners, lastOwners...)
		}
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

// owners reads texts that a key has had. d may be nil.
func (d *drawer) owners(ctx context.Context, key generated.Key, texts ...string) []generated.Owner {
	if d == nil || d.probe(ctx, key) == nil {
		return nil
	}
	return d.probe(ctx, key).Owners(key, texts...)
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
