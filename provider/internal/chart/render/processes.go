package render

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
)

// This file lends out the processes in which templates run, so that the charts of an update share a few.

// workerIdleTime is how long a process waits for another render, and workerPatience how long a render waits for one that is busy.
const (
	workerIdleTime = 2 * time.Second
	workerPatience = 500 * time.Millisecond
)

// workerPool has the processes of one time zone, which a process cannot change once it has begun.
type workerPool struct {
	idle chan *workerProcess
	// running has an entry for each process that was started without waiting.
	running chan struct{}
}

var workerPools = map[bool]workerPool{false: newWorkerPool(), true: newWorkerPool()}

func newWorkerPool() workerPool {
	return workerPool{idle: make(chan *workerProcess), running: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

type workerProcess struct {
	command *exec.Cmd
	stdin   io.Closer
	to      *gob.Encoder
	from    *gob.Decoder
	stderr  bytes.Buffer
	pool    workerPool
	counted bool
}

// takeWorker gives a process that is idle, or else a new one. A chart whose templates never end holds up no other for long.
func takeWorker(otherTimeZone bool) (*workerProcess, error) {
	w := &workerProcess{pool: workerPools[otherTimeZone]}
	select {
	case idle := <-w.pool.idle:
		return idle, nil
	default:
	}
	select {
	case idle := <-w.pool.idle:
		return idle, nil
	case w.pool.running <- struct{}{}:
		w.counted = true
	case <-time.After(workerPatience):
	}
	self, err := os.Executable()
	w.command = exec.Command(self)
	w.command.Env, w.command.Stderr = append(os.Environ(), workerVariable+"=1"), &w.stderr
	stdin, inErr := w.command.StdinPipe()
	stdout, outErr := w.command.StdoutPipe()
	if err := cmp.Or(err, inErr, outErr, w.command.Start()); err != nil {
		w.uncount()
		return nil, err
	}
	w.stdin, w.to, w.from = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return w, nil
}

// giveBack offers the process to the next render, and ends it if none comes.
func (w *workerProcess) giveBack() {
	safely.Go(func() error {
		select {
		case w.pool.idle <- w:
			return nil
		case <-time.After(workerIdleTime):
			return w.end()
		}
	}, func(error) {})
}

func (w *workerProcess) kill() { _ = w.command.Process.Kill() }

func (w *workerProcess) end() error {
	defer w.uncount()
	_ = w.stdin.Close()
	return w.command.Wait()
}

func (w *workerProcess) uncount() {
	if w.counted {
		<-w.pool.running
	}
}
