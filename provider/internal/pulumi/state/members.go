package state

import (
	"cmp"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// This file adds what a compact chart keeps in its Objects resource. Another chart's members are of no concern:
// that chart deletes one only while it is marked as its own.

func (inv *State) findHolder(entries []*engine.Entry, chart Chart) {
	for _, e := range entries {
		if e.Type() != part.ObjectsType {
			continue
		}
		if p := newPart(e); chart.hasPart(e) || p.State.Token == chart.ObjectsToken {
			inv.Holder, inv.Parts = p, append(inv.Parts, p)
		}
	}
}

// addMembers adds each member, unless a child of the same object still has the say: one that is yet to be handed over,
// or is being taken back.
func (inv *State) addMembers(entries []*engine.Entry, chart Chart) {
	yields := func(child *engine.Entry) bool { return child == nil || child.HandedOver && chart.Compact }
	for _, e := range entries {
		switch {
		case inv.Holder == nil || e.Holder != inv.Holder.URN:
		case engine.IsKubernetes(e.Type()):
			if yields(cmp.Or(inv.Objects[e.ID], inv.marked[e.UID])) {
				inv.Objects[e.ID] = e
			}
		default:
			member := newPart(e)
			if child := inv.CRD(object.Named(object.CRD, "", member.State.CRD)); child == nil {
				inv.Parts = append(inv.Parts, member)
			} else if yields(child.Entry) {
				*child = *member
			}
		}
	}
}
