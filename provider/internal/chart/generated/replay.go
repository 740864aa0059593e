package generated

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Known is what can be had of the values in use.
type Known struct {
	Memory Memory
	// Live gives the data of a Secret in the cluster.
	Live func(secret object.ID, isHook bool) map[string]string
	// Last has the Secrets of the last render, or is nil.
	Last Texts
	// LastFinished says that all of that render was written, and LastIsForeign that it was made without a memory.
	// KnowsLast says that Memory has all its generated keys nevertheless, as far as today's chart tells.
	LastFinished, LastIsForeign, KnowsLast bool
	// Unplaced are values for the draws that reach no Secret, and that Memory does not keep. Without one, such a draw is new.
	Unplaced map[string]draw.Value
	// Candidates are as in a draw.Replay.
	Candidates []string
	// Rotates reports whether the draws that reach a key are to be made anew.
	Rotates func(secret *object.Object, key string) bool
	// Renews lets a certificate that is due be made anew.
	Renews bool
	// IsConstant reports whether a text is the chart's own, and so no password.
	IsConstant func(text string) bool
	// Recovers says that the render serves only to give Last a memory.
	Recovers bool
	// ComingBack has the Secrets of an earlier revision, if the render is of one.
	ComingBack Texts
}

// Outcome is a render with the values that are in use.
type Outcome struct {
	// Result is as the templates gave it, and Replay gives it again.
	Result *render.Result
	Replay draw.Replay
	// AsFound are the keys whose live values no draws give.
	AsFound []render.AsFound
	// Secret are the draws that reach a Secret.
	Secret []draw.Call
	// Keys are those with a generated password or certificate, and Rotated those with a draw that a rule has had made anew.
	Keys, Rotated []Key
	// Passwords has the random draws of each key that was there before, and is neither rotated nor as found.
	Passwords map[Key][]draw.Call
	// LosesAWord says of such a key, if it gains a password, that it also loses a word.
	LosesAWord map[Key]bool
	// RenewAt is when the first certificate in a Secret is due, or zero.
	RenewAt time.Time
	Memory  Memory
	// Refusal is set if the render would change a value that may be in use.
	Refusal error
}

// Keeps reports whether the next render gets the same value for a draw.
func (out *Outcome) Keeps(call draw.Call) bool {
	_, isKept := out.Memory.Calls[call.ID]
	return isKept || slices.ContainsFunc(out.Secret, func(kept draw.Call) bool { return kept.ID == call.ID })
}

// Unplaced gives the values of the draws that reach no Secret.
func (out *Outcome) Unplaced() map[string]draw.Value {
	values := out.Result.Output.Trace.Values()
	for _, call := range out.Secret {
		delete(values, call.ID)
	}
	return values
}

// replayer is one call to Replay.
type replayer struct {
	*Probe
	Known
	// places are today's, by Call.ID.
	places map[string][]newPlace
	pairs  map[string][]pair
	// lineages are by Call.ID too.
	lineages map[string]string
	// rotated and lost have the draws that are made anew, and those whose values in use cannot be recovered.
	rotated, lost map[string]bool
}

