// Package state picks, from the stack's state, what belongs to one chart. That tells an object that Pulumi
// manages from one that merely exists. It is pure.
package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// Chart is the chart whose inventory is taken.
type Chart struct {
	// Identities are the URNs that it has or may have had.
	Identities []engine.URN
	// Prefix is its input resourcePrefix, if any.
	Prefix *string
	Owner  object.Owner
	// CRDs are those that its record says are Kubernetes resources.
	CRDs []string
	// Compact is its input of that name, and ObjectsToken is as in its record.
	Compact      bool
	ObjectsToken string
}

// Part is a chart's part in the state.
type Part struct {
	*engine.Entry
	State part.State
	// Prefix, Salt, Revision and Attempt are a Release's.
	Prefix, Salt      string
	Revision, Attempt int
}

// State is the stack's state as one chart sees it. Its zero value is an empty stack.
type State struct {
	// Objects are the chart's Kubernetes children, and Parts its other ones.
	Objects map[object.ID]*engine.Entry
	Parts   []*Part
	// Release, Uninstall and Holder, which is the Objects resource, are among Parts, or nil.
	Release, Uninstall, Holder *Part
	// DeleteHooks is the component of that name, or nil.
	DeleteHooks *engine.Entry
	// AllParts are the Release and Uninstall parts of every chart, and HelmReleases the helm.v3.Release resources.
	AllParts     []*Part
	HelmReleases []*engine.Entry
	// Chart is the chart itself, or nil. Providers are the names of the Kubernetes providers that have no parent.
	Chart     *engine.Entry
	Providers []string
	// Others are all Kubernetes resources but the chart's.
	Others []*engine.Entry
	// marked are children that bear the release's name under another URN, by UID: the chart has been renamed,
	// or its resourcePrefix changed.
	marked map[string]*engine.Entry
}

func newPart(e *engine.Entry) *Part {
	inputs := e.Inputs()
	state, _ := part.Decode(inputs) // a gate has none
	return &Part{
		Entry: e, State: state, Prefix: inputs.Str("resourcePrefix"), Salt: inputs.Str("salt"),
		Revision: int(inputs.Count("revision")), Attempt: int(inputs.Count("attempt")),
	}
}

// Take sorts the state's entries.
func Take(entries []*engine.Entry, chart Chart) State {
	inv := State{Objects: map[object.ID]*engine.Entry{}, marked: map[string]*engine.Entry{}}
	for _, e := range entries {
		if e.Type() != part.ReleaseType && e.Type() != part.UninstallType {
			continue
		}
		p := newPart(e)
		inv.AllParts = append(inv.AllParts, p)
		if !chart.hasPart(e) {
			continue
		}
		if inv.Parts = append(inv.Parts, p); e.Type() == part.ReleaseType {
			inv.Release = p
		} else {
			inv.Uninstall = p
		}
	}
	inv.findHolder(entries, chart)
	for _, e := range entries {
		own := e.Holder == "" && slices.ContainsFunc(chart.Identities, func(urn engine.URN) bool { return inv.belongs(e, urn, chart) })
		switch {
		case e.Holder != "", e.Type() == part.ObjectsType:
		case e.IsProvider():
			if e.ParentType() == "" {
				inv.Providers = append(inv.Providers, e.URN.Name())
			}
		case engine.IsChart(e.Type()):
			if slices.Contains(chart.Identities, e.URN) {
				inv.Chart = e
			}
		case e.Type() == engine.HelmReleaseType:
			inv.HelmReleases = append(inv.HelmReleases, e)
		case !engine.IsKubernetes(e.Type()):
			if own {
				inv.Parts = append(inv.Parts, newPart(e))
			}
			if own && e.Type() == part.DeleteHooksType {
				inv.DeleteHooks = e
			}
		case own:
			inv.Objects[e.ID] = e
		case inv.isMarked(e, chart):
			inv.marked[e.UID] = e
		default:
			inv.Others = append(inv.Others, e)
		}
	}
	inv.addMembers(entries, chart)
	return inv
}

