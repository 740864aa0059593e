package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/tests/tools"
)

// The random walk takes a stack through random moves, with every invariant on. This file picks the steps, and shrinks
// a sequence that fails. walk_moves_test.go has the moves, and walk_program_test.go the program that they change.

var (
	walkFirst    = flag.Uint64("walk-first", 1, "the first seed of the random walk")
	walkSeeds    = flag.Uint64("walk-seeds", 8, "how many seeds the random walk takes in process")
	walkCLISeeds = flag.Uint64("walk-cli-seeds", 2, "how many it takes on the CLI, where it also kills and cancels")
	walkLength   = flag.Int("walk-length", 20, "how many steps a seed has in process; on the CLI it has a quarter")
	walkReplay   = flag.String("walk-replay", "", "steps to take in place of each seed's, as a failure prints them")
	walkShrinks  = flag.Int("walk-shrinks", 30, "how many shorter sequences to try after a failure")
)

// step is a move with the seed of its own choices, so that it does the same when earlier steps are left out.
type step struct {
	move string
	seed uint64
}

func (s step) String() string { return fmt.Sprintf("%s:%d", s.move, s.seed) }

func formatSteps(steps []step) string { return strings.Trim(fmt.Sprint(steps), "[]") }

func pickSteps(t *testing.T, seed uint64, onCLI bool) (steps []step) {
	for text := range strings.FieldsSeq(*walkReplay) {
		move, number, _ := strings.Cut(text, ":")
		seed, err := strconv.ParseUint(number, 10, 64)
		require.NoError(t, err)
		steps = append(steps, step{move, seed})
	}
	if steps != nil {
		return steps
	}
	random, length := rand.New(rand.NewPCG(seed, 0)), *walkLength
	names := slices.Sorted(maps.Keys(moves))
	if onCLI {
		// Half of the few steps are those that only the CLI can take.
		names, length = append(names, slices.Repeat(slices.Sorted(maps.Keys(interruptions)), len(moves)/len(interruptions))...), length/4
	}
	steps = []step{{"start", seed}}
	for range length {
		steps = append(steps, step{names[random.IntN(len(names))], random.Uint64N(1000)})
	}
	return steps
}

func TestRandomWalk(t *testing.T) {
	t.Parallel()
	for name, seeds := range map[string]uint64{"in process": *walkSeeds, "CLI": *walkCLISeeds} {
		for seed := *walkFirst; seed < *walkFirst+seeds; seed++ {
			t.Run(fmt.Sprint(name, "/seed ", seed), func(t *testing.T) {
				t.Parallel()
				walkOrShrink(t, pickSteps(t, seed, name == "CLI"), name == "CLI")
			})
		}
	}
}

func walkOrShrink(t *testing.T, steps []step, onCLI bool) {
	first := takeSteps(t, steps, onCLI)
	t.Logf("took %d of %d steps", first.taken, len(steps))
	if first.failure == "" {
		return
	}
	path := filepath.Join(tools.Root(), ".tools", "walks", strings.ReplaceAll(t.Name(), "/", "-")+".log")
	write(t, path, first.log.String())
	// The first failure is told at once: it may not come again.
	t.Errorf("step %d failed, and the whole log is in %s\n%s\n%s", first.taken, path, formatSteps(steps[:first.taken]), first.failure)
	if first.taken == 0 {
		return
	}

	last := first
	shortest := shrink(steps[1:first.taken], *walkShrinks, func(fewer []step) bool {
		again := takeSteps(t, slices.Concat(steps[:1], fewer), onCLI)
		fails := again.failure != ""
		if fails {
			last = again
		}
		return fails
	})
	write(t, strings.TrimSuffix(path, ".log")+"-shortest.log", last.log.String())
	t.Errorf("the shortest sequence found to fail: -walk-replay '%s'\n%s", formatSteps(slices.Concat(steps[:1], shortest)), last.failure)
}

// shrink leaves out ever smaller runs of steps for as long as the rest still fails, in at most so many tries.
func shrink[T any](steps []T, tries int, fails func([]T) bool) []T {
	for size := (len(steps) + 1) / 2; size > 0 && tries > 0; {
		shrunk := false
		for start := 0; start < len(steps) && tries > 0; tries-- {
			if fewer := slices.Concat(steps[:start], steps[min(start+size, len(steps)):]); fails(fewer) {
				steps, shrunk = fewer, true
			} else {
				start += size
			}
		}
		if size > 1 || !shrunk {
			size /= 2
		}
	}
	return steps
}

func TestShrinkFindsTheStepsThatMatter(t *testing.T) {
	steps := strings.Split("abcdefghijklmnopqrst", "")
	fails := func(steps []string) bool { return slices.Contains(steps, "c") && slices.Contains(steps, "q") }
	assert.Equal(t, []string{"c", "q"}, shrink(steps, 100, fails))
	assert.Equal(t, steps, shrink(steps, 0, fails))
}

// attempt stands in for the test during one sequence, so that a failure can be looked into before it is reported.
type attempt struct {
	testing.TB
	mu       sync.Mutex
	log      strings.Builder
	failure  string
	taken    int
	cleanups []func()
}

func (a *attempt) Write(text []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.log.Write(text)
}

func (a *attempt) Log(args ...any)                 { fmt.Fprintln(a, args...) }
func (a *attempt) Logf(format string, args ...any) { a.Log(fmt.Sprintf(format, args...)) }
func (a *attempt) FailNow()                        { runtime.Goexit() }
func (a *attempt) Cleanup(cleanup func())          { a.cleanups = append(a.cleanups, cleanup) }

func (a *attempt) Errorf(format string, args ...any) {
	a.Logf(format, args...)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.failure == "" {
		a.failure = fmt.Sprintf(format, args...)
	}
}

func (a *attempt) Failed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.failure != ""
}

// takeSteps walks in a new lab, up to the first failure, and ends with a clean update.
func takeSteps(t *testing.T, steps []step, onCLI bool) *attempt {
	a, done := &attempt{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		w := newWalk(a, onCLI) //nolint:testifylint // an attempt's FailNow ends only this goroutine
		w.Echo = a
		for _, s := range steps {
			a.taken++
			a.Logf("==== step %d: %s", a.taken, s)
			if w.take(s); a.Failed() {
				return
			}
		}
		w.converge()
	}()
	<-done
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
	return a
}

func (w *walk) take(s step) {
	w.random = rand.New(rand.NewPCG(s.seed, 1))
	switch {
	case s.move == "start":
		w.start()
	case interruptions[s.move] != nil:
		interruptions[s.move](w)
	default:
		require.Contains(w.t, moves, s.move)
		moves[s.move](w)
	}
	w.checkStore()
}
