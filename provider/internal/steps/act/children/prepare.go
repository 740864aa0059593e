package children

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check/dryrun"
)

// This file has what chartwave does to a child's object before and after the Kubernetes provider writes it. All of that waits until the
// engine runs the child's step, since --target, --exclude, protect or a policy may yet keep it from that.

// preparation gives what must come before the provider's write, or nil. It acts only once, however often it is called.
func (b *Base) preparation(ctx context.Context, c *child) func() error {
	if c.unchanged || !b.run.IsOpen() {
		return nil
	}
	change := c.op.Change()
	if !c.takesOver() {
		// The provider's update moves the fields of its own create.
		change.FormerManagers = nil
	}
	mayQuoteSecret := !b.checked.DryRun.Of(c.op).Accepted && c.op.Deletion == nil &&
		(c.node.Hidden != nil || b.checked.Secrets.RevealedIn(map[string]any(change.Body)))
	if !c.madeInStep && !c.isMadeAhead() && !change.Prepares() && !mayQuoteSecret {
		return nil
	}
	return sync.OnceValue(func() error {
		if c.madeInStep || c.isMadeAhead() {
			_, err := b.run.Applier.Write(ctx, change)
			return err
		}
		if err := b.run.Applier.Prepare(ctx, change); err != nil || !mayQuoteSecret {
			return err
		}
		// The provider would print a refusal as it is, and chartwave's own errors are cleaned.
		_, err := b.run.Applier.DryRun().Write(ctx, apply.Change{Body: change.Body, Manager: change.Manager, Exists: true})
		if dryrun.IsNo(err) && b.checked.Secrets.Redact(err.Error()) != err.Error() {
			return err
		}
		return nil
	})
}

// isMadeAhead reports whether chartwave creates the object just before the provider would. An immutable one takes the keys that others had
// added to its predecessor only when it is created.
func (c *child) isMadeAhead() bool {
	return c.op.Is(object.ConfigMap, object.Secret) && c.op.Wanted.Body["immutable"] == true && c.op.Writes() && c.op.Change().Carried != nil
}

// awaitPredecessor waits for an object that is being deleted already. The engine would delete it again, and take along the pods that
// the first deletion has left running.
func (b *Base) awaitPredecessor(ctx context.Context, c *child) error {
	if going := c.op.Deletion; going != nil && c.op.Action == operation.Create && !b.Registrar.Chart.Preview && b.run.IsOpen() {
		return b.request.Cluster.Client.AwaitGone(ctx, going.ID, going.UID, going.Timeout)
	}
	return nil
}

// showPolicies registers the new body of an object that is made in its step, as a component of the object's type. The child's own
// inputs keep the old values of the immutable fields, so no policy would see the new ones.
func (b *Base) showPolicies(ctx context.Context, c *child, sent *object.Object) error {
	if !c.madeInStep || sent.Body.Annotation(object.AsInCluster) == "" || !b.run.IsOpen() {
		return nil
	}
	o := c.op.Object()
	if b.Registrar.Chart.Preview {
		o.Body = c.op.Wanted.Generated.Replace(o.Body, b.Secrets.UnknownFor)
	}
	_, err := b.Registrar.RegisterChild(ctx, engine.Child{
		Type: c.resourceType, Name: b.Registrar.Chart.Name + engine.PolicyCopy + o.String(), Component: true, Unprotected: true, Final: true,
		Inputs: engine.Conceal(o, b.checked.Secrets), DependsOn: []engine.URN{b.after},
	})
	return err
}

// unchangedPolicyCopies gives those of the state, to be registered as they are. The engine ignores their inputs, but the program's
// transforms expect an object, so each is given its child's.
func (b *Base) unchangedPolicyCopies(after engine.URN) (copies []engine.Child) {
	for _, e := range b.Stack.PolicyCopies {
		for id, child := range b.Stack.Objects {
			if strings.HasSuffix(e.URN.Name(), engine.PolicyCopy+id.String()) {
				copies = append(copies, engine.Child{
					Type: e.Type(), Name: e.URN.Name(), Old: e, Component: true, Unprotected: true,
					Inputs: child.Unchanged(), IgnoreChanges: e.IgnoreAll(), DependsOn: []engine.URN{after},
				})
			}
		}
	}
	return copies
}

// withholdSecretMetadata takes the labels and annotations that must not be shown out of a Secret's inputs, and returns them. On a
// Secret, the Kubernetes provider keeps only the data secret.
func (c *child) withholdSecretMetadata(sent *object.Object) object.Fields {
	withheld := object.Fields{}
	for _, path := range c.withheld {
		withheld.Set(c.op.Wanted.Body.Get(path...), path...)
		delete(sent.Body.Map(path[:2]...), path[2])
	}
	return withheld
}

// secretMetadata lists those, less the ones that Kubernetes, Helm or Pulumi go by.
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
func (b *Base) complete(ctx context.Context, c *child, withheld object.Fields) error {
	change := c.op.Change()
	if len(withheld) > 0 || slices.Contains(c.op.Live.Managers(), object.WithheldManager) {
		if err := b.run.Applier.ApplyPart(ctx, change.Body, withheld, object.WithheldManager); err != nil {
			return err
		}
	}
	return b.run.Applier.Carry(ctx, change)
}