// Replay renders the chart with the draws that are in use.
func (p *Probe) Replay(ctx context.Context, known Known) (*Outcome, error) {
	if !p.Draws() {
		return &Outcome{Result: p.Result, Replay: draw.Replay{Now: p.replay.Now}, Memory: known.noteLeaving(known.Memory, p.Result)}, nil
	}
	k := &replayer{Probe: p, Known: known, places: map[string][]newPlace{}, rotated: map[string]bool{}, lost: map[string]bool{}}
	k.lineages = map[string]string{}
	old := k.recall()
	k.clearDoubts(ctx, old)
	paired := k.pair(old)
	k.pairs = paired.pairs
	for _, at := range paired.today {
		k.places[at.ID] = append(k.places[at.ID], at)
	}
	values, merged := k.values(paired)
	out := &Outcome{Replay: draw.Replay{Now: p.replay.Now, Values: values, Candidates: known.Candidates}}
	var err error
	if out.Result, err = k.renderWithKeys(ctx, &out.Replay); err != nil {
		return nil, err
	}
	trace := out.Result.Output.Trace
	out.Replay.Values, out.Replay.Candidates = trace.Values(), nil
	out.Secret = trace.Where(func(call draw.Call) bool { return k.places[call.ID] != nil })
	texts := p.textsIn(out.Result)
	found, lost, err := k.checkLiveValues(ctx, out, texts)
	if err != nil {
		return nil, err
	}
	// A certificate or a hash that no longer fits what has been rotated is a part of that rotation.
	if slices.Contains(slices.Collect(maps.Values(k.rotated)), true) {
		for _, call := range trace.Calls {
			k.rotated[call.ID] = k.rotated[call.ID] || !call.Replayed && call.Kind() != draw.Random
		}
	}
	out.Passwords, out.LosesAWord = p.Passwords(), map[Key]bool{}
	for _, key := range p.keys {
		out.note(key, found[key], k.rotated)
		if before := k.textBefore(key); found[key] != "" || slices.Contains(out.Rotated, key.Key) || k.Rotates(key.secret, key.Name) || before == "" {
			delete(out.Passwords, key.Key)
		} else if k.gainsAPassword(key, values) && losesAWord(before, texts[key]) {
			out.LosesAWord[key.Key], merged = true, append(merged, k.checkUnknownText(key.Key, before))
		}
		for i, call := range out.Passwords[key.Key] {
			out.Passwords[key.Key][i].Replayed = values[call.ID].Text != ""
		}
		merged = append(merged, lost[key])
	}
	merged = slices.Concat(merged, paired.refusals(), k.checkShuffles(values, out.Replay.Values))
	out.Refusal = errors.Join(slices.CompactFunc(merged, func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) })...)
	out.Memory = k.noteLeaving(k.remember(out.Replay.Values, paired, texts, found, lost), out.Result)
	out.Memory.Calls = k.keptCalls(out)
	return out, nil
}

// ByRotating says how to get a new value for the key.
func (k Key) ByRotating() string {
	return fmt.Sprintf("set a rule's rotate for %s, with rotateKeys [%q]", k.Secret, k.Name)
}

func (out *Outcome) note(key *probedKey, asFound string, rotated map[string]bool) {
	if slices.ContainsFunc(key.places, func(at *place) bool { return at.Kind() != draw.Salted }) {
		out.Keys = append(out.Keys, key.Key)
	}
	if asFound == "" && slices.ContainsFunc(key.places, func(at *place) bool { return rotated[at.ID] }) {
		out.Rotated = append(out.Rotated, key.Key)
	}
	if asFound != "" {
		out.AsFound = append(out.AsFound, render.SecretKey(key.secret, key.Name, asFound))
		return
	}
	for _, at := range key.places {
		due := draw.Call{Function: at.Function, Value: out.Replay.Values[at.ID]}.DueAt()
		if !due.IsZero() && (out.RenewAt.IsZero() || due.Before(out.RenewAt)) {
			out.RenewAt = due
		}
	}
}

// values gives each draw the value that it is to keep. An empty one makes it draw anew.
func (k *replayer) values(paired *pairing) (values map[string]draw.Value, refusals []error) {
	values, order := map[string]draw.Value{}, map[*oldPlace]int{}
	for i, at := range paired.old {
		order[at] = i
	}
	for _, call := range k.calls() {
		pairs := k.pairs[call.ID]
		k.rotated[call.ID] = slices.ContainsFunc(k.places[call.ID], func(at newPlace) bool { return k.Rotates(at.key.secret, at.key.Name) })
		if pairs == nil {
			continue
		}
		slices.SortFunc(pairs, func(a, b pair) int { return order[a.old] - order[b.old] })
		// A hook's copy counts only if there is no other, or if it has been edited.
		first := pairs[0].old
		pairs = slices.DeleteFunc(pairs, func(c pair) bool { return c.old.key.mayLag() && !first.key.mayLag() })
		sources := slices.Concat(pairs, paired.successors(first))
		slices.SortStableFunc(sources, func(a, b pair) int { return order[a.old] - order[b.old] })
		k.pairs[call.ID], k.lineages[call.ID], call.Value = pairs, first.Lineage, valueInUse(sources)
		if due := call.DueAt(); k.rotated[call.ID] || k.Renews && !due.IsZero() && due.Before(k.replay.Now) && first.key.AsFound == "" {
			values[call.ID], k.pairs[call.ID] = draw.Value{}, nil
		} else if refusals = append(refusals, checkMerged(pairs)); call.Text != "" {
			values[call.ID] = call.Value
		}
	}
	for _, call := range k.calls() {
		kept, isKept := k.Memory.Calls[call.ID]
		due := draw.Call{Function: call.Function, Value: kept.Value}.DueAt()
		if isKept && k.places[call.ID] == nil && sets.New(k.siblings(call, values)...).HasAll(kept.While...) && (due.IsZero() || due.After(k.replay.Now)) {
			values[call.ID] = kept.Value
		} else if value, isGiven := k.Unplaced[call.ID]; isGiven && k.places[call.ID] == nil {
			values[call.ID] = value
		}
	}
	return values, refusals
}

