package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/inputs"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// This file words the operations that no diff explains.

// losses names what is deleted and cannot be rendered again.
func (r Update) losses() []string {
	var lost []string
	for _, op := range r.Checked.Operations.All() {
		switch {
		case !op.DataLoss && (!op.IsCustom() || op.IsWorkload() || op.Deletion == nil || op.Live == nil):
		case op.Is(object.StatefulSet):
			lost = append(lost, "the volumes of "+op.String())
		case op.Action == operation.Recreate:
			lost = append(lost, op.String()+" (replaced by an empty one)")
		case op.Is(object.CRD):
			lost = append(lost, op.String()+" and all objects of it, unless another release ships it")
		case op.Is(object.Namespace):
			lost = append(lost, op.String()+" and all objects of it")
		default:
			lost = append(lost, op.String())
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return []string{"to be deleted, with any data: " + text.All(lost)}
}

func (r Update) replacements() (notes []string) {
	for _, op := range r.Checked.Operations.Wanted {
		if op.Action == operation.Recreate {
			notes = append(notes, describeRecreate(op))
		}
		if workloads := op.Wanted.Node.Follows; workloads != nil {
			notes = append(notes, fmt.Sprintf("%s changes its selector when the new pods of %s are ready", op.ID, cmp.Or(text.List(workloads), "another chart")))
		}
		notes = append(notes, r.sharedChanges(op)...)
		if op.Action != operation.Recreate && slices.ContainsFunc(r.Checked.Operations.Predecessors(op), isLeftRunning) {
			notes = append(notes, fmt.Sprintf("%s was replaced by an earlier update, and its old pods go when it is ready", op.ID))
		}
		for _, old := range op.Displaces {
			notes = append(notes, fmt.Sprintf("%s is deleted before %s is written, which needs %s", old.ID, op.ID, old.Needed))
		}
	}
	return notes
}

func isLeftRunning(op *operation.Operation) bool {
	return op.Live.Get("metadata", "ownerReferences") == nil
}

// outages names what will not answer for a while.
func (r Update) outages() (warnings []string) {
	for _, op := range r.Checked.Operations.Wanted {
		if op.Outage != "" {
			warnings = append(warnings, fmt.Sprintf("%s will be down for a while: %s", op.ID, op.Outage))
		}
	}
	return warnings
}

func describeRecreate(op *operation.Operation) string {
	if len(op.Immutable) == 0 {
		return fmt.Sprintf("%s has failed, and runs again", op.ID)
	}
	note := fmt.Sprintf("%s is replaced, since %s cannot change", op.ID, text.All(op.Immutable))
	switch {
	case op.LosesVolumes():
		return note + "; its new pods do not get the claims of a template that has gone"
	case op.OrphansPods() && op.OwnsReplicaSets():
		note += "; its old pods serve until the new ones are ready"
	case op.OrphansPods() && len(op.Wanted.Body.List("spec", "volumeClaimTemplates")) > len(op.Live.List("spec", "volumeClaimTemplates")):
		if !readiness.RollsAllPods(op.Wanted.Body) || !op.Wanted.Node.Awaited {
			return note + "; delete its pods to give them their new volumes, the first one first"
		}
		return note + "; its pods are replaced one at a time, to get their new volumes"
	case op.OrphansPods():
		note += "; its pods and volumes stay as they are"
	}
	if slices.Contains(op.Immutable, "spec.volumeClaimTemplates") && op.Wanted.Body.List("spec", "volumeClaimTemplates") != nil {
		note += ". The claims that exist keep their size and class: only new ones follow the template, so expand those by hand"
	}
	return note
}

// wanted tells of the wanted objects that others have changed, or that cannot be as the chart says.
func (r Update) wanted() (notes, warnings []string) {
	for _, op := range r.Checked.Operations.Wanted {
		// After a refusal for drift, nothing undoes them.
		if len(op.UndoneEdits()) > 0 && r.Checked.Drift == nil {
			notes = append(notes, r.undoneEdits(op))
		}
		if left := op.LeftEdits(); len(left) > 0 && r.In.Drift == inputs.DriftWarn {
			warnings = append(warnings, fmt.Sprintf("%s was edited: %s. The next upgrade undoes that, as `drift: repair` would now; "+
				"to keep it, name the field in a rule's ignoreChanges", op.ID, drift.Describe(left)))
		}
		if len(op.Added) > 0 && (r.In.Drift == inputs.DriftWarn || r.In.Drift == inputs.DriftRepair) {
			warnings = append(warnings, fmt.Sprintf("%s has additions: %s. No update removes them; "+
				"take them out by hand, put them into the chart, or name them in a rule's ignoreChanges", op.ID, drift.Describe(op.Added)))
		}
		if op.Missing && op.Is(object.Rollout) && argo.WaitsForApproval(op.Wanted.Body) {
			warnings = append(warnings, fmt.Sprintf("%s has no stable version any more, so Argo gives the chart's all traffic without waiting for a promotion", op.ID))
		}
		if op.ScalesClaimsAway() {
			warnings = append(warnings, fmt.Sprintf("%s loses pods, and its persistentVolumeClaimRetentionPolicy then deletes their volumes", op.ID))
		}
		if op.LeftAsIs != "" && op.Warns {
			warnings = append(warnings, fmt.Sprintf("%s stays as it is, since %s", op.ID, op.LeftAsIs))
		}
		if op.LiveValues != nil && r.Loaded.SecretsInUse != nil && r.In.Drift != inputs.DriftIgnore {
			var paths []drift.Path
			for _, value := range op.LiveValues {
				paths = append(paths, value.Path)
			}
			notes = append(notes, fmt.Sprintf("%s was edited: %s. The chart generates that or looks it up, so it stays", op.ID, text.List(paths)))
		}
		if op.Wanted.Shared && op.Writes() && op.Live != nil {
			notes = append(notes, crd.Describe(op.Wanted.Body, op.Live, op.Action == operation.Adopt))
		}
	}
	return notes, warnings
}

// leaving tells of the objects that have left the chart and stay, and of those that go although the state lacks them.
func (r Update) leaving() (notes, warnings []string) {
	var orphans []object.ID
	for _, op := range r.Checked.Operations.Leaving {
		if op.Action == operation.Delete && !op.IsPredecessor() && !r.Observed.Stack.Has(op.ID) {
			orphans = append(orphans, op.ID)
		}
		if op.IsPostponed() {
			warning := fmt.Sprintf("%s has left the chart, and waits for a later update, since %s", op.ID, op.Reason)
			if op.SelectedBy != nil {
				warning += fmt.Sprintf(". Change the selector of %s, or stop those pods with: %s", text.List(op.SelectedBy), deleteCommand(op.ID))
			}
			warnings = append(warnings, warning)
		}
		if op.Action != operation.Release {
			continue
		}
		note := fmt.Sprintf("%s has left the chart and is retained", op.ID)
		if op.Reason != apply.IsRetained {
			note += ", since " + string(op.Reason)
		}
		switch {
		case op.Entry.Original != nil && op.IsOurs():
			notes = append(notes, note+"; it is given back as it was")
		case op.MayHoldData() && op.IsOurs() && !op.Entry.Adopted:
			warnings = append(warnings, note+". To delete it and its data: "+deleteCommand(op.ID))
		default:
			notes = append(notes, note)
		}
	}
	if len(orphans) > 0 {
		notes = append(notes, "part of the release although the stack's state lacks it, and to be deleted: "+text.List(orphans))
	}
	return notes, warnings
}

// deleteCommand needs no quotes, since the API server has accepted these names.
func deleteCommand(id object.ID) string {
	command := fmt.Sprintf("kubectl delete %s %s", strings.ToLower(id.Kind), id.Name)
	if id.Namespace != "" {
		command += " -n " + id.Namespace
	}
	return command
}

// undoneEdits shows what a write takes back. No diff does, since the engine compares with its state and not with the cluster.
func (r Update) undoneEdits(op *operation.Operation) string {
	heading := fmt.Sprintf("%s was edited, and takes the chart's values again: %s", op.ID, drift.Describe(op.UndoneEdits()))
	fields := r.comparisonFor(op)
	for _, edit := range op.UndoneEdits() {
		fields.compare(edit.Live, drift.At(op.Wanted.Body, edit.Path), edit.Path)
	}
	if len(fields.lines) == 0 {
		return heading
	}
	return fields.under(heading)
}

// sharedChanges shows the chart's changes to the fields in which a controller has a part. A child's diff leaves those out.
func (r Update) sharedChanges(op *operation.Operation) []string {
	if !op.Writes() || op.Foreign.Shared == nil || r.Backend.Stated(op.ID, op.Live) == nil {
		return nil
	}
	fields := r.comparisonFor(op)
	for _, shared := range op.Foreign.Shared {
		fields.compare(shared.Given, op.Wanted.Body.Get(shared.Keys...), shared.Path())
	}
	if len(fields.lines) == 0 {
		return nil
	}
	return []string{fields.under(fmt.Sprintf("%s also changes here, and keeps what its controller has set", op.ID))}
}

func (r Update) comparisonFor(op *operation.Operation) *comparison {
	var unprintable secrecy.Set
	unprintable.AddStrings(r.unprintable()...)
	hidden := slices.Concat(op.Wanted.Node.Hidden, r.hiddenBefore(op.ID))
	return &comparison{secrets: []*secrecy.Set{&unprintable}, hiddenPaths: hidden, sensitive: func(path string) bool {
		return op.Is(object.Secret) || credential.MatchString(path)
	}}
}
