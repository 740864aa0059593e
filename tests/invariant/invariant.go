// Package invariant watches a stack's commands for what must never happen, whatever a test is about. It knows nothing
// of chartwave's code: it goes by the API server's audit log, the objects, Helm's record, the state and the output.
package invariant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/tests/cluster"
	"github.com/chartwave/pulumi-chartwave/tests/stack"
)

// Invariant is one thing that must hold.
type Invariant string

// The invariants.
const (
	// DeletesSafely is that an update deletes nothing that holds data, that no release of the stack owned, or that a chart still wants.
	DeletesSafely Invariant = "unsafe deletion"
	// SucceedsTruly is that after a successful update the cluster has what was rendered, and no object that nothing records.
	SucceedsTruly Invariant = "false success"
	// HidesSecrets is that no secret shows in the output, the state or a saved plan.
	HidesSecrets Invariant = "leaked secret"
	// KeepsToPreview is that a preview writes nothing, and an update only what its preview named.
	KeepsToPreview Invariant = "unannounced write"
	// SparesPods is that no pod is stopped whose template did not change.
	SparesPods Invariant = "needless restart"
)

// Violation is a breach of an invariant.
type Violation struct {
	Invariant Invariant
	// Detail begins with what it is about, mostly as "Kind/name".
	Detail string
}

func (v Violation) String() string { return fmt.Sprintf("%s: %s", v.Invariant, v.Detail) }

// Watcher checks the commands of one stack.
type Watcher struct {
	Cluster *cluster.Cluster
	Stack   *stack.Stack
	// Namespace gives the namespace of the stack's releases. Covers tells the stack's objects from other tests'.
	Namespace func() string
	Covers    func(namespace, name string) bool
	// Report is given the violations of each command, with its output, and an error if they could not be looked for.
	Report func(violations []Violation, output string, err error)

	secrets []string
	// told is all that the commands have printed so far.
	told strings.Builder
}

// command is all that is known of one command once it has ended.
type command struct {
	args          []string
	output        string
	failed        bool
	before, after *snapshot
	// writes are chartwave's and the Kubernetes provider's. disturbed says that somebody else wrote meanwhile.
	writes    []cluster.Write
	disturbed bool
	// state is the stack's state as it is stored, with its secrets encrypted.
	state string
}

func (c *command) has(flags ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(flags, arg) })
}

func (c *command) isUpdate() bool  { return c.args[0] == "up" }
func (c *command) isPreview() bool { return c.args[0] == "preview" || c.has("--preview-only") }

// Observe is for stack.Stack's field of that name.
func (w *Watcher) Observe(args []string) func(output string, err error) {
	c := &command{args: args}
	if !slices.Contains([]string{"up", "preview", "destroy", "refresh"}, args[0]) {
		return func(string, error) {}
	}
	ctx := context.Background()
	earlier, err := w.Cluster.Writes()
	if c.isUpdate() && err == nil {
		c.before, err = takeSnapshot(ctx, w.Cluster, w.Namespace())
	}
	return func(output string, failure error) {
		c.output, c.failed = output, failure != nil
		w.told.WriteString(output)
		if err := errors.Join(err, w.gather(ctx, c, len(earlier))); err != nil {
			w.Report(nil, output, err)
			return
		}
		violations, err := w.check(ctx, c)
		w.Report(violations, output, err)
	}
}

func (w *Watcher) gather(ctx context.Context, c *command, earlier int) error {
	writes, err := w.Cluster.Writes()
	if err != nil {
		return err
	}
	for _, write := range writes[earlier:] {
		switch {
		case !w.Covers(write.Namespace, write.Name):
		case write.UserAgent == "chartwave" || strings.HasPrefix(write.UserAgent, "pulumi"):
			c.writes = append(c.writes, write)
		default:
			c.disturbed = true
		}
	}
	state, err := os.ReadFile(w.Stack.StateFile())
	if c.state = string(state); err == nil && c.isUpdate() {
		c.after, err = takeSnapshot(ctx, w.Cluster, w.Namespace())
	}
	return err
}

func (w *Watcher) check(ctx context.Context, c *command) (violations []Violation, err error) {
	add := func(invariant Invariant, details []string) {
		for _, detail := range details {
			violations = append(violations, Violation{invariant, detail})
		}
	}
	add(HidesSecrets, w.leaks(c))
	add(KeepsToPreview, c.unannounced())
	if !c.isUpdate() {
		return violations, nil
	}
	add(DeletesSafely, c.unsafeDeletions())
	add(SparesPods, c.needlessRestarts())
	if c.claimsSuccess() {
		var differences []string
		differences, err = c.differences(ctx, w.Cluster)
		add(SucceedsTruly, slices.Concat(differences, c.orphans(w.told.String())))
	}
	return violations, err
}
