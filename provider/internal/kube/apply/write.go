// Package apply is the only package that writes to the cluster or deletes from it, dry runs included. Its callers say
// what is to be done; it knows nothing of charts, modes or revisions.
package apply

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/argo"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Applier changes one cluster.
type Applier struct {
	client *cluster.Client
	dryRun []string
}

// New makes an applier.
func New(client *cluster.Client) Applier { return Applier{client: client} }

// DryRun is the same applier, but that it only asks the API server what would come of each request.
func (a Applier) DryRun() Applier {
	a.dryRun = []string{metav1.DryRunAll}
	return a
}

// Change is the write of one object, with all that must come before it.
type Change struct {
	Body    object.Fields
	Manager string
	// DeleteFirst are the objects in its way, which may include the one that it replaces.
	DeleteFirst []Deletion
	// Carried are the fields that others had added to the object which it replaces.
	Carried object.Fields
	// Exists says that the object is there, and is changed in place. The fields below matter only then.
	Exists bool
	// FormerManagers are field managers whose fields become Manager's, so that the write can remove them.
	FormerManagers []string
	// Claim, if set, takes single fields from others.
	Claim *drift.Claim
	// HandsOverReplicas keeps the number of replicas as it is, although Body has none.
	HandsOverReplicas bool
	// ScaledDownBy, if it has a name, is a Rollout that must first be told to leave the number of replicas alone.
	ScaledDownBy object.ID
	// ScalesUpTo, unless it is 0, is then set as that number, which Body leaves to others.
	ScalesUpTo int64
	// Shared are the fields in which a controller has a part.
	Shared []drift.Shared
	// Ignored are the paths that keep the values which they have at the moment of the write.
	Ignored []string
}

// Prepare does all of a change but the write itself, for when the Kubernetes provider makes that.
func (a Applier) Prepare(ctx context.Context, c Change) error {
	for _, deletion := range c.DeleteFirst {
		if _, err := a.Delete(ctx, deletion); err != nil {
			return err
		}
	}
	if c.ScaledDownBy.Name != "" {
		if _, err := a.Patch(ctx, Patch{ID: c.ScaledDownBy, Make: stopScalingDown(c.Body.ID().Name)}); err != nil {
			return err
		}
	}
	if !c.Exists {
		return nil
	}
	return a.takeFields(ctx, c)
}

// stopScalingDown leaves a Rollout alone that has been given a template of its own meanwhile, or another Deployment's.
func stopScalingDown(deployment string) func(object.Fields) (object.Fields, error) {
	return func(rollout object.Fields) (never object.Fields, _ error) {
		if rollout.Str("spec", "workloadRef", "name") == deployment {
			never = object.Fields{}
			never.Set("never", "spec", "workloadRef", "scaleDown")
		}
		return never, nil
	}
}

// Write makes a change, and returns the object as it then is.
func (a Applier) Write(ctx context.Context, c Change) (object.Fields, error) {
	if err := a.Prepare(ctx, c); err != nil {
		return nil, err
	}
	id, body := c.Body.ID(), c.Body
	if c.Exists && len(c.Ignored) > 0 {
		live, err := a.client.Get(ctx, id, body.GVK().Version)
		if err != nil {
			return nil, err
		}
		if live != nil {
			body = body.Draft()
			drift.Yield(body, live, c.Ignored, c.Manager)
		}
	}
	switch {
	case id.Is(object.CRD):
		return a.writeCRD(ctx, c, body)
	case c.Exists:
		if err := a.Carry(ctx, c); err != nil {
			return nil, err
		}
		return a.apply(ctx, body, c.Manager)
	}
	live, err := a.applyNew(ctx, drift.WithAdditions(body, c.Carried), c.Manager)
	if err != nil {
		return nil, err
	}
	if id.Is(object.Service) && body.Get("spec", "selector", argo.HashLabel) != nil && a.dryRun == nil {
		if _, err := a.Patch(ctx, Patch{ID: id, Version: "v1", Make: shareSelector}); err != nil {
			return nil, err
		}
	}
	return live, a.Carry(ctx, c)
}

// Prepares reports whether Prepare has anything to do.
func (c Change) Prepares() bool {
	return c.DeleteFirst != nil || c.ScaledDownBy.Name != "" ||
		c.Exists && (len(c.FormerManagers) > 0 || c.Claim != nil || c.HandsOverReplicas || c.Shared != nil)
}

