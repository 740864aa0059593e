package dryrun

import (
	"maps"
	"slices"
	"sync"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
)

// warnings gathers what the dry runs have to say besides refusals, each text once.
type warnings struct {
	mu sync.Mutex
	// about has the objects of each text.
	about map[string][]string
}

// add takes "" for a text that is about no object.
func (w *warnings) add(what, message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.about[message], what) {
		w.about[message] = append(w.about[message], what)
	}
}

func (w *warnings) list() (all []string) {
	for _, message := range slices.Sorted(maps.Keys(w.about)) {
		if objects := slices.Sorted(slices.Values(w.about[message])); objects[0] != "" {
			message = text.List(objects) + ": " + message
		}
		all = append(all, message)
	}
	return all
}
