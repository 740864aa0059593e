// Package safely runs code so that a panic in it becomes an error. A panic that ended the plugin would leave every
// chart of the update without a word, and its revision pending. All of chartwave's goroutines start here.
package safely

import (
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Call runs task, and returns its error or its panic.
func Call(task func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("chartwave has a bug, please report it: %v\n%s", r, debug.Stack())
		}
	}()
	return task()
}

// Go runs task in the background, and then hands its error, or nil, to done.
func Go(task func() error, done func(error)) {
	go func() { done(Call(task)) }()
}

// Start runs task in the background. The function that it returns waits for the result, and may be called often.
func Start[T any](task func() (T, error)) func() (T, error) {
	var value T
	var running Group
	running.Go(func() (err error) {
		value, err = task()
		return err
	})
	return func() (T, error) {
		err := running.Wait()
		return value, err
	}
}

// Group is an errgroup.Group whose tasks cannot panic.
type Group struct{ tasks errgroup.Group }

// SetLimit bounds how many tasks run at once. A negative limit is none.
func (g *Group) SetLimit(limit int) { g.tasks.SetLimit(limit) }

// Go starts a task.
func (g *Group) Go(task func() error) { g.tasks.Go(func() error { return Call(task) }) }

// Wait waits for all tasks, and returns the first error.
func (g *Group) Wait() error { return g.tasks.Wait() }
