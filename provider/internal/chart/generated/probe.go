// Package generated keeps the values that a chart generates. It learns where each draw ends up by rendering with
// stand-ins, pairs those places with the ones that it remembers, and renders with their values. It changes no text.
package generated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Renderer renders one chart with one set of values. Even if it fails, it gives a result with the Output's Trace.
type Renderer func(context.Context, draw.Replay) (*render.Result, error)

// Key is a key of a Secret.
type Key struct {
	Secret object.ID `json:"secret"`
	Name   string    `json:"name"`
}

func (k Key) String() string { return fmt.Sprintf("key %s of %s", k.Name, k.Secret) }

// Compare orders keys by their Secrets and names.
func (k Key) Compare(other Key) int {
	return cmp.Or(k.Secret.Compare(other.Secret), cmp.Compare(k.Name, other.Name))
}

// Probe is a render with stand-ins, and what it has shown.
type Probe struct {
	// Result is the true render if the chart has drawn nothing.
	Result *render.Result
	render Renderer
	// replay gives Result again.
	replay draw.Replay
	keys   []*probedKey
}

// probedKey is a key that depends on a draw.
type probedKey struct {
	Key
	secret *object.Object
	isHook bool
	// text is as in the probe, and other as in a render with other stand-ins and another time.
	text, other string
	layout      *layout
	pieces      []piece
	places      []*place
}

// NewProbe renders a chart, and finds the keys of its Secrets that each draw reaches.
func NewProbe(ctx context.Context, renderer Renderer, now time.Time) (*Probe, error) {
	p := &Probe{render: renderer, replay: draw.Replay{Now: now, StandIns: true}}
	err := p.run(ctx)
	if err == nil && p.missesADraw(ctx) {
		p.replay, p.keys = draw.Replay{Now: now, StandIns: true, MixedCase: true}, nil
		err = p.run(ctx)
	}
	if err == nil || !p.Draws() {
		return p, err
	}
	// The templates may check the length of what they draw.
	p.replay, p.keys = draw.Replay{Now: now, StandIns: true, ExactLength: true}, nil
	err = p.run(ctx)
	if err == nil {
		return p, nil
	}
	if _, own := renderer(ctx, draw.Replay{Now: now}); own != nil {
		return nil, own
	}
	return nil, errors.Join(errors.New("the chart's templates reject stand-ins for the values that they generate, so chartwave cannot tell which "+
		"to keep. Give those as values"), err)
}

// missesADraw reports whether a draw without a place may reach a Secret by its capital letters alone.
func (p *Probe) missesADraw(ctx context.Context) bool {
	placed := map[string]bool{}
	for _, k := range p.keys {
		for _, at := range k.places {
			placed[at.ID] = true
		}
	}
	replay := p.replay.Varying(p.Result.Output.Trace.Where(func(call draw.Call) bool { return !placed[call.ID] && call.Kind() == draw.Random }))
	replay.MixedCase = true
	if len(replay.Varied) == 0 {
		return false
	}
	other, err := p.render(ctx, replay)
	return err != nil || slices.ContainsFunc(p.Result.Differences(other), render.Difference.IsSecretData)
}

// Draws reports whether the chart has called a random function.
func (p *Probe) Draws() bool { return len(p.calls()) > 0 }

// Passwords gives the random draws that reach each key.
func (p *Probe) Passwords() map[Key][]draw.Call {
	all := map[Key][]draw.Call{}
	for _, k := range p.keys {
		for _, at := range k.places {
			if at.Kind() == draw.Random {
				all[k.Key] = append(all[k.Key], at.Call)
			}
		}
	}
	return all
}

// keyOf is nil for a key that depends on no draw.
func (p *Probe) keyOf(key Key) *probedKey {
	if i := slices.IndexFunc(p.keys, func(probed *probedKey) bool { return probed.Key == key }); i >= 0 {
		return p.keys[i]
	}
	return nil
}

func (p *Probe) calls() []draw.Call { return p.Result.Output.Trace.Calls }

func (p *Probe) run(ctx context.Context) (err error) {
	p.Result, err = p.render(ctx, p.replay)
	if err != nil || !p.Draws() {
		return err
	}
	p.replay.Values = p.Result.Output.Trace.Values()
	second, err := p.render(ctx, p.replay.Varying(p.calls()).Later())
	if err != nil {
		return err
	}
	find, twins := newFinder(p.Result.Output.Trace, second.Output.Trace), p.Result.AllTwins(second)
	seen := map[Key]bool{}
	for i, o := range p.Result.Written() {
		if !o.Is(object.Secret) || twins[o] == nil {
			continue
		}
		ours, theirs := o.Body.SecretData(), twins[o].Body.SecretData()
		for _, name := range slices.Sorted(maps.Keys(ours)) {
			if key := (Key{o.ID, name}); ours[name] != theirs[name] && !seen[key] {
				k := &probedKey{Key: key, secret: o, isHook: i >= len(p.Result.Objects), text: ours[name], other: theirs[name]}
				k.layout, k.pieces = find.layOut(k.text, k.other)
				seen[key], p.keys = true, append(p.keys, k)
			}
		}
	}
	return p.place(ctx)
}

// textsIn gives what the keys are in another render.
func (p *Probe) textsIn(other *render.Result) map[*probedKey]string {
	twins, texts, data := p.Result.AllTwins(other), map[*probedKey]string{}, map[*object.Object]map[string]string{}
	for _, k := range p.keys {
		if twin := twins[k.secret]; twin != nil && data[k.secret] == nil {
			data[k.secret] = twin.Body.SecretData()
		}
		texts[k] = data[k.secret][k.Name]
	}
	return texts
}

