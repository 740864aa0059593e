package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/part"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/crd"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/prune"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
)

// Objects is the delete of a compact chart's Objects resource. wanted is as in Finish.
func Objects(ctx context.Context, step part.Step, wanted func(object.ID) bool) error {
	client, err := cluster.Connect(ctx, step.Connection)
	if err != nil {
		return err
	}
	// A record that has gone with its namespace leaves the objects elsewhere.
	if rec, err := record.NewStore(client, step.Release()).Record(ctx); err != nil || rec != nil && rec.ObjectsToken != step.Token {
		return err
	}
	return Remover{Client: client, Timeout: time.Duration(step.TimeoutSeconds) * time.Second, Log: step.Log, Wanted: wanted}.Remove(ctx, step.Members)
}

// Remover deletes members as the engine deletes children.
type Remover struct {
	Client  *cluster.Client
	Timeout time.Duration
	Log     engine.Log
	// Wanted, which may be nil, tells the objects that the run has put in the cluster to stay.
	Wanted func(object.ID) bool
}

// removals is how many deletions are under way at once.
const removals = 64

// Remove deletes those that are not retained, each once all that may need it is gone.
func (r Remover) Remove(ctx context.Context, members []*engine.Entry) error {
	levels := map[int][]*engine.Entry{}
	for _, e := range members {
		if !e.Retained {
			levels[e.Depth()] = append(levels[e.Depth()], e)
		}
	}
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(levels))) {
		var level safely.Group
		level.SetLimit(removals)
		for _, e := range levels[depth] {
			level.Go(func() error { return r.remove(ctx, e) })
		}
		if err := level.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (r Remover) remove(ctx context.Context, e *engine.Entry) error {
	given := e.Inputs()
	if e.Type() == part.CRDType {
		note, err := crd.Shipper{Client: r.Client, Owner: e.Owner}.LetGo(ctx, given.Str("crd"), given.Str(part.TokenOutput), r.Wanted)
		if note != "" {
			r.Log.Info(note)
		}
		return err
	}
	live, err := r.Client.GetMetadata(ctx, e.ID)
	if live == nil {
		return err
	}
	guard := prune.Guard{Owners: []object.Owner{e.Owner}, Wanted: r.Wanted}
	if reprieve := guard.Keeps(prune.Candidate{Cause: prune.Member, Object: object.New(given, ""), Live: live}); reprieve != nil {
		r.Log.Info(fmt.Sprintf("%s stays, since %s", e.ID, reprieve.Reason))
		return nil
	}
	if err := r.Client.StartDelete(ctx, e.ID, live.UID(), propagation(e.ID, given)); err != nil || given.Annotation(object.SkipAwait) == "true" {
		return err
	}
	timeout, _ := given.Timeout() // it was checked before the object was written
	return r.Client.AwaitGone(ctx, e.ID, live.UID(), cmp.Or(timeout, r.Timeout))
}

// propagation reads the Kubernetes provider's annotation. By default a deletion waits for the pods, if there are any.
func propagation(id object.ID, given object.Fields) metav1.DeletionPropagation {
	policies := []metav1.DeletionPropagation{metav1.DeletePropagationOrphan, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground}
	for _, policy := range policies {
		if strings.EqualFold(given.Annotation("pulumi.com/deletionPropagationPolicy"), string(policy)) {
			return policy
		}
	}
	if given.PodTemplate() != nil || id.IsCustom() {
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}
