package generated

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
)

// What was read from a Secret is only a hypothesis. This file holds the render against the Secrets, and decides on the keys
// whose live values it does not give.

// miss is such a key.
type miss struct {
	// text is its live value, and calls are the draws that could not be recovered.
	text  string
	calls []draw.Call
	// hasChanged says that the templates would have given another text than that, whatever they had drawn.
	hasChanged bool
}

// checkLiveValues returns the keys that stay as they were found, and a refusal for each that cannot.
func (k *replayer) checkLiveValues(
	ctx context.Context, out *Outcome, texts map[*probedKey]string,
) (found map[*probedKey]string, lost map[*probedKey]error, err error) {
	found, lost = map[*probedKey]string{}, map[*probedKey]error{}
	misses := k.misses(out.Replay.Values, texts)
	for key, m := range misses {
		reached := ""
		if len(m.calls) > 0 {
			if reached, err = k.alsoReached(ctx, out, m.calls, misses); err != nil {
				return nil, nil, err
			}
		}
		found[key] = m.text
		for _, call := range m.calls {
			k.lost[call.ID] = true
		}
		const cause = "%s holds a value that chartwave cannot get the chart to generate again, and %s. " +
			"Give the value to the chart, or take the release over with the chart and the values that it runs with. For a new one, %s"
		switch {
		case m.hasChanged:
			lost[key] = fmt.Errorf(cause, key.Key, "the rest of its text is to change", key.ByRotating())
		case reached != "":
			lost[key] = fmt.Errorf(cause, key.Key, reached+" depends on that too", key.ByRotating())
		}
	}
	return found, lost, nil
}

func (k *replayer) misses(values map[string]draw.Value, texts map[*probedKey]string) map[*probedKey]*miss {
	misses := map[*probedKey]*miss{}
	for _, key := range k.keys {
		pieces := key.layout.read(texts[key])
		for _, at := range key.places {
			for i, c := range k.pairs[at.ID] {
				m := cmp.Or(misses[key], &miss{text: c.old.key.text})
				switch old := c.old; {
				case c.place != at, old.key.text == texts[key]:
					continue
				case old.key.AsFound != "" && !old.changed && !old.Left:
					m.text, m.hasChanged = string(old.key.AsFound), draw.Digest(texts[key]) != old.key.Rendered
					if old.Lost {
						m.calls = append(m.calls, at.Call)
					}
				case old.changed && old.piece == "" && !losesAWord(old.key.text, texts[key]):
					// The draw has gone from the key, and all that is there stays.
					continue
				case old.changed && c.mustBeKept(i == 0) && !isThere(values[at.ID], c, pieces[at.Slot]):
					m.calls, m.hasChanged = append(m.calls, at.Call), !DiffersOnlyAs(old.key.text, key.text, key.other)
				case c.isMadeAnotherWay() && values[at.ID].Text == old.Text:
					m.calls = append(m.calls, at.Call)
				default:
					continue
				}
				misses[key] = m
			}
		}
	}
	return misses
}

// isMadeAnotherWay reports whether a key that was a password and nothing else still is, but the chart now makes another of the draw.
func (c pair) isMadeAnotherWay() bool {
	old, today := c.old, c.key.layout
	isBare := today.Length == 1 && !slices.ContainsFunc(today.Lines[0].Fixed, func(fixed draw.Bytes) bool { return fixed != "" })
	return old.key.Key == c.key.Key && old.key.text != "" && !old.changed && old.Kind() == draw.Random && old.key.Layout.isOneSlot() &&
		isBare && (old.Shown && (!c.Shown || !today.isOneSlot()) || !slices.Equal(old.Sites, c.Sites))
}

// mustBeKept reports whether what an old place has may be the only copy of something. isFirst says that it is the
// draw's most authoritative.
func (c pair) mustBeKept(isFirst bool) bool {
	switch old := c.old; {
	case old.key.mayBeGiven && (!isFirst || old.piece == "" && !old.isDoubtful):
		return false
	case !old.key.stored && c.Kind() != draw.Random:
		// A hash or a certificate that is not right for today's arguments is out of date. One that was put there since is not.
		return false
	}
	return c.Shown || c.Unshown
}

// isThere reports whether the render has what the old place had. If that could not be read, it must have had the draw.
func isThere(value draw.Value, c pair, piece string) bool {
	if c.old.piece != "" {
		return piece == c.old.piece
	}
	if c.IsKey {
		return secrecy.Occurs(string(value.Key), c.old.key.text)
	}
	return secrecy.Occurs(string(value.Text), c.old.key.text)
}

// alsoReached names a field that depends on the draws, other than the missed keys and the annotations that only restart pods.
func (k *replayer) alsoReached(ctx context.Context, out *Outcome, calls []draw.Call, misses map[*probedKey]*miss) (string, error) {
	other, err := k.render(ctx, out.Replay.Varying(calls))
	if err != nil {
		return "", err
	}
	missed := map[Key]bool{}
	for key := range misses {
		missed[key.Key] = true
	}
	for _, d := range out.Result.Differences(other) {
		if !slices.Contains(d.Path, "annotations") && (!d.IsSecretData() || !missed[Key{d.Object.ID, d.Path[1]}]) {
			return fmt.Sprintf("%s of %s", d.Path, d.Object.ID), nil
		}
	}
	return "", nil
}