// valueInUse is what the first place remembers, but for the parts that have been read from a Secret.
func valueInUse(pairs []pair) draw.Value {
	first := pairs[0].old
	value := first.Value
	for _, c := range slices.Backward(pairs) {
		switch old := c.old; {
		case !old.isRead() || old.key.isGenerated() != first.key.isGenerated():
		case old.IsKey:
			value.Key, value.Arguments = draw.Bytes(old.piece), ""
		default:
			value.Text, value.Arguments = draw.Bytes(old.piece), ""
		}
	}
	return value
}

// checkMerged refuses one draw for two places that have had different ones.
func checkMerged(pairs []pair) error {
	first := pairs[0].old
	for _, c := range pairs {
		if old := c.old; old.key.stored && old.key.wasRendered && old.Kind() == draw.Random && !old.Left && old.ID != first.ID && old.Text != first.Text {
			return fmt.Errorf("the chart now generates one value for %s and %s, which have had different ones. For a new one in both, %s",
				first.key.Key, old.key.Key, c.key.ByRotating())
		}
	}
	return nil
}

// renderWithKeys makes a new CA in the place of one whose key is not known, if anything turns out to need that key.
func (k *replayer) renderWithKeys(ctx context.Context, replay *draw.Replay) (*render.Result, error) {
	result, err := k.render(ctx, *replay)
	keyless := result.Output.Trace.Where(func(call draw.Call) bool { return call.Kind() == draw.Certificate && call.Key == "" })
	if len(keyless) == 0 {
		return result, err
	}
	if err == nil {
		again := draw.Replay{Now: replay.Now, Values: result.Output.Trace.Values(), MissingKey: "missing"}
		if other, err := k.render(ctx, again); err == nil && other.Same(result) {
			return result, nil
		}
	}
	for _, call := range keyless {
		replay.Values[call.ID] = draw.Value{}
	}
	return k.renderWithKeys(ctx, replay)
}

// siblings has a digest of each draw in a Secret that the same action, or the same text under tpl, has made. A checksum is often
// computed by calling the Secret's helper once more, and must stay for as long as the Secret does.
func (k *replayer) siblings(call draw.Call, values map[string]draw.Value) (digests []string) {
	for _, other := range k.calls() {
		isSibling := call.TplText == other.TplText && (call.TplText != "" || len(call.Sites) > 0 && slices.Contains(other.Sites, call.Sites[len(call.Sites)-1]))
		if k.places[other.ID] != nil && isSibling {
			digests = append(digests, draw.Digest(string(values[other.ID].Text)))
		}
	}
	return digests
}

// keptCalls chooses among the draws that have no place. The others are new in each render, as with Helm.
func (k *replayer) keptCalls(out *Outcome) map[string]keptCall {
	kept := map[string]keptCall{}
	for _, call := range out.Result.Output.Trace.Where(func(call draw.Call) bool { return k.places[call.ID] == nil }) {
		// A template may only choose by a number, and another may lead to the same choice. So no probe shows that it reaches no Secret.
		mayChoose := call.Function == "randInt" &&
			slices.ContainsFunc(out.Result.Written(), func(o *object.Object) bool { return o.Is(object.Secret) && o.Source == call.File })
		if call.Arguments != "" && call.Function != "shuffle" || mayChoose {
			kept[call.ID] = keptCall{Value: call.Value}
		} else if siblings := k.siblings(call, out.Replay.Values); siblings != nil {
			kept[call.ID] = keptCall{call.Value, siblings}
		}
	}
	return kept
}
