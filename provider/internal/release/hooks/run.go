package hooks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/apply"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/cluster"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/readiness"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/await"
)

// Log is where a runner reports.
type Log interface {
	// Status is replaced by the next; Info stays.
	Status(string)
	Info(string)
	Warn(string)
	// Clean takes the secrets out of a text.
	Clean(string) string
}

// Runner runs the hooks of one release.
type Runner struct {
	Client   *cluster.Client
	Waiter   *await.Waiter
	Owner    object.Owner
	Hooks    []*Hook
	Settings Settings
	Timeout  time.Duration
	// Ordinary are the chart's other objects, some of which may share a name with a hook.
	Ordinary map[object.ID]*object.Object
	// Inherited were children of the chart, and are hooks now.
	Inherited []object.ID
	// Before, if set, returns once a hook may start.
	Before func(context.Context, *Hook) error
	// Edit changes the stored journal, and returns it.
	Edit func(context.Context, func(*Journal)) (Journal, error)
	Log  Log

	// mu orders the parallel hooks' writes to Helm's record of them.
	mu sync.Mutex
}

// job is one hook in one run of an event.
type job struct {
	*Hook
	// id has the name under which the hook is created.
	id object.ID
	// key is its entry in the journal. mark, and mark plus the try, go on the object.
	key, mark, tryMark string
	done               bool
	// ousted are earlier objects of its generateName that it has deleted.
	ousted []object.ID
	live   object.Fields
	// restore undoes what was done to an ordinary object of the same name.
	restore  func(context.Context) error
	borrowed bool
	err      error
	took     time.Duration
}

// Run runs an event, or what is left of it, and cleans up by the hooks' policies.
func (r *Runner) Run(ctx context.Context, event render.Event) error {
	batches := Schedule(r.Hooks, event, r.Settings)
	if len(batches) == 0 {
		return nil
	}
	var jobs [][]*job
	journal, err := r.Edit(ctx, func(journal *Journal) {
		jobs = nil
		if !journal.Finished(event) {
			jobs = r.enrol(batches, event, journal)
		}
	})
	if err != nil || jobs == nil {
		return err
	}
	defer r.Log.Status("")
	for _, batch := range jobs {
		if err = r.runBatch(ctx, event, batch, journal.Left); err != nil {
			break
		}
	}
	all := slices.Concat(jobs...)
	if event == render.Test && ctx.Err() == nil {
		r.reportTests(all)
	}
	if ctx.Err() != nil {
		// An interrupted hook is left running, for the next run to join.
		return errors.Join(cmp.Or(err, context.Cause(ctx)), r.giveBack(ctx, all))
	}
	return errors.Join(err, r.conclude(ctx, event, all, err))
}

// givingBack is how long an interrupted event has for giveBack.
const givingBack = 3 * time.Second

// giveBack returns their own content to the ordinary objects that an interrupted event had borrowed.
func (r *Runner) giveBack(ctx context.Context, jobs []*job) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), givingBack)
	defer cancel()
	var problems []error
	for _, j := range slices.Backward(jobs) {
		if j.borrowed {
			problems = append(problems, j.restore(ctx))
		}
	}
	return errors.Join(problems...)
}

// enrol names each hook of this run and notes in the journal that it may come to exist.
func (r *Runner) enrol(batches []Batch, event render.Event, journal *Journal) [][]*job {
	jobs := make([][]*job, len(batches))
	// A hook's number must be the same when an interrupted event is resumed with other settings.
	numbered := slices.Concat(Schedule(r.Hooks, event, Settings{})...)
	for i, batch := range batches {
		for _, hook := range batch {
			j := &job{Hook: hook, id: hook.ID, key: fmt.Sprintf("%s/%d", event, slices.Index(numbered, hook))}
			j.mark = journal.Round + "/" + j.key + "/"
			j.tryMark = fmt.Sprint(j.mark, journal.Try)
			j.done = slices.Contains(journal.Done, j.key)
			family := hook.family()
			if hook.runs() && r.Ordinary[hook.ID] != nil {
				family = hook.Name + "-"
			}
			leftover := Leftover{ID: hook.ID}
			if family != "" {
				// The API server's random suffix could not be found again after an interruption.
				sum := sha256.Sum256([]byte(r.Owner.String() + j.mark))
				j.id.Name = fmt.Sprintf("%.57s%x", family, sum[:3])
				leftover = Leftover{ID: j.id, Family: family, Round: journal.Round}
			}
			journal.Leave(leftover)
			jobs[i] = append(jobs[i], j)
		}
	}
	return jobs
}

// runBatch starts no further hook after one fails, but lets those finish that are running.
func (r *Runner) runBatch(ctx context.Context, event render.Event, batch []*job, left []Leftover) error {
	var running safely.Group
	running.SetLimit(*cmp.Or(r.Settings.MaxParallel, new(-1)))
	var failed atomic.Bool
	for _, j := range batch {
		if j.done {
			continue
		}
		// Objects are created here, one by one, so that the cluster sees them in the order of the schedule.
		placed := make(chan struct{})
		running.Go(func() error {
			start := time.Now()
			if !failed.Load() {
				j.err = safely.Call(func() error { return r.place(ctx, j, left) })
			}
			close(placed)
			if j.err == nil && j.live != nil {
				j.err = safely.Call(func() error { return r.await(ctx, event, j) })
				j.done = j.err == nil
			}
			j.took = time.Since(start)
			if j.err != nil {
				failed.Store(true)
			}
			return nil
		})
		<-placed
	}
	problems := []error{running.Wait()}
	for _, j := range batch {
		if j.err != nil {
			problems = append(problems, fmt.Errorf("%s hook (%s): %w", event, j.Source, j.err))
		}
	}
	return errors.Join(problems...)
}

