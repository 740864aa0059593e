package generated

import (
	"fmt"
	"maps"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file refuses a render in which a password may be lost, or may pass to something else.

// refusals has one for each password that would be new although it may be an old one.
func (p *pairing) refusals() (problems []error) {
	today, old := p.leftovers()
	vanished := p.vanished()
	for _, at := range today {
		if at.Kind() != draw.Random || p.Rotates(at.key.secret, at.key.Name) {
			continue
		}
		if i := slices.IndexFunc(old, func(o *oldPlace) bool { return o.Kind() == draw.Random && p.mayBeOne(pair{at, o}) }); i >= 0 {
			problems = append(problems, MayBeTheSame(old[i].key.Key, at.key.Key))
		} else if i := slices.IndexFunc(vanished, func(k Key) bool { return k.Secret == at.key.Secret || k.Name == at.key.Name }); i >= 0 {
			problems = append(problems, MayBeTheSame(vanished[i], at.key.Key))
		}
	}
	return problems
}

// MayBeTheSame is the refusal for a value that has gone, and a generated one that has come.
func MayBeTheSame(gone, come Key) error {
	return fmt.Errorf("%s loses a value and %s gains a generated one, and chartwave cannot tell whether they are the same. "+
		"To keep the old one, make fewer changes at once, or give it as a value. For a new one, %s", gone, come, come.ByRotating())
}

// vanished lists the keys that have left since the last render, and that may have held a password although the memory has no draws of them.
func (p *pairing) vanished() (keys []Key) {
	for _, secret := range object.SortedIDs(p.Last) {
		for _, name := range slices.Sorted(maps.Keys(p.Last[secret])) {
			key := Key{secret, name}
			mayBePassword := p.LastIsForeign || p.Memory.textOf(key) != ""
			if _, stays := p.rendered[secret][name]; !stays && p.Memory.versionsOf(key) == nil && mayBePassword {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// checkShuffles refuses a password that the chart shuffles from another text than before, which no replay can give.
func (k *replayer) checkShuffles(kept, final map[string]draw.Value) (problems []error) {
	for _, call := range k.calls() {
		at, hasChanged := k.places[call.ID], kept[call.ID].Text != "" && kept[call.ID].Text != final[call.ID].Text
		if call.Function == "shuffle" && at != nil && hasChanged && !slices.ContainsFunc(at[0].key.places, func(in *place) bool { return k.rotated[in.ID] }) {
			problems = append(problems, fmt.Errorf("%s holds a value that chartwave cannot get the chart to generate again, since the text that it shuffles "+
				"has changed. Give the value to the chart. For a new one, %s", at[0].key.Key, at[0].key.ByRotating()))
		}
	}
	return problems
}
