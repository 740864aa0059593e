package part

import (
	"sync/atomic"

	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// Shown carries the inputs that show objects, of the Review or the Objects part, between a run and that part's provider
// methods. They do not go with the registration, where a transform would change each object a second time. Check puts
// them in, and the engine then holds them against the plan and the policies.
type Shown struct {
	inputs atomic.Pointer[map[string]any]
	passed atomic.Pointer[engine.Value]
}

// Set gives the inputs.
func (s *Shown) Set(inputs map[string]any) { s.inputs.Store(&inputs) }

// Inputs is nil for a run that leaves the chart as it is.
func (s *Shown) Inputs() map[string]any {
	if inputs := s.inputs.Load(); inputs != nil {
		return *inputs
	}
	return nil
}

// Pass notes the inputs as the engine has accepted them, with any remediations.
func (s *Shown) Pass(inputs engine.Value) { s.passed.Store(&inputs) }

// Passed returns false if the engine has left the part out of the run.
func (s *Shown) Passed() (engine.Value, bool) {
	if passed := s.passed.Load(); passed != nil {
		return *passed, true
	}
	return engine.Value{}, false
}
