package drift

import (
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Shared is a field that is managed as a whole, such as a selector or a list of routes, and of which a part is a controller's. An apply
// could only overwrite it. So that leaves it out, and the chart's part is merged into the field as it is at the moment of the write.
type Shared struct {
	Keys []string
	// Given is the chart's part as it was last written.
	Given any
	// Argo is nil for a map to which some other controller has added keys.
	Argo *argo.Share
}

// Path leads to the field.
func (s Shared) Path() Path { return ParsePath(strings.Join(s.Keys, ".")) }

// Merge gives the field with the chart's part as wanted, and the controller's as it is in live.
func (s Shared) Merge(wanted, live any) any {
	if s.Argo != nil {
		return s.mergeArgos(wanted, live)
	}
	entries, isMap := wanted.(map[string]any)
	if !isMap {
		return wanted
	}
	merged := maps.Clone(entries)
	for key, value := range object.Children(live) {
		if object.At(s.Given, key) == nil && object.At(wanted, key) == nil {
			merged[key.(string)] = value
		}
	}
	return merged
}

// shareWithArgo adds the fields that Argo writes to, also before it has, since it may begin at any moment.
func (s Subject) shareWithArgo(f *Foreign) {
	if s.Argo == nil || !s.Live.IsWhole() {
		return
	}
	for _, path := range argo.Paths(s.Want.ID()) {
		keys := strings.Split(path, ".")
		shared, wanted, live := Shared{Keys: keys, Given: s.Given.Get(keys...), Argo: s.Argo}, s.Want.Get(keys...), s.Live.Get(keys...)
		if isEmpty(wanted) || live == nil || covered(f.Paths, shared.Path()) {
			continue
		}
		// Otherwise the chart's part has been edited, which is drift as anywhere else.
		if agrees(live, field{path: shared.Path(), value: shared.Merge(shared.Given, live)}) {
			f.Paths = append(f.Paths, shared.Path())
		}
		f.share(shared, wanted, live)
	}
}

// shareMap adds a wanted field if it is a map to which a controller has added a key, and in which that has changed none of the chart's.
func (s Subject) shareMap(f *Foreign, w field) {
	wanted, isMap := w.value.(map[string]any)
	keys := strings.Split(w.path.String(), ".")
	isOthers := len(w.holders) > 0 && !slices.ContainsFunc(w.holders, func(m manager) bool { return !m.isController() && m.name != object.SharedManager })
	if !isMap || len(wanted) == 0 || !isOthers || covered(f.Paths, w.path) || slices.Contains(f.Ignored, w.path.String()) {
		return
	}
	live, given := map[string]any(s.Live.Map(keys...)), map[string]any(s.Given.Map(keys...))
	hasAddition := slices.ContainsFunc(slices.Collect(maps.Keys(live)), func(key string) bool { return wanted[key] == nil && given[key] == nil })
	if hasAddition && (Satisfies(live, given) || Satisfies(live, wanted)) {
		f.Paths = append(f.Paths, w.path)
		f.share(Shared{Keys: keys, Given: given}, wanted, live)
	}
}

func (f *Foreign) share(shared Shared, wanted, live any) {
	f.Shared, f.Ignored = append(f.Shared, shared), append(f.Ignored, shared.Path().String())
	f.IgnoredValues = append(f.IgnoredValues, Value{shared.Path(), shared.Merge(wanted, live)})
}
