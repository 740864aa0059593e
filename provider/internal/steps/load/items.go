package load

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/generated"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// A password that the chart looks up, or that the last values gave, comes with no draw that says which item of a list it is for. This file
// has the templates draw in its place, with the last values and with today's, and refuses a render in which it would pass to another item.

// checkItems goes through the keys that have such a password. It adds to the outcome's memory whose each is.
func (t templater) checkItems(ctx context.Context, request render.Environment, use inUse, probe *generated.Probe, out *generated.Outcome) error {
	own, lookedUp := generated.TextsOf(out.Result.Written()), maps.Clone(t.lookups.secrets)
	request.Upgrade, request.Revision, request.SkipSchema, t.dropsErrors = false, 1, true, true
	c := &itemsCheck{t: t, request: request, own: own, inUse: use, fields: map[string]bool{}}
	c.charts, c.probes, c.before = map[*record.Render][]*render.Configured{}, map[probeOf]*generated.Probe{}, map[generated.Key][]generated.Owner{}
	var problems []error
	drawn := draw.Trace{Calls: out.Result.Output.Trace.Where(isNew)}.Values()
	for _, id := range object.SortedIDs(own) {
		for _, name := range slices.Sorted(maps.Keys(own[id])) {
			key, earlier, today := generated.Key{Secret: id, Name: name}, lookedUp[id][name], generated.Text{Text: own[id][name], New: drawn}
			// What has been read from a text that no draws gave is held against the last values too.
			if last := use.Last[id][name]; earlier == "" && last != "" && t.comingBack == nil && probe.DrawsForItems(key) {
				if live := cmp.Or(use.Live(id, false)[name], last); probe.TakesUnowned(key, live, today, use.Memory.Owners(key, today.Text)) {
					earlier = live
				}
			}
			if earlier != "" {
				problems = append(problems, c.key(ctx, key, earlier, today))
			}
		}
	}
	for _, today := range c.todays {
		out.Memory = today.RememberLookedUp(use.Known, out.Memory, own, c.before)
	}
	return errors.Join(append(problems, context.Cause(ctx))...)
}

type itemsCheck struct {
	inUse
	t       templater
	request render.Environment
	own     generated.Texts
	// charts are what chartsOf has given for a stored render, and probes has nil for one that has failed.
	charts map[*record.Render][]*render.Configured
	probes map[probeOf]*generated.Probe
	// todays are those of today's chart, and before the owners of each key's live passwords that the last values name.
	todays []*generated.Probe
	before map[generated.Key][]generated.Owner
	// fields has the answers of isField.
	fields map[string]bool
}

// probeOf names a probe by its chart, a hash of its values, and the key that is hidden. The zero Key stands for all Secrets.
type probeOf struct {
	chart  *render.Configured
	values string
	hidden generated.Key
}

// key holds a key's text against the owners that the memory names, and against those that the last values do.
func (c *itemsCheck) key(ctx context.Context, key generated.Key, earlier string, text generated.Text) error {
	remembered := c.Memory.Owners(key, earlier, text.Text)
	// If there is no last render, the Secrets are taken over as they are.
	hasLast := c.Last != nil && c.hasRelease
	if remembered == nil && (!hasLast || c.Memory.DrewForNoItem(key, earlier)) {
		return nil
	}
	today := c.probe(ctx, c.t.chart, c.t.chart.Values, key)
	if today != nil && !today.DrawsForItems(key) {
		return nil
	}
	last, err := c.lastOwners(ctx, key, earlier)
	if err != nil {
		return err
	}
	// A key for which neither the memory nor any render has a draw is none that the chart generates.
	isUnknown := remembered != nil || last != nil
	if today != nil {
		if !slices.Contains(c.todays, today) {
			c.todays = append(c.todays, today)
		}
		for _, owners := range [][]generated.Owner{remembered, last, slices.Concat(remembered, last)} {
			if isUnknown, err = today.CheckItems(ctx, key, earlier, text, owners, c.Last); err != nil {
				return err
			}
		}
		// An item may return to a Secret of its own, which has stayed.
		isUnknown = isUnknown && (c.Last[key.Secret][key.Name] != "" || !today.IsNamedAfterItsItem(key))
	}
	if isUnknown && hasLast {
		return generated.UnknownOwners(key)
	}
	return nil
}

