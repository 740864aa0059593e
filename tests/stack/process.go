package stack

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// hangLimit ends a command that should have finished long ago.
const hangLimit = 10 * time.Minute

// Engine runs `up`, `preview`, `destroy` and `refresh` without the CLI. client is the address of the program.
type Engine interface {
	Start(s *Stack, args []string, client string, output io.Writer) (Running, error)
}

// Running is a command that has been started.
type Running interface {
	Wait() error
	// Interrupt is Ctrl-C, and Kill ends the command with no chance to clean up.
	Interrupt()
	Kill()
}

// Process is a running pulumi command.
type Process struct {
	Running
	args []string
	// stop ends the program, and ended is as Stack.Observe gave it.
	stop  func()
	ended func(output string, err error)

	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs pulumi in the background.
func (s *Stack) Start(args ...string) (p *Process, err error) {
	p = &Process{args: args, stop: func() {}, ended: func(string, error) {}}
	if s.Observe != nil {
		p.ended = s.Observe(args)
	}
	output := io.Writer(p)
	if s.Echo != nil {
		output = io.MultiWriter(p, s.Echo)
	}
	if s.Program == nil || !slices.Contains([]string{"up", "preview", "destroy", "refresh"}, args[0]) {
		p.Running, err = s.startCLI(args, output)
		return p, err
	}
	var client string
	if client, p.stop, err = serveProgram(s.Program); err != nil {
		return nil, err
	}
	if s.Engine != nil {
		p.Running, err = s.Engine.Start(s, args, client, output)
	} else {
		p.Running, err = s.startCLI(slices.Concat(args, []string{"--client", client}), output)
	}
	return p, err
}

func (p *Process) Write(chunk []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(chunk)
}

// Output is what the command has printed so far.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Wait returns the command's output. An error includes it.
func (p *Process) Wait() (string, error) {
	hung := time.AfterFunc(hangLimit, p.Kill)
	err := p.Running.Wait()
	hung.Stop()
	p.stop()
	p.ended(p.Output(), err)
	if err != nil {
		return p.Output(), fmt.Errorf("pulumi %s: %w\n%s", strings.Join(p.args, " "), err, p.Output())
	}
	return p.Output(), nil
}

// Plugins maps the id of each process that the CLI has started to its name.
func (p *Process) Plugins() map[int]string { return p.Running.(cli).plugins() }

// cli is the Pulumi CLI at work.
type cli struct{ *exec.Cmd }

func (s *Stack) startCLI(args []string, output io.Writer) (Running, error) {
	command, err := s.Command("pulumi", slices.Concat(args, []string{"--non-interactive", "--color=never"})...)
	if err != nil {
		return nil, err
	}
	// That variable counts as --yes, which the CLI refuses beside this flag.
	if slices.Contains(args, "--preview-only") {
		command.Env = append(command.Env, "PULUMI_SKIP_CONFIRMATIONS=false")
	}
	command.Stdout, command.Stderr, command.WaitDelay = output, output, 5*time.Second
	return cli{command}, command.Start()
}

func (c cli) Interrupt() { _ = c.Process.Signal(os.Interrupt) }

// Kill ends the plugins too, which have process groups of their own.
func (c cli) Kill() {
	if c.Process.Signal(syscall.SIGSTOP) != nil {
		return
	}
	for pid := range c.plugins() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	_ = c.Process.Kill()
}

func (c cli) plugins() map[int]string {
	plugins := map[int]string{}
	table, _ := exec.Command("ps", "-A", "-o", "pid=,ppid=,args=").Output()
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[1] == strconv.Itoa(c.Process.Pid) {
			pid, _ := strconv.Atoi(fields[0])
			plugins[pid] = filepath.Base(fields[2])
		}
	}
	return plugins
}
