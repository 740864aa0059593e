package await

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster/clustertest"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

const (
	hashed    = "metadata: {generation: 1, annotations: {chartwave/content-hash: ours}}"
	starting  = "Deployment web {" + hashed + ", spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1}}"
	available = "spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, " +
		"conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]}}"
)

func newWaiter(t *testing.T, s *clustertest.Server) *Waiter {
	return &Waiter{Client: s.Client, Watches: s.Client.NewWatches(t.Context()), Stuck: time.Hour, Warn: func(string) {}}
}

// waitWhile waits for an object, and lets something happen once the wait has seen it.
func waitWhile(t *testing.T, spec string, happen func(*clustertest.Server, object.ID)) error {
	s := clustertest.New(t)
	written := s.Put(objecttest.Body(spec))
	return newWaiter(t, s).Wait(t.Context(), Target{Written: written, Timeout: time.Minute, Progress: func(string) { happen(s, written.ID()) }})
}

func TestReadyIsSaidOnlyOfALiveObjectWithTheWantedContent(t *testing.T) {
	becomes := func(spec string) func(*clustertest.Server, object.ID) {
		return func(s *clustertest.Server, _ object.ID) { s.Put(objecttest.Body(spec)) }
	}
	require.NoError(t, waitWhile(t, starting, becomes("Deployment web {"+hashed+", "+available)))
	for name, c := range map[string]struct {
		happen func(*clustertest.Server, object.ID)
		want   string
	}{
		"it is deleted": {(*clustertest.Server).Remove, "it was deleted before it was ready"},
		"it is being deleted": {becomes("Deployment web {metadata: {generation: 1, deletionTimestamp: now, annotations: {chartwave/content-hash: " +
			"ours}}, " + available),
			"it was deleted before it was ready"},
		"another version is ready": {becomes("Deployment web {metadata: {generation: 1, annotations: {chartwave/content-hash: theirs}}, " + available),
			"something has overwritten it"},
	} {
		err := waitWhile(t, starting, c.happen)
		assert.ErrorIs(t, err, ErrFailed, name)
		assert.ErrorContains(t, err, c.want, name)
	}
}

func TestAJobThatCompletesAndVanishesHasSucceeded(t *testing.T) {
	assert.NoError(t, waitWhile(t, "Job once", func(s *clustertest.Server, id object.ID) {
		s.Put(objecttest.Body("Job once {status: {conditions: [{type: Complete, status: 'True'}]}}"))
		s.Remove(id)
	}))
}

func TestAStuckPodFailsWithItsReasonWarningsAndLog(t *testing.T) {
	s := clustertest.New(t)
	pod := s.Put(objecttest.Body(`Pod p {metadata: {annotations: {log: no database}}, status: {containerStatuses: [{name: main,
		state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 7}}}]}}`))
	s.Put(objecttest.Body("Event e {reason: BackOff, message: restarting, involvedObject: {kind: Pod, name: p, uid: '" + pod.UID() + "'}}"))
	w := newWaiter(t, s)
	w.Stuck = 0
	err := w.Wait(t.Context(), Target{Written: pod, Timeout: time.Minute, Progress: func(string) {}})
	for _, want := range []string{"stuck in CrashLoopBackOff", "(exit code 7)", "Pod p: BackOff: restarting", "no database"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestAWaitEndsWithItsTimeOrItsContext(t *testing.T) {
	s := clustertest.New(t)
	target := Target{Written: s.Put(objecttest.Body(starting)), Progress: func(string) {}}
	err := newWaiter(t, s).Wait(t.Context(), target)
	assert.ErrorContains(t, err, "Deployment ns/web is not ready after 0s: 0/1 pods ready")
	assert.NotErrorIs(t, err, ErrFailed)

	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("Ctrl-C")
	target.Timeout, target.Progress = time.Hour, func(string) { cancel(cause) }
	assert.ErrorIs(t, newWaiter(t, s).Wait(ctx, target), cause)
}

func TestACRDIsReadyOnceItIsEstablished(t *testing.T) {
	for condition, want := range map[string]string{
		"{type: Established, status: 'True'}":                    "",
		"{type: NamesAccepted, status: 'False', message: taken}": "failed: taken",
		"{type: Established, status: 'False'}":                   "is not established",
	} {
		// Discovery names only the first.
		for _, plural := range []string{"widgets", "gadgets"} {
			s := clustertest.New(t)
			if err := newWaiter(t, s).Wait(t.Context(), Target{Written: putCRD(s, plural, condition), Timeout: 200 * time.Millisecond}); want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, want)
			}
		}
	}
}

func TestACRDIsNotDownloadedUntilDiscoveryNamesIt(t *testing.T) {
	for plural, want := range map[string]error{"widgets": nil, "gadgets": context.DeadlineExceeded} {
		s := clustertest.New(t)
		ctx, cancel := context.WithTimeout(t.Context(), crdPatience/5)
		assert.ErrorIs(t, newWaiter(t, s).Wait(ctx, Target{Written: putCRD(s, plural, "{type: Established, status: 'True'}"), Timeout: time.Hour}), want)
		cancel()
	}
}

func putCRD(s *clustertest.Server, plural, condition string) object.Fields {
	return s.Put(objecttest.Body("CustomResourceDefinition a {spec: {group: example.com, names: {plural: " + plural + "}, versions: [{name: v1}]}, " +
		"status: {conditions: [" + condition + "]}}"))
}
