// Package state picks, from the stack's state, what belongs to one chart, and turns that into evidence for its
// inventory. It is pure.
package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
)

// Chart is the chart whose resources are looked for.
type Chart struct {
	// Identities are the URNs that it has or may have had.
	Identities []engine.URN
	// Prefix is its input resourcePrefix, if any.
	Prefix *string
	Owner  object.Owner
	// CRDs are those that its record says are Kubernetes resources.
	CRDs []string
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
	// Objects are the chart's Kubernetes children, CRDs its Crd parts, and Members what its Objects resource holds.
	Objects, CRDs, Members map[object.ID]*engine.Entry
	// Review, Release, Prune, Uninstall and Holder, which is the Objects resource, are its other parts. Each may be nil.
	Review, Release, Prune, Uninstall, Holder *Part
	// Labels are its components, which have a name and no more.
	Labels []*engine.Entry
	// PolicyCopies are the components that have shown a replaced object to the policies, and HookCopies those that show the hooks.
	PolicyCopies, HookCopies []*engine.Entry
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
	s := State{
		Objects: map[object.ID]*engine.Entry{}, CRDs: map[object.ID]*engine.Entry{}, Members: map[object.ID]*engine.Entry{},
		marked: map[string]*engine.Entry{},
	}
	// The parts come first, since the Release says how the children are named.
	own := map[string]**Part{
		part.ReviewType: &s.Review, part.ReleaseType: &s.Release, part.PruneType: &s.Prune, part.UninstallType: &s.Uninstall, part.ObjectsType: &s.Holder,
	}
	for _, e := range entries {
		place := own[e.Type()]
		if place == nil {
			continue
		}
		p := newPart(e)
		if e.Type() == part.ReleaseType || e.Type() == part.UninstallType {
			s.AllParts = append(s.AllParts, p)
		}
		if chart.hasPart(e) {
			*place = p
		}
	}
	for _, e := range entries {
		if own[e.Type()] == nil {
			s.add(e, chart)
		}
	}
	return s
}

func (s *State) add(e *engine.Entry, chart Chart) {
	isOwn := !e.IsMember() && slices.ContainsFunc(chart.Identities, func(urn engine.URN) bool { return s.belongs(e, urn, chart) })
	switch {
	case e.IsMember():
		// Another chart's members are of no concern: that chart deletes one only while it is marked as its own.
		if s.Holder != nil && e.Holder == s.Holder.URN {
			s.Members[e.ID] = e
		}
	case e.IsPolicyCopy():
		s.addPolicyCopy(e, chart)
	case e.IsProvider():
		if e.ParentType() == "" {
			s.Providers = append(s.Providers, e.URN.Name())
		}
	case engine.IsChart(e.Type()):
		if slices.Contains(chart.Identities, e.URN) {
			s.Chart = e
		}
	case e.Type() == engine.HelmReleaseType:
		s.HelmReleases = append(s.HelmReleases, e)
	case isOwn && part.IsLabel(e.Type()):
		s.Labels = append(s.Labels, e)
	case isOwn && e.Type() == part.CRDType:
		s.CRDs[e.ID] = e
	case !engine.IsKubernetes(e.Type()):
	case isOwn:
		s.Objects[e.ID] = e
	case s.isMarked(e, chart):
		s.marked[e.UID] = e
	default:
		s.Others = append(s.Others, e)
	}
}

func (s *State) addPolicyCopy(e *engine.Entry, chart Chart) {
	name, shown, _ := strings.Cut(e.URN.Name(), engine.PolicyCopy)
	switch {
	case !slices.ContainsFunc(chart.Identities, func(urn engine.URN) bool { return under(e, urn) && urn.Name() == name }):
	case strings.HasPrefix(shown, engine.HookPrefix):
		s.HookCopies = append(s.HookCopies, e)
	default:
		s.PolicyCopies = append(s.PolicyCopies, e)
	}
}

// Refresh replaces the chart's children with what a refresh in this run has made of them. refreshed returns nil for a
// resource that no refresh has touched.
func (s State) Refresh(refreshed func(*engine.Entry) *engine.Entry) {
	if s.Release == nil || len(s.Objects) == 0 || refreshed(s.Release.Entry) == nil {
		return
	}
	for id, e := range s.Objects {
		s.Objects[id] = cmp.Or(refreshed(e), e)
	}
}