// Carry gives a new object the fields that others had added to its predecessor. They have a manager of their own, so later writes keep them.
func (a Applier) Carry(ctx context.Context, c Change) error {
	if c.Carried == nil {
		return nil
	}
	return a.ApplyPart(ctx, c.Body, c.Carried, object.CarriedManager)
}

// ApplyPart applies some fields of the object that head names, under a manager that has no others.
func (a Applier) ApplyPart(ctx context.Context, head, fields object.Fields, manager string) error {
	part := fields.Clone()
	part["apiVersion"], part["kind"] = head["apiVersion"], head["kind"]
	part.Set(head.ID().Name, "metadata", "name")
	part.Set(head.ID().Namespace, "metadata", "namespace")
	_, err := a.apply(ctx, part, manager)
	return err
}

// applyNew is an apply that fails if someone else has made the object. No object has this resource version, and a create ignores it.
func (a Applier) applyNew(ctx context.Context, body object.Fields, manager string) (object.Fields, error) {
	guarded := body.Draft()
	guarded.Set("1", "metadata", "resourceVersion")
	live, err := a.apply(ctx, guarded, manager)
	if !apierrors.IsConflict(err) {
		return live, err
	}
	if live, err = a.client.GetMetadata(ctx, body.ID()); err != nil {
		return nil, err
	}
	// It is the release's if a hook has made it, or if the answer to this very request was lost.
	if live != nil && live.Owner() != body.Owner() && !body.ID().IsAutomatic() {
		return nil, Error{fmt.Errorf("%s has been created by someone else since this update looked, and is left alone", body.ID())}
	}
	return a.apply(ctx, body, manager)
}

// writeCRD creates a CRD that is absent, which costs the API server half as much as an apply.
func (a Applier) writeCRD(ctx context.Context, c Change, body object.Fields) (object.Fields, error) {
	if !c.Exists {
		live, err := a.Create(ctx, body, crd.CreateManager(c.Manager))
		if !apierrors.IsAlreadyExists(err) {
			return live, err
		}
	}
	live, err := a.apply(ctx, body, c.Manager)
	if !strings.Contains(fmt.Sprint(err), "field not declared in schema") {
		return live, err
	}
	// A create drops the fields that a CRD cannot have, where an apply refuses them.
	if body, err = crd.WithoutUnknownFields(body); err != nil {
		return nil, err
	}
	return a.apply(ctx, body, c.Manager)
}

// apply is a server-side apply that takes any field which another manager has.
func (a Applier) apply(ctx context.Context, body object.Fields, manager string) (object.Fields, error) {
	return a.send("apply", body, func(resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		options := metav1.ApplyOptions{FieldManager: manager, Force: true, DryRun: a.dryRun}
		return resource.Apply(ctx, body.ID().Name, &unstructured.Unstructured{Object: body}, options)
	})
}

// Create makes an object that must not exist yet, as a hook is made.
func (a Applier) Create(ctx context.Context, body object.Fields, manager string) (object.Fields, error) {
	return a.send("create", body, func(resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Create(ctx, &unstructured.Unstructured{Object: body}, metav1.CreateOptions{FieldManager: manager, DryRun: a.dryRun})
	})
}

// send makes one request about the object that head names.
func (a Applier) send(
	verb string, head object.Fields, request func(dynamic.ResourceInterface) (*unstructured.Unstructured, error),
) (object.Fields, error) {
	resource, err := a.client.Resource(head.GVK(), head.ID().Namespace)
	var live *unstructured.Unstructured
	if err == nil {
		live, err = request(resource)
	}
	if err != nil {
		return nil, Error{fmt.Errorf("%s %s: %w", verb, head.ID(), err)}
	}
	return live.Object, nil
}

// Error is a write that failed. Its text names the object.
type Error struct{ Err error }

func (e Error) Error() string { return e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// SaveSecret creates a Secret, or updates one that was read from the cluster.
func (a Applier) SaveSecret(ctx context.Context, secret *corev1.Secret) (err error) {
	if secrets := a.Secrets(secret.Namespace); secret.ResourceVersion == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	return err
}

// Secrets is what Helm's storage driver reads and writes its revisions with.
func (a Applier) Secrets(namespace string) typedcorev1.SecretInterface {
	return a.client.Typed.CoreV1().Secrets(namespace)
}