// lastOwners asks the render that has written a key. That is the last one, unless it was to change the key, has failed, and has not done so.
func (c *itemsCheck) lastOwners(ctx context.Context, key generated.Key, live string) ([]generated.Owner, error) {
	o := c.t.Observed
	stored, revision, secret := o.Stored, cmp.Or(o.Record, &record.Record{}).Revision, c.Last[key.Secret]
	if o.Earlier != nil && secret[key.Name] != live {
		before := cmp.Or(c.t.finishStored(ctx, o.Earlier), &render.Result{})
		stored, revision, secret = o.Earlier, o.Record.Fallback.Revision, generated.TextsOf(before.Written())[key.Secret]
	}
	if _, isKnown := c.charts[stored]; !isKnown {
		charts, err := c.t.chartsOf(ctx, c.t.sourceOf(stored, revision))
		if err != nil {
			return nil, err
		}
		c.charts[stored] = charts
	}
	for _, chart := range c.charts[stored] {
		if probe := c.probeWithoutPasswords(ctx, chart, key, secret); probe != nil && probe.DrawsForItems(key) {
			c.before[key] = probe.Owners(key, live)
			return slices.Concat(probe.Owners(key, secret[key.Name]), c.before[key]), nil
		}
	}
	return nil, nil
}

// probeWithoutPasswords probes an earlier chart and its values, less the passwords that they gave to a Secret. A field is known to have
// given one if the key has more draws without it.
func (c *itemsCheck) probeWithoutPasswords(ctx context.Context, chart *render.Configured, key generated.Key, secret map[string]string) *generated.Probe {
	suspects := sets.New[string]()
	// One key may have a part of another, such as the first of its passwords.
	b := blanking{secretText: strings.Join(slices.Collect(maps.Values(secret)), "\n"), isField: c.isField}
	without := func(fields sets.Set[string]) (probe *generated.Probe, draws int) {
		b.blanks = func(field string) bool {
			suspects.Insert(field)
			return fields.Has(field)
		}
		values, _ := b.copy(chart.Values, c.t.chart.Values, "", false).(render.Values)
		if probe = c.probe(ctx, chart, values, key); probe == nil {
			return nil, 0
		}
		return probe, probe.DrawsIn(key)
	}
	without(nil)
	// One may be the fallback of another, so all are blanked at first. Then those come back that the draws need, such as names, and last those
	// that make no difference.
	passwords := suspects.Clone()
	for _, least := range []int{1, 0} {
		for _, field := range sets.List(passwords) {
			_, before := without(passwords)
			if _, after := without(passwords.Clone().Delete(field)); after-before >= least {
				passwords.Delete(field)
			}
		}
	}
	// If the chart needs two of them, it has failed so far, and all have come back.
	for _, field := range sets.List(suspects.Difference(passwords)) {
		_, before := without(passwords)
		if _, after := without(passwords.Clone().Insert(field)); after > before {
			passwords.Insert(field)
		}
	}
	probe, _ := without(passwords)
	return probe
}

func (c *itemsCheck) isField(key string) bool {
	if _, isKnown := c.fields[key]; !isKnown {
		c.fields[key] = c.t.chart.Mentions(key)
	}
	return c.fields[key]
}

// probe renders an install that finds none of the chart's Secrets. If the chart needs another of their keys, it hides only the given one.
// It gives nil if the chart renders in neither way.
func (c *itemsCheck) probe(ctx context.Context, chart *render.Configured, values render.Values, key generated.Key) *generated.Probe {
	for _, hidden := range []generated.Key{{}, key} {
		of := probeOf{chart, object.Hash(values, ""), hidden}
		if _, tried := c.probes[of]; !tried {
			t := c.t
			if t.chart, t.view = chart.WithValues(values), hiding(c.own); hidden == key {
				t.view = hidingKey(key)
			}
			probe, err := generated.NewProbe(ctx, t.renderer(c.request), t.now)
			if c.probes[of] = probe; err != nil {
				c.probes[of] = nil
			}
		}
		if probe := c.probes[of]; probe != nil {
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
