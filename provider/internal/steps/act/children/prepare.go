package children

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check/dryrun"
)

// This file has what chartwave does to a child's object before and after the Kubernetes provider writes it. All of that waits until the
// engine runs the child's step, since --target, --exclude, protect or a policy may yet keep it from that.

// preparation gives what must come before the provider's write, or nil. It acts only once, however often it is called.
func (b *Base) preparation(ctx context.Context, c *child, change apply.Change) func() error {
	if !b.IsOpen() {
		return nil
	}
	if !c.takesOver() {
		// The provider's update moves the fields of its own create.
		change.FormerManagers = nil
	}
	// Somebody may have used kubectl since Check, as to pause a workload. The provider would take those fields, and remove them.
	if change.Exists && change.Claim == nil {
		change.Claim = &drift.Claim{Manager: change.Manager}
	}
	mayQuoteSecret := !b.Checked.DryRun.Of(c.op).Accepted && c.op.Deletion == nil &&
		(c.node.Hidden != nil || b.Checked.Secrets.RevealedIn(map[string]any(change.Body)))
	if !c.madeInStep && !c.madeAhead && !change.Prepares() && !mayQuoteSecret {
		return nil
	}
	return sync.OnceValue(func() error {
		if c.madeInStep || c.madeAhead {
			_, err := b.applier.Write(ctx, change)
			return err
		}
		if err := b.applier.Prepare(ctx, change); err != nil || !mayQuoteSecret {
			return err
		}
		// The provider would print a refusal as it is, and chartwave's own errors are cleaned.
		_, err := b.applier.DryRun().Write(ctx, apply.Change{Body: change.Body, Manager: change.Manager, Exists: true})
		if dryrun.IsNo(err) && b.Checked.Secrets.Redact(err.Error()) != err.Error() {
			return err
		}
		return nil
	})
}

// awaitPredecessor waits for an object that is being deleted already. The engine would delete it again, and take along the pods that
// the first deletion has left running.
func (b *Base) awaitPredecessor(ctx context.Context, c *child) error {
	if going := c.op.Deletion; going != nil && c.op.Action == operation.Create && !b.Registrar.Chart.Preview && b.IsOpen() {
		return b.facts.Cluster.Client.AwaitGone(ctx, going.ID, going.UID, going.Timeout)
	}
	return nil
}

// showPolicies registers the new body of an object that is made in its step, as a component of the object's type. The child's own
// inputs keep the old values of the immutable fields, so no policy would see the new ones.
func (b *Base) showPolicies(ctx context.Context, c *child, sent *object.Object) error {
	if !c.madeInStep || sent.Body.Annotation(object.AsInCluster) == "" || !b.IsOpen() {
		return nil
	}
	o := c.op.Object()
	if b.Registrar.Chart.Preview {
		o.Body = c.op.Wanted.Generated.Replace(o.Body, b.Secrets.UnknownFor)
	}
	child := b.Registrar.PolicyCopy(c.resourceType, o.String(), b.After)
	child.Inputs, child.Old = engine.Conceal(o, b.Checked.Secrets), b.Stack.CopyOf(child)
	_, err := b.Registrar.RegisterChild(ctx, child)
	return err
}

// unchangedPolicyCopies gives those of the state, to be registered as they are. The engine ignores their inputs, but the program's
// transforms expect an object, so each is given its child's.
func (b *Base) unchangedPolicyCopies(after engine.URN) (copies []engine.Child) {
	for _, e := range b.Stack.PolicyCopies {
		for id, child := range b.Stack.Objects {
			if strings.HasSuffix(e.URN.Name(), engine.PolicyCopy+id.String()) {
				unchanged := b.Registrar.Unchanged(e, after)
				unchanged.Inputs = child.Unchanged()
				copies = append(copies, unchanged)
			}
		}
	}
	return copies
}

// secretMetadata lists a Secret's labels and annotations that must not be shown, less the ones that Kubernetes, Helm or Pulumi go by. On a
// Secret, the Kubernetes provider keeps only the data secret.
func (c *child) secretMetadata(secrets *secrecy.Set) (paths []object.Path) {
	if !c.op.Is(object.Secret) {
		return nil
	}
	for _, field := range []string{"annotations", "labels"} {
		for key, value := range c.op.Wanted.Body.Map("metadata", field) {
			path := object.Path{"metadata", field, key}
			isSecret := slices.ContainsFunc(c.node.Hidden, path.HasPrefix) || secrets.Reveals(value)
			if isSecret && !isMachinery.MatchString(key) && value != nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

var isMachinery = regexp.MustCompile(`^((chartwave|pulumi\.com|meta\.helm\.sh)/|helm\.sh/(hook|resource-policy)|kubernetes\.io/service-account\.)`)

// complete gives an object that the provider has written the fields that it was not sent.
func (b *Base) complete(ctx context.Context, c *child, change apply.Change, prepare func() error) error {
	// A transform may have dropped the hook. The engine has passed the child by now.
	if prepare != nil {
		if err := prepare(); err != nil {
			return err
		}
	}
	withheld := object.Fields{}
	for _, path := range c.withheld {
		withheld.Set(c.op.Wanted.Body.Get(path...), path...)
	}
	if len(withheld) > 0 || slices.Contains(c.op.Live.Managers(), object.WithheldManager) {
		if err := b.applier.ApplyPart(ctx, change.Body, withheld, object.WithheldManager); err != nil {
			return err
		}
	}
	return b.applier.Carry(ctx, change)
}