func (r *Runner) await(ctx context.Context, event render.Event, j *job) error {
	var err error
	r.noteRun(j.Start)
	if j.runs() || j.Is(object.CRD) {
		err = r.watch(ctx, event, j)
	}
	if ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	r.noteRun(func() { j.End(err == nil) })
	policy := render.OnSuccess
	if err != nil {
		policy = render.OnFailure
	}
	if !j.runs() {
		return err
	}
	if j.ShowsLog(policy) {
		for _, log := range r.Waiter.Logs(ctx, j.live) {
			r.Log.Info(fmt.Sprintf("%s hook %s: %s", event, j.id, log))
		}
	}
	if err == nil {
		_, err = r.Edit(ctx, func(journal *Journal) { journal.Done = append(journal.Done, j.key) })
	}
	return errors.Join(err, r.restoreTTL(ctx, j))
}

func (r *Runner) noteRun(note func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	note()
}

// watch waits for a hook's end, and shows its state and its log meanwhile.
func (r *Runner) watch(ctx context.Context, event render.Event, j *job) error {
	show := func(news string) { r.Log.Status(fmt.Sprintf("%s hook %s: %s", event, j.id, news)) }
	stop := func() string { return "" }
	if j.runs() {
		stop = r.Waiter.Tail(ctx, j.live, show)
	}
	err := r.Waiter.Wait(ctx, await.Target{
		Written: j.live, Criteria: readiness.Criteria{Completion: true}, Timeout: cmp.Or(j.timeout, r.Timeout), Progress: show,
	})
	// A Job that runs out of time takes its pod, and so its log, away.
	if tail := stop(); err != nil && ctx.Err() == nil && tail != "" && !strings.Contains(err.Error(), tail[strings.LastIndex(tail, "\n")+1:]) {
		return fmt.Errorf("%w\n  its log, while it ran:\n%s", err, text.Indent(tail, "    "))
	}
	return err
}

func (r *Runner) reportTests(jobs []*job) {
	for _, j := range jobs {
		switch {
		case j.err != nil:
			r.Log.Info(fmt.Sprintf("test FAIL: %s (%.1fs)", j.id, j.took.Seconds()))
		case !j.runs():
		case j.done:
			r.Log.Info(fmt.Sprintf("test PASS: %s (%.1fs)", j.id, j.took.Seconds()))
		default:
			r.Log.Info(fmt.Sprintf("test SKIP: %s (an earlier one failed)", j.id))
		}
	}
}

// conclude cleans up after the whole event, last hook first, and records its outcome.
func (r *Runner) conclude(ctx context.Context, event render.Event, jobs []*job, failure error) error {
	var problems []error
	deleted := map[object.ID]bool{}
	for _, j := range slices.Backward(jobs) {
		for _, id := range j.ousted {
			deleted[id] = true
		}
		switch {
		case j.restore != nil:
			problems = append(problems, j.restore(ctx))
		case j.done && j.deletes(render.OnSuccess), j.err != nil && j.live != nil && j.deletes(render.OnFailure):
			err := r.remove(ctx, j.id, apply.HookPolicy)
			problems, deleted[j.id] = append(problems, err), err == nil
		}
	}
	_, err := r.Edit(ctx, func(journal *Journal) {
		journal.Left = slices.DeleteFunc(journal.Left, func(left Leftover) bool { return deleted[left.ID] })
		if failure != nil {
			journal.fail(event, r.Log.Clean(failure.Error()))
		} else if errors.Join(problems...) == nil {
			journal.Finish(event)
		}
	})
	return errors.Join(append(problems, err)...)
}

// RemoveLeftovers deletes the hook objects that remain, except those that are kept or may hold data.
func (r *Runner) RemoveLeftovers(ctx context.Context, left []Leftover) error {
	var problems []error
	for _, leftover := range slices.Backward(left) {
		problems = append(problems, r.remove(ctx, leftover.ID, apply.HookLeftover))
	}
	return errors.Join(problems...)
}

// HandOver is RemoveLeftovers for a release that gets a new name. What stays is marked with that name.
func (r *Runner) HandOver(ctx context.Context, left []Leftover, successor object.Owner) error {
	if err := r.RemoveLeftovers(ctx, left); err != nil {
		return err
	}
	for _, leftover := range left {
		_, err := r.applier().Patch(ctx, apply.Patch{ID: leftover.ID, Manager: object.HookManager, Make: func(live object.Fields) (object.Fields, error) {
			if !live.IsHook() || live.Owner() != r.Owner {
				return nil, nil
			}
			patch := object.Fields{}
			patch.SetOwner(successor)
			return patch, nil
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// Unmount deletes the hook Jobs and Pods that remain and mount a claim that is about to go. Even a finished pod
// keeps its claim from being deleted.
func (r *Runner) Unmount(ctx context.Context, left []Leftover, going func(claim object.ID) bool) error {
	var holders []Leftover
	for _, leftover := range left {
		if !leftover.Is(object.Job, object.Pod) {
			continue
		}
		live, err := r.Client.Get(ctx, leftover.ID, "")
		if err != nil {
			return err
		}
		if slices.ContainsFunc(live.Claims(), going) {
			holders = append(holders, leftover)
		}
	}
	return r.RemoveLeftovers(ctx, holders)
}