// hasPart reports whether e is one of the parts that bear the chart's name.
func (c Chart) hasPart(e *engine.Entry) bool {
	return slices.ContainsFunc(c.Identities, func(urn engine.URN) bool { return under(e, urn) && e.URN.Name() == urn.Name() })
}

func under(e *engine.Entry, chart engine.URN) bool {
	return e.ParentType() == string(chart.QualifiedType())
}

// belongs reports whether an object, a Crd or a gate is a child of the chart under the given identity. A URN does
// not name the parent, so this goes by the child's name, and by its marks where two charts may share a prefix.
func (inv State) belongs(e *engine.Entry, identity engine.URN, chart Chart) bool {
	switch {
	case !under(e, identity), e.Type() == part.ReleaseType, e.Type() == part.UninstallType:
		return false
	case e.Type() == part.GateType:
		return strings.HasPrefix(e.URN.Name(), identity.Name()+part.GateInfix)
	case e.Type() == part.DeleteHooksType:
		return strings.HasPrefix(e.URN.Name(), identity.Name()+part.DeleteHooksInfix)
	}
	prefixes, owners := []string{*cmp.Or(chart.Prefix, new(identity.Name()))}, []object.Owner{chart.Owner, {}}
	if inv.Release != nil {
		prefixes, owners = append(prefixes, inv.Release.Prefix), append(owners, inv.Release.Owner)
	}
	if !slices.ContainsFunc(prefixes, func(prefix string) bool { return named(e, prefix) }) {
		return false
	}
	// A refresh copies into the state the marks of an object that has been given to another release.
	namers := inv.Namers(e)
	if len(namers) == 1 {
		return namers[0] == inv.Release || inv.Release == nil && namers[0].Owner == chart.Owner
	}
	return slices.Contains(owners, e.Owner)
}

func (inv State) isMarked(e *engine.Entry, chart Chart) bool {
	namers := inv.Namers(e)
	return e.InChart() && (e.Owner == chart.Owner || e.ID.Is(object.CRD) && slices.Contains(chart.CRDs, e.ID.Name)) &&
		(len(namers) == 0 || slices.ContainsFunc(namers, func(p *Part) bool { return p.Owner == chart.Owner }))
}

// Namers lists the Release parts whose chart would give a child the URN that e has.
func (inv State) Namers(e *engine.Entry) []*Part {
	var namers []*Part
	for _, p := range inv.AllParts {
		if p.Type() == part.ReleaseType && p.ParentType() == e.ParentType() && named(e, p.Prefix) {
			namers = append(namers, p)
		}
	}
	return namers
}

// named reports whether e has the name that a chart with the given prefix gives its children.
func named(e *engine.Entry, prefix string) bool {
	rest, ok := strings.CutPrefix(e.URN.Name(), prefix+":")
	if prefix == "" {
		rest, ok = e.URN.Name(), true
	}
	if !ok {
		return false
	}
	name := e.ID.Name
	if e.Type() == part.CRDType {
		name = e.Inputs().Str("crd")
	}
	namespace, ok := strings.CutSuffix(rest, name)
	return ok && (namespace == "" || strings.HasSuffix(namespace, "/") && !strings.Contains(namespace, ":"))
}

// Find returns the child that manages an object, or nil. live is the object in the cluster, if any.
func (inv State) Find(id object.ID, live object.Fields) *engine.Entry {
	if e := inv.Objects[id]; e != nil || live == nil {
		return e
	}
	return inv.marked[live.UID()]
}

// HasCRD reports whether the chart has a Crd part for the CRD.
func (inv State) HasCRD(id object.ID) bool {
	return inv.CRD(id) != nil
}

// CRD returns that part, or nil.
func (inv State) CRD(id object.ID) *Part {
	if i := slices.IndexFunc(inv.Parts, func(p *Part) bool { return p.State.CRD == id.Name }); i >= 0 && id.Is(object.CRD) {
		return inv.Parts[i]
	}
	return nil
}

// HasToken reports whether a Release or an Uninstall of the stack has one of the tokens.
func (inv State) HasToken(tokens ...string) bool {
	return slices.ContainsFunc(inv.AllParts, func(p *Part) bool { return p.State.Token != "" && slices.Contains(tokens, p.State.Token) })
}