// computed is a piece that the templates or a function have made from something, with the draws that it may depend on.
type computed struct {
	key     *probedKey
	slot    int
	sources []int
}

// place gives each key its places, and drops the keys that depend on the time alone.
func (p *Probe) place(ctx context.Context) error {
	shown, sources := map[string]bool{}, map[*probedKey]map[int][]draw.Call{}
	var open []*computed
	for _, k := range p.keys {
		sources[k] = map[int][]draw.Call{}
		for i, piece := range k.pieces {
			if piece.shown != nil {
				shown[piece.shown.call.ID], sources[k][i] = true, []draw.Call{piece.shown.call}
			}
			if piece.shown == nil || piece.shown.call.Arguments != "" {
				open = append(open, &computed{key: k, slot: i})
			}
		}
	}
	// A hash or a certificate that has a place of its own needs no other.
	suspects := p.Result.Output.Trace.Where(func(call draw.Call) bool { return !shown[call.ID] || call.Kind() == draw.Random })
	if err := p.findSources(ctx, open, suspects); err != nil {
		return err
	}
	for _, c := range open {
		for _, source := range c.sources {
			if own := c.key.pieces[c.slot].shown; own == nil || own.call.ID != suspects[source].ID {
				sources[c.key][c.slot] = append(sources[c.key][c.slot], suspects[source])
			}
		}
	}
	for _, k := range p.keys {
		for i, piece := range k.pieces {
			for n, call := range sources[k][i] {
				at := &place{Call: call, Slot: i + 1, Shown: n == 0 && piece.shown != nil, surroundings: piece.surroundings}
				at.IsKey, at.Unshown = at.Shown && piece.shown.isKey, !shown[call.ID] && call.Kind() == draw.Random
				at.Readable = at.Shown || at.Unshown && len(sources[k][i]) == 1
				// What is shown keeps its role when its inputs come and go.
				at.Role = fmt.Sprint(call.Kind(), at.IsKey)
				if !at.Readable {
					at.Role += fmt.Sprintf(" %d of %d", n, len(sources[k][i]))
				}
				k.places = append(k.places, at)
			}
		}
	}
	p.keys = slices.DeleteFunc(p.keys, func(k *probedKey) bool { return k.places == nil })
	return nil
}

// fewDraws is the number up to which each is varied in a render of its own.
const fewDraws = 6

// findSources varies groups of draws. A piece that stays the same depends on none of the group. With a group for each
// bit of the draws' numbers, and its opposite, that settles every piece that has one source.
func (p *Probe) findSources(ctx context.Context, open []*computed, suspects []draw.Call) error {
	if len(open) == 0 {
		return nil
	}
	all := make([]int, len(suspects))
	for i := range all {
		all[i] = i
	}
	for _, c := range open {
		c.sources = slices.Clone(all)
	}
	if len(suspects) > fewDraws {
		var groups [][]int
		for bit := range 2 * bits.Len(uint(len(all)-1)) {
			groups = append(groups, slices.DeleteFunc(slices.Clone(all), func(n int) bool { return n>>(bit/2)&1 == bit%2 }))
		}
		if err := p.eliminate(ctx, open, suspects, groups); err != nil {
			return err
		}
		open = slices.DeleteFunc(slices.Clone(open), func(c *computed) bool { return len(c.sources) < 2 })
	}
	return p.eliminate(ctx, open, suspects, apart(open))
}

// apart groups the possible sources so that no two of one piece are together.
func apart(open []*computed) (groups [][]int) {
	rivals := map[int][]int{}
	for _, c := range open {
		for _, source := range c.sources {
			rivals[source] = append(rivals[source], c.sources...)
		}
	}
	for _, source := range slices.Sorted(maps.Keys(rivals)) {
		free := slices.IndexFunc(groups, func(group []int) bool {
			return !slices.ContainsFunc(group, func(member int) bool { return slices.Contains(rivals[source], member) })
		})
		if free < 0 {
			free, groups = len(groups), append(groups, nil)
		}
		groups[free] = append(groups[free], source)
	}
	return groups
}

func (p *Probe) eliminate(ctx context.Context, open []*computed, suspects []draw.Call, groups [][]int) error {
	changed := make([]map[*probedKey][]change, len(groups))
	var renders safely.Group
	renders.SetLimit(4)
	for i, group := range groups {
		renders.Go(func() error {
			var varied []draw.Call
			for _, n := range group {
				varied = append(varied, suspects[n])
			}
			result, err := p.render(ctx, p.replay.Varying(varied))
			changed[i] = map[*probedKey][]change{}
			for k, text := range p.textsIn(result) {
				changed[i][k] = changes(k.layout.view(k.text), k.layout.view(text))
			}
			return err
		})
	}
	if err := renders.Wait(); err != nil {
		return err
	}
	for i, group := range groups {
		for _, c := range open {
			if !slices.ContainsFunc(changed[i][c.key], func(found change) bool { return found.overlaps(c.key.pieces[c.slot].span) }) {
				c.sources = slices.DeleteFunc(c.sources, func(n int) bool {
					_, isIn := slices.BinarySearch(group, n)
					return isIn
				})
			}
		}
	}
	return nil
}
