package render

import (
	"encoding/json"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Event is a moment at which hooks run.
type Event string

// The events, as the annotation helm.sh/hook spells them.
const (
	PreInstall   Event = "pre-install"
	PostInstall  Event = "post-install"
	PreUpgrade   Event = "pre-upgrade"
	PostUpgrade  Event = "post-upgrade"
	PreRollback  Event = "pre-rollback"
	PostRollback Event = "post-rollback"
	PreDelete    Event = "pre-delete"
	PostDelete   Event = "post-delete"
	Test         Event = "test"
)

// Policy is an occasion on which a hook is deleted, or its log is shown.
type Policy string

// The policies, as Helm's annotations spell them.
const (
	BeforeCreation Policy = "before-hook-creation"
	OnSuccess      Policy = "hook-succeeded"
	OnFailure      Policy = "hook-failed"
)

// Hook is a hook object, with what Helm has read from its annotations.
type Hook struct {
	*object.Object
	helm *helmrelease.Hook
}

// StoredHooks are hooks as Helm's record has them.
type StoredHooks []*helmrelease.Hook

// Events lists the moments at which the hook runs.
func (h Hook) Events() []Event {
	events := make([]Event, len(h.helm.Events))
	for i, event := range h.helm.Events {
		events[i] = Event(event)
	}
	return events
}

// RunsAt reports whether the hook runs at an event.
func (h Hook) RunsAt(event Event) bool {
	return slices.Contains(h.helm.Events, helmrelease.HookEvent(event))
}

// Weight orders the hooks of an event.
func (h Hook) Weight() int { return h.helm.Weight }

// HasDeletePolicy reports whether the hook names any.
func (h Hook) HasDeletePolicy() bool { return len(h.helm.DeletePolicies) > 0 }

// IsDeleted reports whether the hook has a delete policy, or has it by default.
func (h Hook) IsDeleted(policy Policy) bool {
	if !h.HasDeletePolicy() {
		return policy == BeforeCreation
	}
	return slices.Contains(h.helm.DeletePolicies, helmrelease.HookDeletePolicy(policy))
}

// ShowsLog reports whether the hook has an output log policy.
func (h Hook) ShowsLog(policy Policy) bool {
	return slices.Contains(h.helm.OutputLogPolicies, helmrelease.HookOutputLogPolicy(policy))
}

// Start notes, for Helm's record, that the hook runs.
func (h Hook) Start() {
	h.helm.LastRun = helmrelease.HookExecution{StartedAt: helmtime.Now(), Phase: helmrelease.HookPhaseRunning}
}

// HasBegun reports whether it has been started in this run.
func (h Hook) HasBegun() bool { return !h.helm.LastRun.StartedAt.IsZero() }

// IsRunning reports whether the hook has started, and not ended.
func (h Hook) IsRunning() bool { return h.helm.LastRun.Phase == helmrelease.HookPhaseRunning }

// End notes how the hook has ended.
func (h Hook) End(succeeded bool) {
	h.helm.LastRun.CompletedAt, h.helm.LastRun.Phase = helmtime.Now(), helmrelease.HookPhaseFailed
	if succeeded {
		h.helm.LastRun.Phase = helmrelease.HookPhaseSucceeded
	}
}

// WithBody is the hook with another body, which Helm's record then has too.
func (h Hook) WithBody(body object.Fields) (Hook, error) {
	manifest, err := yaml.Marshal(body)
	changed := Hook{Object: object.New(body, h.Source), helm: new(*h.helm)}
	changed.helm.Manifest, changed.Hidden = string(manifest), h.Hidden
	return changed, err
}

// Copier returns a function that copies hooks, so that their runs can be noted apart from the render's. Hooks that
// came from one document go on sharing their notes.
func Copier() func(Hook) Hook {
	copies := map[*helmrelease.Hook]*helmrelease.Hook{}
	return func(h Hook) Hook {
		if copies[h.helm] == nil {
			copies[h.helm] = new(*h.helm)
		}
		return Hook{Object: h.Object, helm: copies[h.helm]}
	}
}

// With adds a hook as it was rendered. Its later runs show in the result.
func (s StoredHooks) With(h Hook) StoredHooks {
	if slices.Contains(s, h.helm) {
		return s
	}
	return append(s, h.helm)
}

// WithFinal adds a hook as it is now, with all patches and rules applied, for a run that has no chart at hand.
func (s StoredHooks) WithFinal(h Hook) (StoredHooks, error) {
	manifest, err := json.Marshal(h.Body)
	stored := *h.helm
	stored.Manifest, stored.LastRun = string(manifest), helmrelease.HookExecution{}
	return append(s, &stored), err
}