// IDs lists the objects that the state gives the chart.
func (s State) IDs() []object.ID {
	return slices.Concat(object.SortedIDs(s.Objects), object.SortedIDs(s.CRDs), object.SortedIDs(s.Members))
}

// Has reports whether the state gives the chart an object.
func (s State) Has(id object.ID) bool { return cmp.Or(s.Members[id], s.Objects[id], s.CRDs[id]) != nil }

// Label returns the chart's label of a type, or nil.
func (s State) Label(labelType string) *engine.Entry {
	if i := slices.IndexFunc(s.Labels, func(e *engine.Entry) bool { return e.Type() == labelType }); i >= 0 {
		return s.Labels[i]
	}
	return nil
}

// CopyOf returns the policy copy that a child continues, or nil. The chart may have had another name.
func (s State) CopyOf(child engine.Child) *engine.Entry {
	_, shown, _ := strings.Cut(child.Name, engine.PolicyCopy)
	for _, e := range slices.Concat(s.PolicyCopies, s.HookCopies) {
		if e.Type() == child.Type && strings.HasSuffix(e.URN.Name(), engine.PolicyCopy+shown) {
			return e
		}
	}
	return nil
}

// Stated is an object as it was last written, by the state's word, or nil.
func (s State) Stated(id object.ID) object.Fields {
	return cmp.Or(s.Members[id], s.Objects[id]).Inputs()
}

// ManagedElsewhere has the UIDs of the objects that other resources of the stack manage.
func (s State) ManagedElsewhere() map[string]bool {
	uids := map[string]bool{}
	for _, e := range s.Others {
		if !e.Held {
			uids[e.UID] = true
		}
	}
	return uids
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
func (s State) belongs(e *engine.Entry, identity engine.URN, chart Chart) bool {
	switch {
	case !under(e, identity):
		return false
	case part.IsLabel(e.Type()):
		return strings.HasPrefix(e.URN.Name(), identity.Name()+part.Labels[e.Type()])
	}
	prefixes, owners := []string{*cmp.Or(chart.Prefix, new(identity.Name()))}, []object.Owner{chart.Owner, {}}
	if s.Release != nil {
		prefixes, owners = append(prefixes, s.Release.Prefix), append(owners, s.Release.Owner)
	}
	if !slices.ContainsFunc(prefixes, func(prefix string) bool { return named(e, prefix) }) {
		return false
	}
	// A refresh copies into the state the marks of an object that has been given to another release.
	namers := s.Namers(e)
	if len(namers) == 1 {
		return namers[0] == s.Release || s.Release == nil && namers[0].Owner == chart.Owner
	}
	return slices.Contains(owners, e.Owner)
}

func (s State) isMarked(e *engine.Entry, chart Chart) bool {
	namers := s.Namers(e)
	return e.InChart() && (e.Owner == chart.Owner || e.ID.Is(object.CRD) && slices.Contains(chart.CRDs, e.ID.Name)) &&
		(len(namers) == 0 || slices.ContainsFunc(namers, func(p *Part) bool { return p.Owner == chart.Owner }))
}

// Namers lists the Release parts whose chart would give a child the URN that e has.
func (s State) Namers(e *engine.Entry) []*Part {
	var namers []*Part
	for _, p := range s.AllParts {
		if p.Type() == part.ReleaseType && p.ParentType() == e.ParentType() && named(e, p.Prefix) {
			namers = append(namers, p)
		}
	}
	return namers
}

// named reports whether e has the name that a chart with the given prefix gives its children.
func named(e *engine.Entry, prefix string) bool {
	rest, ok := strings.TrimSuffix(e.URN.Name(), engine.HeldSuffix), true
	if prefix != "" {
		rest, ok = strings.CutPrefix(rest, prefix+":")
	}
	if !ok {
		return false
	}
	namespace, ok := strings.CutSuffix(rest, e.ID.Name)
	return ok && (namespace == "" || strings.HasSuffix(namespace, "/") && !strings.Contains(namespace, ":"))
}

// Find returns the child that manages an object, or nil. live is the object in the cluster, if any.
func (s State) Find(id object.ID, live object.Fields) *engine.Entry {
	if e := s.Objects[id]; e != nil || live == nil {
		return e
	}
	return s.marked[live.UID()]
}

// HasToken reports whether a Release or an Uninstall of the stack has one of the tokens.
func (s State) HasToken(tokens ...string) bool {
	return slices.ContainsFunc(s.AllParts, func(p *Part) bool { return p.State.Token != "" && slices.Contains(tokens, p.State.Token) })
}
