package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
)

// This file lends out the processes in which templates run, so that the charts of an update share a few.

// workerIdleTime is how long a process waits for another render.
const workerIdleTime = 2 * time.Second

var (
	idleWorkers = make(chan *workerProcess)
	// runningWorkers has an entry for each process. There are at least two, so that one chart that never ends holds up no other.
	runningWorkers = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))
)

type workerProcess struct {
	command *exec.Cmd
	stdin   io.Closer
	to      *gob.Encoder
	from    *gob.Decoder
	stderr  bytes.Buffer
}

// takeWorker gives a process that is idle, or else a new one, or else the next that is done.
func takeWorker(ctx context.Context) (*workerProcess, error) {
	select {
	case idle := <-idleWorkers:
		return idle, nil
	default:
	}
	select {
	case idle := <-idleWorkers:
		return idle, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case runningWorkers <- struct{}{}:
	}
	w := &workerProcess{}
	self, err := os.Executable()
	w.command = exec.Command(self)
	w.command.Env, w.command.Stderr = append(os.Environ(), workerVariable+"=1"), &w.stderr
	stdin, inErr := w.command.StdinPipe()
	stdout, outErr := w.command.StdoutPipe()
	if err := cmp.Or(err, inErr, outErr, w.command.Start()); err != nil {
		<-runningWorkers
		return nil, err
	}
	w.stdin, w.to, w.from = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return w, nil
}

// giveBack offers the process to the next render, and ends it if none comes.
func (w *workerProcess) giveBack() {
	safely.Go(func() error {
		select {
		case idleWorkers <- w:
			return nil
		case <-time.After(workerIdleTime):
			return w.end()
		}
	}, func(error) {})
}

func (w *workerProcess) kill() { _ = w.command.Process.Kill() }

func (w *workerProcess) end() error {
	defer func() { <-runningWorkers }()
	_ = w.stdin.Close()
	return w.command.Wait()
}
